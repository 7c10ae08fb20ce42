//! `argmine serve`.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use argmine_debate::project::Project;
use argmine_learn::Runtime;
use clap::Args;

use super::label::Strategy;
use super::runtime::Running;
use crate::server::{Served, Server};

const TOKEN_VARIABLE: &str = "ARGMINE_TOKEN";
const SHORTEST_TOKEN: usize = 16;

/// Opens a mined folder in a web app, to explore, label and retrain; and serves the models as an HTTP API
///
/// Example: argmine serve out
#[derive(Args)]
pub struct Serve {
    /// A folder that `argmine mine` wrote. Without one, only the API is served
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// The port; 0 takes any free one
    #[arg(long, default_value_t = 8717)]
    port: u16,
    /// The address to listen on. Any but loopback needs a token of 16 or more characters in ARGMINE_TOKEN
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// The classifier behind the API [default: the folder's models of roles and of stance, or the built-in ones]
    #[arg(long)]
    model: Option<String>,
    /// The embedding model behind the API [default: the folder's, or the built-in one]
    #[arg(long, value_name = "MODEL")]
    embedding_model: Option<String>,
    /// Which posts the teaching queue gives first
    #[arg(long, default_value = "active")]
    strategy: Strategy,
    #[command(flatten)]
    pub running: Running,
}

impl Serve {
    pub fn run(self, runtime: Runtime) -> Result<()> {
        let token = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty());
        ensure!(
            token.as_ref().map_or(self.host.is_loopback(), |token| token.len() >= SHORTEST_TOKEN
                && token.bytes().all(|byte| byte.is_ascii_graphic())),
            "to listen on {} with a token, set {TOKEN_VARIABLE} to a secret of {SHORTEST_TOKEN} or more ASCII characters; only loopback needs none",
            self.host
        );
        let runtime = Runtime { progress: false, ..runtime };
        let project = self.folder.map(|folder| Project::open(&folder, &runtime)).transpose()?;
        let served = Served { classifier: self.model, embedder: self.embedding_model };
        Server::new(project, served, self.strategy.into(), token, runtime)?
            .listen(SocketAddr::new(self.host, self.port))
    }
}
