//! `pincite serve`.

use std::path::PathBuf;
use std::sync::Arc;

use pincite_shared::{Collection, Error, Result, Settings};

use crate::app::{App, Options};
use crate::{http, mcp};

#[derive(clap::Args)]
pub(super) struct Serve {
    /// Index this folder or file in the background, and keep it current; repeat it for more
    #[arg(long, value_name = "PATH", conflicts_with = "read_only")]
    watch: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    http: http::Options,
}

impl Serve {
    pub fn run(self, settings: Settings) -> Result<u8> {
        let app = Arc::new(App::new(Collection::open(settings)?.impatient(), self.options)?);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::unavailable(format!("cannot start the server: {error}")))?;
        let http = self.http.bind(&app)?;
        app.start(&self.watch)?;
        let outcome = match http {
            Some(http) => runtime.block_on(http.serve()),
            None => runtime.block_on(mcp::serve_stdio(app.clone())),
        };
        // Whatever still runs was never acknowledged, and every write is safe to interrupt.
        runtime.shutdown_background();
        app.collection.store().close();
        outcome.map(|()| 0)
    }
}
