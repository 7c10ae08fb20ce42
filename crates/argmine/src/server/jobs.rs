//! What the server does in the background: mining again, retraining, and keeping the folder's files up to date.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use argmine_debate::project::{Job, Mined, Project};
use argmine_learn::{Result, Watcher};
use axum::http::StatusCode;
use serde::Serialize;

use super::{Refusal, Reply, Server, api};
use crate::cli::say;

#[derive(Clone, Default, Serialize)]
pub(super) struct Status {
    running: bool,
    task: String,
    done: u64,
    total: Option<u64>,
    /// Why the last job, or the last writing of the folder, failed.
    error: Option<String>,
}

#[derive(Default)]
pub(super) struct Jobs {
    status: Mutex<Status>,
    /// Whether the folder's files lag behind the labels or the edits.
    stale: AtomicBool,
}

impl Jobs {
    pub fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn changed(&self) {
        self.stale.store(true, Ordering::SeqCst);
    }

    pub fn check_idle(&self) -> Reply<()> {
        if self.status().running {
            Err(Refusal(StatusCode::CONFLICT, "wait until the model has finished its work".into()))
        } else {
            Ok(())
        }
    }
}

impl Server {
    pub(super) fn project(&self) -> Reply<MutexGuard<'_, Project>> {
        let project = self.project.as_ref().ok_or_else(|| {
            Refusal(StatusCode::NOT_FOUND, "this server was started without a folder".into())
        })?;
        Ok(project.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Runs `work` on a copy of the `project`, whose lock the caller holds, and adopts what it gives.
    pub(super) fn start(
        self: &Arc<Self>,
        project: &Project,
        work: impl FnOnce(Job) -> Result<Mined> + Send + 'static,
    ) -> Reply<()> {
        self.jobs.check_idle()?;
        *self.jobs.status() = Status { running: true, task: "Starting".into(), ..Status::default() };
        let (mut job, server, watched) = (project.job(), self.clone(), self.clone());
        job.runtime.watcher = Some(Watcher(Arc::new(move |task, done, total| {
            if !task.is_empty() {
                *watched.jobs.status() =
                    Status { running: true, task: task.into(), done, total, error: None };
            }
        })));
        std::thread::spawn(move || {
            let adopt = || -> Reply<()> {
                let mined = work(job)?;
                let mut project = server.project()?;
                let adopted = project.adopt(mined);
                *server.models.lock().expect("nothing panics with this lock") = api::models_of(&project)?;
                Ok(adopted.map(drop)?)
            };
            let error = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(adopt)) {
                Ok(done) => done.err().map(|refusal| refusal.1),
                Err(_) => Some("the work failed unexpectedly; the server's terminal has the details".into()),
            };
            *server.jobs.status() = Status { error, ..Status::default() };
        });
        Ok(())
    }

    /// Writes the folder soon after each change, but spends at most a tenth of the time on that.
    pub(super) fn keep_published(self: &Arc<Self>) {
        const PAUSE: Duration = Duration::from_millis(500);
        let server = self.clone();
        // A server that was killed may have left labels that the files do not show.
        self.jobs.stale.store(
            self.project().is_ok_and(|project| project.store.labels().is_ok_and(|labels| !labels.is_empty())),
            Ordering::SeqCst,
        );
        std::thread::spawn(move || {
            loop {
                let start = Instant::now();
                if server.jobs.stale.swap(false, Ordering::SeqCst)
                    && let Err(Refusal(_, cause)) =
                        server.project().and_then(|mut project| Ok(project.publish()?))
                {
                    say(format!("The labels are saved, but the folder's report is not up to date: {cause}"));
                    server.jobs.status().error = Some(cause);
                }
                std::thread::sleep(PAUSE.max(9 * start.elapsed()));
            }
        });
    }
}
