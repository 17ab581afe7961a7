//! Progress on stderr: a bar on a terminal, and a line now and then in a log.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use pincite_shared::process::{eprint, printable};

use crate::job::Job;

const LINE_EVERY: Duration = Duration::from_secs(10);

pub(crate) struct Progress {
    bar: ProgressBar,
    /// When the last line was written, if lines are wanted.
    last_line: Option<Mutex<Instant>>,
}

impl Progress {
    pub fn new(job: &Job, title: &str, work: u64) -> Self {
        let (is_wanted, is_terminal) = (job.options.progress, std::io::stderr().is_terminal());
        let target = if is_wanted && is_terminal { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left").expect("the template is valid");
        let bar =
            ProgressBar::with_draw_target(Some(work.max(1)), target).with_style(style).with_message(printable(title));
        Self { bar, last_line: (is_wanted && !is_terminal).then(|| Mutex::new(Instant::now())) }
    }

    pub fn advance(&self, work: u64) {
        let bar = &self.bar;
        bar.inc(work);
        if let Some(mut last) = self.last_line.as_ref().map(Mutex::lock).filter(|last| last.elapsed() > LINE_EVERY) {
            *last = Instant::now();
            let percent = (bar.position() * 100 / bar.length().unwrap_or(1)).min(100);
            eprint(format!("{}: {percent}%, about {} left", bar.message(), HumanDuration(bar.eta())));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
