//! Sets `cfg(qdrant)` for the tests when a Qdrant server can be had, and `cfg(second_account)` when they can act as
//! another account. Without them, those tests are listed as ignored.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(qdrant, qdrant_binary, second_account)");
    println!("cargo::rerun-if-env-changed=QDRANT_URL");
    println!("cargo::rerun-if-env-changed=PATH");
    let name = format!("qdrant{}", env::consts::EXE_SUFFIX);
    let has_binary = env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|dir| dir.join(&name).is_file());
    if has_binary {
        println!("cargo::rustc-cfg=qdrant_binary");
    }
    if has_binary || env::var("QDRANT_URL").is_ok_and(|url| !url.trim().is_empty()) {
        println!("cargo::rustc-cfg=qdrant");
    }
    if Command::new("id").arg("-u").output().is_ok_and(|id| cfg!(unix) && id.stdout == b"0\n") {
        println!("cargo::rustc-cfg=second_account");
    }
}
