//! Digests and random tokens. Digests are stored, so their definition never changes.

use std::fmt::Write;
use std::io::{self, BufRead, BufReader, Read};

use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

/// The same of all that `source` gives, which is never in memory at once.
pub fn sha256_of(source: impl Read) -> io::Result<String> {
    let (mut source, mut hasher) = (BufReader::with_capacity(1 << 16, source), Sha256::new());
    loop {
        let block = source.fill_buf()?;
        let length = block.len();
        if length == 0 {
            return Ok(hex(&hasher.finalize()));
        }
        hasher.update(block);
        source.consume(length);
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::with_capacity(64), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

/// A 128-bit digest of `parts` that depends on where each one ends.
pub fn digest(parts: &[&str]) -> u128 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().take(16).fold(0, |value, &byte| value << 8 | u128::from(byte))
}

/// [`digest`] in hexadecimal.
pub fn hex_digest(parts: &[&str]) -> String {
    format!("{:032x}", digest(parts))
}

/// 128 random bits in hexadecimal.
pub fn token() -> String {
    format!("{:032x}", rand::random::<u128>())
}
