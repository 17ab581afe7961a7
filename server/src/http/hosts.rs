//! Which `Host` and `Origin` a request may have. Without these checks, any web page that the user opens could reach
//! the server, by a form or by pointing its own name at this machine.

use std::net::IpAddr;

use axum::http::uri::Authority;
use pincite_shared::{Error, Result};

pub(super) struct Hosts {
    /// From `--allowed-host`. One without a port stands for any port in `Host`, and for the default one in `Origin`.
    allowed: Vec<Authority>,
    /// Whether the server listens beyond loopback. An address is then a fair `Host`, since no page can rebind it.
    is_public: bool,
}

impl Hosts {
    pub fn new(allowed: &[String], is_public: bool) -> Result<Self> {
        let checked = |name: &String| {
            parse(name.trim()).ok_or_else(|| {
                Error::invalid(format!(
                    "--allowed-host takes a name such as kb.example.com, with no scheme, path or `*`, not `{name}`"
                ))
            })
        };
        Ok(Self { allowed: allowed.iter().map(checked).collect::<Result<_>>()?, is_public })
    }

    pub fn check(&self, host: &str, origin: Option<&str>) -> Result<()> {
        let shown = |text: &str| text.chars().take(100).collect::<String>();
        let Some(host) = parse(host).filter(|host| self.answers_to(host)) else {
            return Err(Error::forbidden(format!(
                "this server does not answer to the name `{}`; if that is its name, start it with --allowed-host",
                shown(host)
            )));
        };
        let Some(origin) = origin else { return Ok(()) };
        match origin.strip_prefix("http://").or(origin.strip_prefix("https://")).and_then(parse) {
            Some(page) if page == host || self.allowed.contains(&page) => Ok(()),
            _ => Err(Error::forbidden(format!(
                "a page at `{}` may not call this server; if that is its own page, start it with --allowed-host",
                shown(origin)
            ))),
        }
    }

    fn answers_to(&self, host: &Authority) -> bool {
        let name = host.host();
        let address = name.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
        let is_named = |allowed: &Authority| allowed == host || allowed.as_str().eq_ignore_ascii_case(name);
        name.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| self.is_public || address.is_loopback())
            || self.allowed.iter().any(is_named)
    }
}

/// A host with an optional port, and nothing else.
fn parse(text: &str) -> Option<Authority> {
    let authority: Authority = text.parse().ok().filter(|_| !text.contains(['@', '*']))?;
    (!authority.host().is_empty() && (authority.host() == text || authority.port().is_some())).then_some(authority)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_beyond_loopback_is_a_host_only_for_a_server_that_listens_there() {
        for host in ["192.0.2.7:7462", "[2001:db8::7]:7462"] {
            assert!(Hosts::new(&[], true).unwrap().check(host, None).is_ok());
            assert!(Hosts::new(&[], false).unwrap().check(host, None).is_err());
        }
        assert!(Hosts::new(&[], true).unwrap().check("kb.example.com", None).is_err());
    }

    #[test]
    fn an_allowed_host_with_a_port_stands_for_that_port_alone() {
        let hosts = Hosts::new(&["kb.example.com:8443".into()], false).unwrap();
        assert!(hosts.check("KB.example.com:8443", Some("https://kb.example.com:8443")).is_ok());
        assert!(hosts.check("127.0.0.1:7462", Some("https://kb.example.com:8443")).is_ok());
        assert!(hosts.check("127.0.0.1:7462", Some("https://kb.example.com")).is_err());
        assert!(hosts.check("kb.example.com", None).is_err());
    }
}
