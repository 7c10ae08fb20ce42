//! Progress on standard error: a bar on a terminal, and a line now and then in a log.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::{Runtime, Watcher};

const BETWEEN_LINES: Duration = Duration::from_secs(20);

/// The progress of one task.
pub struct Progress {
    bar: ProgressBar,
    /// When a line was last logged, if lines are.
    logged: Option<Instant>,
    watcher: Option<Watcher>,
}

impl Progress {
    /// Starts a task of `total` steps, `done` of which an earlier run has made.
    pub fn new(task: &str, done: usize, total: usize, runtime: &Runtime) -> Self {
        let terminal = std::io::stderr().is_terminal();
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos} of {len}{msg}, {eta} left");
        let bar = if runtime.progress && terminal { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let bar = bar
            .with_style(style.expect("the template is valid"))
            .with_prefix(task.to_owned())
            .with_position(done as u64);
        bar.set_length(total as u64);
        bar.reset_eta();
        Self {
            bar,
            logged: (runtime.progress && !terminal).then(Instant::now),
            watcher: runtime.watcher.clone(),
        }
    }

    /// Starts a task whose end is not known.
    pub fn endless(task: &str, runtime: &Runtime) -> Self {
        let progress = Self::new(task, 0, 0, runtime);
        progress.bar.unset_length();
        progress
            .bar
            .set_style(ProgressStyle::with_template("{prefix}: {pos}").expect("the template is valid"));
        progress
    }

    /// Counts more steps. `detail`, unless empty, starts with a comma.
    pub fn advance(&mut self, steps: usize, detail: String) {
        let bar = &self.bar;
        bar.inc(steps as u64);
        self.watcher.iter().for_each(|watcher| watcher.0(&bar.prefix(), bar.position(), bar.length()));
        if self.logged.is_some_and(|logged| logged.elapsed() > BETWEEN_LINES) {
            self.logged = Some(Instant::now());
            let rest =
                bar.length().map(|total| format!(" of {total}{detail}, {} left", HumanDuration(bar.eta())));
            self.say(&format!("{}: {}{}", bar.prefix(), bar.position(), rest.unwrap_or_default()));
        }
        self.bar.set_message(detail);
    }

    /// Shows a line that stays.
    pub fn say(&self, line: &str) {
        let line = printable(line);
        match self.logged {
            Some(_) => drop(writeln!(std::io::stderr(), "{line}")),
            None => self.bar.println(line),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// A message in which nothing that is quoted from a file can steer the terminal.
pub fn printable(message: &str) -> String {
    message.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}
