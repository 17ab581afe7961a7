//! The `pincite` command.

fn main() -> std::process::ExitCode {
    pincite::main()
}
