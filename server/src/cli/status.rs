//! `pincite status`.

use pincite_shared::access::Viewer;
use pincite_shared::process::{print, printable};
use pincite_shared::{Collection, Result, Settings};
use serde::Serialize;

use super::output::print_json;
use crate::status::{FailedFile, MAX_GIVEN_FILES, Status};
use crate::stored_secrets;

#[derive(clap::Args)]
pub(super) struct Check {
    /// Print it as JSON
    #[arg(long)]
    json: bool,
    /// Exit with status 1 if there is any problem
    #[arg(long)]
    check: bool,
}

/// The secrets are not in the status that a server gives, since listing them reads stored text.
#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    status: &'a Status,
    secrets: &'a [FailedFile],
}

impl Check {
    pub fn run(self, settings: Settings) -> Result<u8> {
        let collection = Collection::open(settings)?;
        let viewer = Viewer::operator(collection.settings());
        let mut status = Status::of(&collection, &viewer, MAX_GIVEN_FILES);
        let mut secrets = Vec::new();
        if status.format.is_some() {
            match stored_secrets::list(&collection, &viewer) {
                Ok(found) => secrets = found,
                Err(error) => status.problems.push(format!("the stored text was not checked for secrets: {error}")),
            }
        }
        if self.json {
            print_json(&Report { status: &status, secrets: &secrets })?;
        } else {
            print(printable(&status.to_string()));
            for FailedFile { source, reason } in secrets {
                print(printable(&format!("Secret       {source}: {reason}")));
            }
        }
        Ok((status.is_broken || self.check && !status.problems.is_empty()).into())
    }
}
