//! Progress on standard error: a bar on a terminal, and a line now and then in a log.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::{Runtime, Watcher};

const BETWEEN_LINES: Duration = Duration::from_secs(20);

/// The progress of one task.
pub struct Progress {
    bar: ProgressBar,
    /// The steps of earlier runs.
    done: u64,
    /// When a line was last logged, if lines are.
    logged: Option<Instant>,
    watcher: Option<Watcher>,
}

impl Progress {
    /// Starts a task of `total` steps, `done` of which an earlier run has made.
    pub fn new(task: &str, done: usize, total: usize, runtime: &Runtime) -> Self {
        let terminal = std::io::stderr().is_terminal();
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos} of {len}{msg}");
        let bar = if runtime.progress && terminal { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let bar = bar
            .with_style(style.expect("the template is valid"))
            .with_prefix(task.to_owned())
            .with_position(done as u64);
        bar.set_length(total as u64);
        Self {
            bar,
            done: done as u64,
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
        let left = |total| HumanDuration(time_left(bar.elapsed(), self.done, bar.position(), total));
        bar.set_message(
            bar.length().map(|total| format!("{detail}, {} left", left(total))).unwrap_or_default(),
        );
        if self.logged.is_some_and(|logged| logged.elapsed() > BETWEEN_LINES) {
            self.logged = Some(Instant::now());
            let rest = bar.length().map(|total| format!(" of {total}{}", bar.message()));
            self.say(&format!("{}: {}{}", bar.prefix(), bar.position(), rest.unwrap_or_default()));
        }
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

/// By the mean rate since step `first`. The latest rate would leap at each pause to score or save.
fn time_left(elapsed: Duration, first: u64, now: u64, total: u64) -> Duration {
    elapsed.mul_f64(total.saturating_sub(now) as f64 / (now - first).max(1) as f64)
}

/// A message in which nothing that is quoted from a file can steer the terminal.
pub fn printable(message: &str) -> String {
    message.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_counts_only_this_run_s_steps() {
        let left = |first, now| time_left(Duration::from_secs(60), first, now, 100).as_secs();
        assert_eq!([left(0, 25), left(40, 50), left(0, 100), left(0, 101)], [180, 300, 0, 0]);
    }
}
