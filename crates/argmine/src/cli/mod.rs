//! The commands, a file each.

mod agree;
mod augment;
mod claims;
mod classify;
mod embed;
mod ensemble;
mod evaluate;
mod explain;
mod input;
mod label;
mod labelled;
mod mine;
mod pairs;
mod read;
mod reasons;
mod records;
mod runtime;
mod serve;
mod train;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};

use clap::{CommandFactory, Parser};

/// Mines the claims and reasons of a debate from social posts.
///
/// Start with: argmine mine posts.csv --claim "Cars should be banned from the city centre." -o out
#[derive(Parser)]
#[command(name = "argmine", version, max_term_width = 110)]
enum Command {
    Mine(mine::Mine),
    Serve(serve::Serve),
    Label(label::Label),
    Read(read::Read),
    Classify(classify::Classify),
    Embed(embed::Embed),
    Claims(claims::Claims),
    Reasons(reasons::Reasons),
    Explain(explain::Explain),
    Agree(agree::Agree),
    Train(train::Train),
    Evaluate(evaluate::Evaluate),
    Ensemble(ensemble::Ensemble),
    Augment(augment::Augment),
    Pairs(pairs::Pairs),
    /// Prints the completions for a shell
    ///
    /// Example: argmine completions bash > ~/.local/share/bash-completion/completions/argmine
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Read(command) => command.run(),
            Self::Claims(command) => command.run(),
            Self::Agree(command) => command.run(),
            Self::Explain(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Ensemble(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Augment(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Pairs(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "argmine", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
            Self::Serve(command) => command.running.start().and_then(|runtime| command.run(runtime)),
            Self::Label(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Mine(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Classify(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Embed(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Reasons(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Train(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Evaluate(command) => command.running.run(|runtime| command.run(runtime)),
        }
    }
}

/// Runs a command line, and gives its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    // The reader turns these two libraries' panics into errors that name the file.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic
            .location()
            .is_some_and(|place| ["parquet-", "calamine-"].iter().any(|name| place.file().contains(name)))
        {
            report(panic);
        }
    }));
    match Command::parse_from(arguments).run() {
        Ok(()) => 0,
        // Whoever reads the output has had enough, as `head` does.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            say(format!("argmine: {error:#}"));
            1
        }
    }
}

/// Tells the user something, on standard error. What it quotes from a file cannot steer the terminal.
pub(crate) fn say(message: impl std::fmt::Display) {
    writeln!(std::io::stderr(), "{}", argmine_learn::printable(&message.to_string())).ok();
}
