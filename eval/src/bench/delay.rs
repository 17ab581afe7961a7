//! A slow link to a server, on which each round trip shows in the time.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use pincite_shared::{Error, Result};

pub(super) const DELAY: Duration = Duration::from_secs(1);

/// A loopback address that leads to `url`, and holds back what is sent there.
pub(super) fn delayed(url: &str) -> Result<String> {
    let server =
        url.strip_prefix("http://").ok_or_else(|| Error::invalid("--on-qdrant must start with http:// here"))?;
    let failed = |error| Error::unavailable(format!("cannot listen on loopback: {error}"));
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").map_err(failed)?, server.to_owned());
    let address = listener.local_addr().map_err(failed)?;
    std::thread::spawn(move || {
        listener.incoming().try_for_each(|client| {
            let (client, server) = (client?, TcpStream::connect(&server)?);
            relay(client.try_clone()?, server.try_clone()?, DELAY)?;
            relay(server, client, Duration::ZERO)
        })
    });
    Ok(format!("http://{address}"))
}

fn relay(mut from: TcpStream, mut to: TcpStream, delay: Duration) -> std::io::Result<()> {
    let (sender, queue) = channel::<(Instant, Vec<u8>)>();
    to.set_nodelay(true)?;
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((Instant::now() + delay, buffer[..count].to_vec()));
        }
    });
    std::thread::spawn(move || {
        queue.into_iter().try_for_each(|(due, bytes)| {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)
        })
    });
    Ok(())
}
