//! Running the library without the GIL, so that Ctrl-C ends a call at once.
//!
//! Each call has threads of its own, which also makes it safe after a fork. Work that was interrupted unwinds the
//! next time that it reports progress.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use argmine::{Precision, Runtime, Watcher};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(argmine, ArgmineError, PyException, "Posts, a model or a setting could not be used.");

/// How models are run.
#[pyclass(frozen, from_py_object)]
#[derive(Clone, Copy)]
pub struct Running {
    precision: Option<Precision>,
    normalise: bool,
    threads: usize,
}

#[pymethods]
impl Running {
    #[new]
    fn new(precision: Option<&str>, normalise: bool, threads: Option<u16>) -> PyResult<Self> {
        let precision = precision.map(|name| match name {
            "f32" => Ok(Precision::F32),
            "bf16" => Ok(Precision::Bf16),
            "int8" => Ok(Precision::Int8),
            _ => Err(PyValueError::new_err(format!("the precision `{name}` is not f32, bf16 or int8"))),
        });
        Ok(Self { precision: precision.transpose()?, normalise, threads: threads.map_or(0, usize::from) })
    }
}

impl Running {
    pub fn run<T: Send + 'static>(
        self,
        py: Python,
        work: impl FnOnce(&Runtime) -> argmine::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let interrupted = Arc::new(AtomicBool::new(false));
        let seen = interrupted.clone();
        let watcher = Watcher(Arc::new(move |_, _, _| {
            if seen.load(Ordering::Relaxed) {
                resume_unwind(Box::new(()));
            }
        }));
        let runtime = Runtime {
            precision: self.precision,
            normalise: self.normalise,
            watcher: Some(watcher),
            ..argmine::runtime()
        };
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .build()
            .map_err(|cause| ArgmineError::new_err(cause.to_string()))?;
        let (sender, outcome) = channel();
        threads.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&runtime))))));
        py.detach(move || {
            loop {
                match outcome.recv_timeout(Duration::from_millis(50)) {
                    Ok(Ok(result)) => {
                        return result.map_err(|error| ArgmineError::new_err(error.to_string()));
                    }
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| interrupted.store(true, Ordering::Relaxed))?,
                    _ => {
                        return Err(ArgmineError::new_err(
                            "argmine failed unexpectedly; standard error has the details",
                        ));
                    }
                }
            }
        })
    }
}

/// Works through `items` a chunk at a time, reporting progress between chunks.
pub fn in_chunks<I, T>(
    items: &[I],
    chunk: usize,
    runtime: &Runtime,
    work: impl Fn(&[I]) -> Vec<T>,
) -> Vec<T> {
    items
        .chunks(chunk)
        .inspect(|_| runtime.watcher.iter().for_each(|watcher| watcher.0("", 0, None)))
        .flat_map(work)
        .collect()
}
