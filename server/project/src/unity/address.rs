//! Where the editor's MCP server is. A project's file says so, and must not be able to aim us at anything else.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use pincite_read::pattern;

/// A loopback port, and a path at which Unity's servers speak MCP.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Address {
    hosts: Vec<IpAddr>,
    pub port: u16,
    path: String,
}

impl Address {
    /// No name is ever looked up.
    pub fn parse(url: &str) -> Result<Self, String> {
        let allowed =
            pattern!(r"\A(?i:http://(localhost|127\.0\.0\.1|\[::1\])):([0-9]+)((?:/mcp)?(?:/p/[0-9a-f]+)?/?)\z");
        let refusal = || {
            "`editor.mcp_url` must be like http://127.0.0.1:8080/mcp: plain HTTP to localhost, 127.0.0.1 or [::1], \
             with a port, and the path / or /mcp"
        };
        let (_, [host, port, path]) = allowed.captures(url.trim()).ok_or_else(refusal)?.extract();
        let hosts = match host {
            "127.0.0.1" => vec![Ipv4Addr::LOCALHOST.into()],
            "[::1]" => vec![Ipv6Addr::LOCALHOST.into()],
            _ => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        };
        Ok(Self { hosts, port: port.parse().map_err(|_| refusal())?, path: path.to_owned() })
    }

    /// The URL of the first of its hosts that takes a connection.
    pub fn listening_url(&self) -> Option<String> {
        let mut sockets = self.hosts.iter().map(|host| SocketAddr::new(*host, self.port));
        sockets.find(super::is_listening).map(|socket| format!("http://{socket}{}", self.path))
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn only_an_mcp_path_on_a_loopback_port_is_an_address() {
        for url in ["http://localhost:8080", "HTTP://127.0.0.1:1/mcp/", "http://[::1]:9/", "http://localhost:9/p/8ef7"]
        {
            assert!(Address::parse(url).is_ok(), "{url}");
        }
        for url in [
            "https://localhost:8080/mcp",
            "http://editor.invalid:8080/mcp",
            "http://localhost.invalid:8080",
            "http://localhost:8080@editor.invalid/",
            "http://localhost/mcp",
            "http://localhost:99999",
            "http://localhost:8080/mcp/../stop",
            "http://localhost:8080/mcp?stop",
            "npx some-server",
        ] {
            assert!(Address::parse(url).is_err(), "{url}");
        }
    }
}
