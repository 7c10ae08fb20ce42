//! Finding a model: a folder, or a name on the Hugging Face hub, downloaded once into the usual cache.
//!
//! The variables `HF_HOME`, `HF_HUB_CACHE`, `HF_ENDPOINT`, `HF_TOKEN` and `HF_HUB_OFFLINE` mean what they
//! do to Python's clients, and the two share a cache. A cached model is used without asking the hub.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};

use crate::files::{read_text, write_text, write_whole};
use crate::{Error, Result, checkpoint, tokenizer};

/// The file in which a model trained by argmine describes itself.
pub const DESCRIPTION: &str = "argmine.json";

/// A model's files on this machine.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// Where they are.
    pub folder: PathBuf,
    /// The commit, for a model from the hub.
    pub revision: Option<String>,
}

/// Finds `model`: a folder, `owner/name`, or `owner/name@revision`.
pub fn fetch(model: &str) -> Result<Snapshot> {
    if Path::new(model).is_dir() {
        return Ok(Snapshot { folder: model.into(), revision: None });
    }
    let (name, revision) = model.split_once('@').unwrap_or((model, "main"));
    let repository = Repository { name, cache: cache().join(format!("models--{}", name.replace('/', "--"))) };
    if name.split('/').count() > 2 || !name.split('/').chain([revision]).all(is_plain) {
        return Err(repository.error("there is no such folder, and a hub name has the form owner/name"));
    }
    let commit = read_text(&repository.cache.join("refs").join(revision)).unwrap_or_else(|_| revision.into());
    let cached = repository.snapshot(commit.trim());
    if is_complete(&cached.folder) {
        return Ok(cached);
    }
    if variable("HF_HUB_OFFLINE")
        .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
    {
        return Err(repository.error(
            "it is not a folder or in the cache, and HF_HUB_OFFLINE is set; unset that once, or give a model folder",
        ));
    }
    repository.download(revision)
}

/// How argmine connects securely: by the system's own certificates.
pub fn tls() -> TlsConfig {
    #[allow(deprecated, reason = "ring builds with a C compiler alone, on every platform")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build()
}

fn is_plain(part: &str) -> bool {
    part.starts_with(|first: char| first.is_ascii_alphanumeric())
        && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn cache() -> PathBuf {
    let path = |name| variable(name).map(PathBuf::from);
    let caches =
        || path("XDG_CACHE_HOME").unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"));
    path("HF_HUB_CACHE")
        .unwrap_or_else(|| path("HF_HOME").unwrap_or_else(|| caches().join("huggingface")).join("hub"))
}

/// Other clients fill the cache too, and fetch only the files that they need.
fn is_complete(folder: &Path) -> bool {
    let has = |file: &str| folder.join(file).is_file();
    let Ok(config) = read_text(&folder.join("config.json")) else { return false };
    (has(DESCRIPTION) || !config.contains("\"argmine\""))
        && checkpoint::FILES.into_iter().any(has)
        && ["tokenizer.json", "vocab.txt", "merges.txt"].into_iter().any(has)
}

struct Repository<'a> {
    name: &'a str,
    cache: PathBuf,
}

impl Repository<'_> {
    fn error(&self, cause: impl Into<String>) -> Error {
        Error::Hub { name: self.name.into(), cause: cause.into() }
    }

    fn snapshot(&self, commit: &str) -> Snapshot {
        Snapshot { folder: self.cache.join("snapshots").join(commit), revision: Some(commit.into()) }
    }

    fn download(&self, revision: &str) -> Result<Snapshot> {
        let agent = (ureq::Agent::config_builder().tls_config(tls()))
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_recv_response(Some(Duration::from_secs(300)))
            .redirect_auth_headers(ureq::config::RedirectAuthHeaders::SameHost)
            .build()
            .new_agent();
        let config = self.get(&agent, revision, "config.json")?.ok_or_else(|| {
            self.error("it is not a folder, and the hub has no such model or refuses it; check the name, and set HF_TOKEN for a private one")
        })?;
        let commit = config.headers().get("x-repo-commit").and_then(|commit| commit.to_str().ok());
        let commit = commit.filter(|commit| is_plain(commit)).unwrap_or(revision).to_owned();
        let snapshot = self.snapshot(&commit);
        self.save(config, &snapshot.folder, "config.json")?;
        let obtain = |file: &str| -> Result<bool> {
            if snapshot.folder.join(file).is_file() {
                return Ok(true);
            }
            let response = self.get(&agent, &commit, file)?;
            Ok(response.map(|response| self.save(response, &snapshot.folder, file)).transpose()?.is_some())
        };
        for file in tokenizer::FILES.into_iter().chain([DESCRIPTION]) {
            obtain(file)?;
        }
        if commit != revision {
            write_text(&self.cache.join("refs").join(revision), &commit)?;
        }
        // The weights come last, so that a snapshot which has them is whole.
        for file in checkpoint::FILES {
            if obtain(file)? {
                return Ok(snapshot);
            }
        }
        Err(self.error(format!("the hub offers neither {}", checkpoint::FILES.join(" nor "))))
    }

    fn get(&self, agent: &ureq::Agent, revision: &str, file: &str) -> Result<Option<Response<ureq::Body>>> {
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let mut request =
            agent.get(format!("{}/{}/resolve/{revision}/{file}", endpoint.trim_end_matches('/'), self.name));
        if let Some(token) = variable("HF_TOKEN") {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        match request.call() {
            Ok(response) => Ok(Some(response)),
            Err(ureq::Error::StatusCode(401 | 403 | 404)) => Ok(None),
            Err(cause) => Err(self.error(format!(
                "it is not a folder or in the cache, and {endpoint} cannot be reached ({cause}); connect once to download it, or give a model folder"
            ))),
        }
    }

    fn save(&self, response: Response<ureq::Body>, folder: &Path, file: &str) -> Result<()> {
        let size = response.body().content_length().unwrap_or(0);
        let mut bar = ProgressBar::hidden();
        if checkpoint::FILES.contains(&file) {
            eprintln!(
                "Downloading {} ({} MB), once, to {}",
                self.name,
                size / 1_000_000,
                self.cache.display()
            );
            if std::io::stderr().is_terminal() {
                let style = ProgressStyle::with_template(
                    "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
                );
                bar = ProgressBar::new(size).with_style(style.expect("the template is valid"));
            }
        }
        let mut body = bar.wrap_read(response.into_body().into_reader());
        let saved = write_whole(&folder.join(file), |file| std::io::copy(&mut body, file).map(drop));
        bar.finish_and_clear();
        saved.map_err(|cause| self.error(format!("the download failed ({cause}); run the command again")))
    }
}
