//! The owners of TCP sockets on macOS and Windows, which name the process that holds each.

use netstat2::{AddressFamilyFlags, ProtocolFlags, ProtocolSocketInfo, SocketInfo, get_sockets_info};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, Uid, UpdateKind};

use super::Socket;

/// The user of each socket's process. The system may hide those of other accounts.
pub(super) fn owners(sockets: [Socket; 2]) -> Result<[Option<Uid>; 2], String> {
    let all = get_sockets_info(AddressFamilyFlags::all(), ProtocolFlags::TCP).map_err(|error| error.to_string())?;
    let owner = |wanted: Socket| {
        let is_wanted = |info: &&SocketInfo| match &info.protocol_socket_info {
            ProtocolSocketInfo::Tcp(tcp) => {
                Socket::new((tcp.local_addr, tcp.local_port).into(), (tcp.remote_addr, tcp.remote_port).into())
                    == wanted
            }
            ProtocolSocketInfo::Udp(_) => false,
        };
        let pid = Pid::from_u32(*all.iter().find(is_wanted)?.associated_pids.first()?);
        let (mut system, user) = (System::new(), ProcessRefreshKind::nothing().with_user(UpdateKind::Always));
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, user);
        system.process(pid)?.user_id().cloned()
    };
    Ok(sockets.map(owner))
}
