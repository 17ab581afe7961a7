//! The owners of TCP sockets, as `/proc/net` lists them.

use procfs::net::{tcp, tcp6};

use super::Socket;

/// The user id of each socket that a process holds.
pub(super) fn owners(sockets: [Socket; 2]) -> Result<[Option<u32>; 2], String> {
    let mut owners = [None; 2];
    for table in [tcp, tcp6] {
        let entries = table().map_err(|error| error.to_string())?;
        // One that was closed lingers with no inode and the user id 0, which would pass for root.
        for entry in entries.iter().filter(|entry| entry.inode != 0) {
            let socket = Socket::new(entry.local_address, entry.remote_address);
            if let Some(index) = sockets.iter().position(|wanted| *wanted == socket) {
                owners[index] = Some(entry.uid);
            }
        }
        if owners.iter().all(Option::is_some) {
            break;
        }
    }
    Ok(owners)
}
