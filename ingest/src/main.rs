//! The `pincite-ingest` command, which is `pincite ingest` by itself.

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use pincite_ingest::Ingest;
use pincite_shared::{Settings, process};

#[derive(Parser)]
#[command(name = "pincite-ingest", version)]
struct Cli {
    // First, since it clears the help's opening text.
    #[command(flatten)]
    settings: Settings,
    #[command(flatten, next_help_heading = None)]
    ingest: Ingest,
}

fn main() -> ExitCode {
    pincite_read::run_as_reader_if_asked();
    process::start();
    let Cli { ingest, settings } = Cli::parse();
    process::exit(ingest.run(settings, Cli::command))
}
