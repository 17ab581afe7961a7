//! The owners of TCP sockets on macOS and Windows, which name the process that holds each.

use netstat2::{AddressFamilyFlags, ProtocolFlags, ProtocolSocketInfo, SocketInfo, get_sockets_info};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, Uid, UpdateKind};

use super::Socket;

/// The user of a socket's process. The system may hide those of other accounts.
pub(super) fn owner(wanted: Socket) -> Result<Option<Uid>, String> {
    let is_wanted = |info: &&SocketInfo| match &info.protocol_socket_info {
        ProtocolSocketInfo::Tcp(tcp) => {
            Socket::new((tcp.local_addr, tcp.local_port).into(), (tcp.remote_addr, tcp.remote_port).into()) == wanted
        }
        ProtocolSocketInfo::Udp(_) => false,
    };
    let all = get_sockets_info(AddressFamilyFlags::all(), ProtocolFlags::TCP).map_err(|error| error.to_string())?;
    let Some(&pid) = all.iter().find(is_wanted).and_then(|info| info.associated_pids.first()) else { return Ok(None) };
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    let user = ProcessRefreshKind::nothing().with_user(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, user);
    Ok(system.process(pid).and_then(|process| process.user_id().cloned()))
}
