//! The owners of TCP sockets on Linux.
//!
//! The kernel finds one socket by its addresses in microseconds, through `sock_diag`. Listing all of them in `/proc/net`
//! takes 5 ms or more, and is for sandboxes that have no `sock_diag`.

use netlink_packet_core::{NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
use netlink_packet_sock_diag::inet::{ExtensionFlags, InetRequest, SocketId, StateFlags};
use netlink_packet_sock_diag::{AF_INET, AF_INET6, IPPROTO_TCP, SockDiagMessage};
use netlink_sys::protocols::NETLINK_SOCK_DIAG;
use procfs::net::{tcp, tcp6};

use super::Socket;

/// The user id of a socket that a process holds.
pub(super) fn owner(wanted: Socket) -> Result<Option<u32>, String> {
    let entries = look_up(wanted).map_or_else(list, |entry| Ok(vec![entry]))?;
    // One that was closed lingers with no inode and the user id 0, which would pass for root.
    Ok(entries.iter().find(|entry| entry.socket == wanted && entry.inode != 0).map(|entry| entry.uid))
}

#[derive(Debug, PartialEq)]
struct Entry {
    socket: Socket,
    inode: u64,
    uid: u32,
}

/// The socket that the kernel takes these addresses for, which may be one that only listens on the port.
fn look_up(Socket { local, remote }: Socket) -> Option<Entry> {
    let ((source_address, source_port), (destination_address, destination_port)) = (local, remote);
    let socket_id = SocketId {
        source_port,
        destination_port,
        source_address,
        destination_address,
        interface_id: 0,
        cookie: [0xff; 8],
    };
    let mut request = NetlinkMessage::from(SockDiagMessage::InetRequest(InetRequest {
        family: if source_address.is_ipv4() { AF_INET } else { AF_INET6 },
        protocol: IPPROTO_TCP,
        extensions: ExtensionFlags::empty(),
        states: StateFlags::all(),
        socket_id,
    }));
    request.header.flags = NLM_F_REQUEST;
    request.finalize();
    let mut bytes = vec![0; request.buffer_len()];
    request.serialize(&mut bytes);
    let (netlink, kernel) = (netlink_sys::Socket::new(NETLINK_SOCK_DIAG).ok()?, netlink_sys::SocketAddr::new(0, 0));
    netlink.connect(&kernel).and_then(|()| netlink.send(&bytes, 0)).ok()?;
    let reply = NetlinkMessage::deserialize(&netlink.recv_from_full().ok()?.0).ok()?;
    let NetlinkPayload::InnerMessage(SockDiagMessage::InetResponse(found)) = reply.payload else { return None };
    let id = found.header.socket_id;
    let socket =
        Socket::new((id.source_address, id.source_port).into(), (id.destination_address, id.destination_port).into());
    Some(Entry { socket, inode: found.header.inode.into(), uid: found.header.uid })
}

fn list() -> Result<Vec<Entry>, String> {
    // A kernel without IPv6 has no table for it.
    let all = tcp().map_err(|error| error.to_string())?.into_iter().chain(tcp6().unwrap_or_default());
    Ok(all
        .map(|it| Entry { socket: Socket::new(it.local_address, it.remote_address), inode: it.inode, uid: it.uid })
        .collect())
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn the_list_has_the_socket_that_a_look_up_finds() {
        for (listening, calling) in [("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "::ffff:127.0.0.1"), ("::1", "::1")] {
            let listener = TcpListener::bind((listening, 0)).unwrap();
            let stream = TcpStream::connect((calling, listener.local_addr().unwrap().port())).unwrap();
            let socket = Socket::new(stream.local_addr().unwrap(), stream.peer_addr().unwrap());
            let found = look_up(socket).unwrap();
            assert!(found.socket == socket && found.inode != 0, "{found:?}");
            assert!((0..super::super::ATTEMPTS).any(|_| list().unwrap().contains(&found)), "{found:?}");
        }
    }
}
