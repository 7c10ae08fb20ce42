//! The `argmine` command.

fn main() -> std::process::ExitCode {
    argmine::cli::main(std::env::args_os()).into()
}
