//! One stage's progress on stderr: a bar on a terminal, and a line now and then in a log.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use pincite_shared::process::{eprint, printable};

const LINE_EVERY: Duration = Duration::from_secs(10);

/// No time left is given before the work has been watched for this long.
const WATCH_FIRST: Duration = Duration::from_secs(3);

pub(crate) struct Progress {
    bar: ProgressBar,
    title: String,
    /// When the first work was seen to be done, and how much. What came before it includes loading and parsing.
    first: Mutex<Option<(Instant, u64)>>,
    /// When the last line was written, if lines are wanted.
    last_line: Option<Mutex<Instant>>,
}

impl Progress {
    pub fn new(is_wanted: bool, title: &str, work: u64) -> Self {
        let is_terminal = std::io::stderr().is_terminal();
        let target = if is_wanted && is_terminal { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {msg}").expect("the template is valid");
        let title = printable(title);
        Self {
            bar: ProgressBar::with_draw_target(Some(work), target).with_style(style).with_prefix(title.clone()),
            title,
            first: Mutex::new(None),
            last_line: (is_wanted && !is_terminal).then(|| Mutex::new(Instant::now())),
        }
    }

    pub fn has_begun(&self) -> bool {
        self.bar.length() > Some(0)
    }

    pub fn advance(&self, work: u64) {
        self.bar.inc(work);
        self.show();
    }

    /// For work that others may add to: this much is left now.
    pub fn leave(&self, left: u64) {
        let total = self.bar.length().unwrap_or(0).max(self.bar.position() + left);
        self.bar.set_length(total);
        self.bar.set_position(total - left);
        self.show();
    }

    fn show(&self) {
        let (done, total) = (self.bar.position(), self.bar.length().unwrap_or(0));
        let mut first = self.first.lock();
        if first.is_none() && done > 0 {
            *first = Some((Instant::now(), done));
        }
        let pace = first.map(|(since, before)| (since.elapsed(), done.saturating_sub(before)));
        drop(first);
        if !self.bar.is_hidden() {
            self.bar.set_message(account(done, total, pace));
        }
        if let Some(mut last) = self.last_line.as_ref().map(Mutex::lock).filter(|last| last.elapsed() > LINE_EVERY) {
            *last = Instant::now();
            eprint(format!("{}: {}", self.title, account(done, total, pace)));
        }
    }
}

/// `pace` is a time, and the work that was done in it.
fn account(done: u64, total: u64, pace: Option<(Duration, u64)>) -> String {
    let percent = (done * 100 / total.max(1)).min(100);
    match pace.filter(|(time, work)| *time >= WATCH_FIRST && *work > 0) {
        Some((time, work)) => {
            let left = time.mul_f64(total.saturating_sub(done) as f64 / work as f64);
            format!("{percent}%, about {} left", HumanDuration(left))
        }
        None => format!("{percent}%"),
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_pace_so_far_and_is_not_guessed_early() {
        let pace = |seconds, work| Some((Duration::from_secs(seconds), work));
        assert_eq!(account(100, 1000, pace(20, 100)), "10%, about 3 minutes left");
        assert_eq!([account(1, 1000, pace(1, 1)), account(1, 1000, pace(60, 0))], ["0%"; 2]);
    }
}
