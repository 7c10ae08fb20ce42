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
mod labelled;
mod mine;
mod pairs;
mod read;
mod reasons;
mod records;
mod runtime;
mod train;

use std::io::Write;

use clap::Parser;

/// Mines the claims and reasons of a debate from social posts.
///
/// Start with: argmine mine posts.csv --claim "Cars should be banned from the city centre." -o out
#[derive(Parser)]
#[command(name = "argmine", version, max_term_width = 110)]
pub enum Command {
    Mine(mine::Mine),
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
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Read(command) => command.run(),
            Self::Claims(command) => command.run(),
            Self::Agree(command) => command.run(),
            Self::Explain(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Ensemble(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Augment(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Pairs(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Mine(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Classify(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Embed(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Reasons(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Train(command) => command.running.run(|runtime| command.run(runtime)),
            Self::Evaluate(command) => command.running.run(|runtime| command.run(runtime)),
        }
    }
}

/// Tells the user something, on standard error. What it quotes from a file cannot steer the terminal.
pub fn say(message: impl std::fmt::Display) {
    let message =
        message.to_string().replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}");
    writeln!(std::io::stderr(), "{message}").ok();
}
