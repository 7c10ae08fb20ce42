//! The `argmine` command.

mod cli;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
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
    let Err(error) = cli::Command::parse().run() else { return ExitCode::SUCCESS };
    // Whoever reads the output has had enough, as `head` does.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    cli::say(format!("argmine: {error:#}"));
    ExitCode::FAILURE
}
