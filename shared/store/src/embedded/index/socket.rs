//! How other processes ask the keeper: one request and one reply on a local socket that only this user can open.

use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Stream};
use serde::{Deserialize, Serialize};

use super::parts::Request;
use super::shard::Covered;
use pincite_core::process::write_atomically;
use pincite_core::{Error, Result, hash};

/// Raised whenever a message changes. A caller of another version searches the record by itself.
const PROTOCOL: u32 = 4;
const TIMEOUT: Duration = Duration::from_secs(1);

/// The longest socket path that every Unix takes.
const MAX_PATH_BYTES: usize = 100;

/// The file in which the keeper says where it listens. Only this user can read it.
#[derive(Serialize, Deserialize)]
struct Address {
    protocol: u32,
    path: PathBuf,
    /// Sent with each request, since others could open a Windows pipe if they guessed its name.
    secret: String,
}

/// Answers requests until it is dropped.
pub(super) struct Listener {
    run_dir: PathBuf,
    path: PathBuf,
    stopped: Arc<AtomicBool>,
    _short_dir: Option<tempfile::TempDir>,
}

impl Listener {
    /// The caller must hold the keeper's lock.
    pub fn start(run_dir: &Path, answer: impl Fn(&Request) -> Vec<Covered> + Send + Sync + 'static) -> Result<Self> {
        let failed = Error::io("listen in", run_dir);
        let (mut path, mut short_dir) = (run_dir.join("index.sock"), None);
        if cfg!(windows) {
            path = format!(r"\\.\pipe\pincite-{}", hash::token()).into();
        } else if path.as_os_str().len() > MAX_PATH_BYTES {
            let dir = short_dir.insert(tempfile::Builder::new().prefix("pincite").tempdir().map_err(&failed)?);
            pincite_core::lock::create_private_dir(&dir.path().join("run"))?;
            path = dir.path().join("run/index.sock");
        }
        let _ = std::fs::remove_file(&path);
        let name = path.as_path().to_fs_name::<GenericFilePath>().map_err(&failed)?;
        let listener = ListenerOptions::new().name(name).reclaim_name(false).create_sync().map_err(&failed)?;
        let address = Address { protocol: PROTOCOL, path: path.clone(), secret: hash::token() };
        write_atomically(&run_dir.join("address"), &rmp_serde::to_vec_named(&address).unwrap_or_default())?;

        let stopped = Arc::new(AtomicBool::new(false));
        let (stop, shared) = (stopped.clone(), Arc::new((address.secret, answer)));
        std::thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !stop.load(Ordering::SeqCst)) {
                let Ok(stream) = stream else {
                    std::thread::sleep(Duration::from_millis(10));
                    continue;
                };
                let shared = shared.clone();
                let _ = std::thread::Builder::new().spawn(move || {
                    let (secret, request): (String, Request) = receive(&stream)?;
                    send(&stream, &if secret == shared.0 { shared.1(&request) } else { Vec::new() })
                });
            }
        });
        Ok(Self { run_dir: run_dir.to_owned(), path, stopped, _short_dir: short_dir })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(self.run_dir.join("address"));
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits for callers.
        let _ = connect(&self.path);
        let _ = std::fs::remove_file(&self.path);
    }
}

/// The keeper's answer. There is none if it has no such shard, or speaks another version.
pub(super) fn ask(run_dir: &Path, request: &Request) -> io::Result<Vec<Covered>> {
    let address: Address = rmp_serde::from_slice(&std::fs::read(run_dir.join("address"))?).map_err(io::Error::other)?;
    if address.protocol != PROTOCOL {
        return Ok(Vec::new());
    }
    let stream = connect(&address.path)?;
    send(&stream, &(address.secret, request))?;
    receive(&stream)
}

fn connect(path: &Path) -> io::Result<Stream> {
    Stream::connect(path.to_fs_name::<GenericFilePath>()?)
}

fn send(mut stream: &Stream, message: &impl Serialize) -> io::Result<()> {
    // Windows pipes have no time-outs.
    let _ = stream.set_send_timeout(Some(TIMEOUT));
    stream.write_all(&rmp_serde::to_vec(message).map_err(io::Error::other)?)
}

fn receive<T: serde::de::DeserializeOwned>(stream: &Stream) -> io::Result<T> {
    let _ = stream.set_recv_timeout(Some(TIMEOUT));
    rmp_serde::from_read(BufReader::new(stream)).map_err(io::Error::other)
}
