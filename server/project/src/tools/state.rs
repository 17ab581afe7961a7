//! `get_project_state`: what Project Brain last recorded, and what we can see for ourselves.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::Duration;

use serde_json::{Value, json};

use crate::index::Index;
use crate::sources::brain::State;
use crate::view::View;

/// A port on this machine answers at once if it is open, but Windows takes two seconds to say that it is closed.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(30);

pub(super) fn get(view: &View) -> Value {
    let state = State::load(view).map(|state| {
        let mut fields = json!(*state);
        fields["age_seconds"] = json!(state.age_seconds(view));
        fields
    });
    let editor = view.config.editor.mcp_port.map(|port| json!({"mcp_port": port, "reachable": is_listening(port)}));
    view.answer(json!({"state": state, "index": Index::new(view).status(), "editor": editor}))
}

/// Connects and hangs up. Nothing is sent.
fn is_listening(port: u16) -> bool {
    let addresses = [SocketAddr::from((Ipv4Addr::LOCALHOST, port)), SocketAddr::from((Ipv6Addr::LOCALHOST, port))];
    addresses.iter().any(|address| TcpStream::connect_timeout(address, CONNECT_TIMEOUT).is_ok())
}
