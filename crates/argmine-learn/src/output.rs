//! An output folder whose files appear together once all are written, and never replace anyone else's.
//!
//! `.argmine/` in the folder holds the hashes of the files that argmine wrote, a lock, and unfinished work.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use argmine_encoder::files::{read_json, write_json};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::description::check_format;
use crate::{Error, Result};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    command: String,
    /// While files are being replaced, each has its old and its new hash.
    files: BTreeMap<String, BTreeSet<String>>,
}

/// A folder that one run has taken for its results.
pub struct Output {
    folder: PathBuf,
    manifest: Manifest,
    _lock: File,
}

impl Output {
    /// Takes `folder` for `command`, which will write `files`. Fails now if that would overwrite anything.
    pub fn claim(folder: &Path, command: &str, files: &[&str]) -> Result<Self> {
        let own = folder.join(".argmine");
        let mut manifest = Manifest { format: FORMAT, command: command.into(), files: BTreeMap::new() };
        if own.join("files.json").exists() {
            check_format(&own.join("files.json"), &read_json(&own.join("files.json"))?, FORMAT)?;
            manifest = read_json(&own.join("files.json"))?;
        }
        if manifest.command != command {
            return Err(Error::file(
                folder,
                format!("holds the results of `argmine {}`; choose another folder", manifest.command),
            ));
        }
        files.iter().try_for_each(|file| manifest.may_replace(folder, file))?;
        let failed = |cause: io::Error| Error::file(folder, format!("cannot be written: {cause}"));
        let lock = fs::create_dir_all(&own).and_then(|()| File::create(own.join("lock"))).map_err(failed)?;
        // A run that has just been killed holds its lock for a moment longer.
        let is_held = |attempt: u64| {
            std::thread::sleep(Duration::from_millis(100 * attempt));
            matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock))
        };
        if (0..8).all(is_held) {
            return Err(Error::file(
                folder,
                "another run of argmine, such as `serve`, is using this folder; stop that first",
            ));
        }
        let output = Self { folder: folder.into(), manifest, _lock: lock };
        fs::remove_dir_all(output.staging()).ok();
        Ok(output)
    }

    /// Where to keep work that a later run can use.
    pub fn work(&self) -> PathBuf {
        self.folder.join(".argmine/work")
    }

    /// Where to write the results.
    pub fn staging(&self) -> PathBuf {
        self.folder.join(".argmine/staging")
    }

    /// Moves the results into the folder, and removes those of an earlier run.
    pub fn publish(&mut self) -> Result<()> {
        let (staging, record) = (self.staging(), self.folder.join(".argmine/files.json"));
        let failed = |cause: io::Error| Error::file(&self.folder, format!("cannot be written: {cause}"));
        let mut new = BTreeMap::new();
        for name in files_in(&staging, "").map_err(failed)? {
            self.manifest.may_replace(&self.folder, &name)?;
            let hash = hash(&staging.join(&name)).map_err(failed)?;
            self.manifest.files.entry(name.clone()).or_default().insert(hash.clone());
            new.insert(name, BTreeSet::from([hash]));
        }
        write_json(&record, &self.manifest)?;
        // The old files go first, so that an interruption never leaves old and new side by side.
        let is_inside =
            |name: &&String| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        for name in self
            .manifest
            .files
            .keys()
            .filter(is_inside)
            .filter(|name| self.manifest.may_replace(&self.folder, name).is_ok())
        {
            fs::remove_file(self.folder.join(name)).ok();
            let emptied = Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            emptied.for_each(|folder| drop(fs::remove_dir(self.folder.join(folder))));
        }
        for name in new.keys() {
            let path = self.folder.join(name);
            path.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::rename(staging.join(name), &path))
                .map_err(failed)?;
        }
        self.manifest.files = new;
        Ok(write_json(&record, &self.manifest)?)
    }
}

impl Drop for Output {
    /// A run that leaves neither results nor work leaves no trace.
    fn drop(&mut self) {
        fs::remove_dir_all(self.staging()).ok();
        if self.manifest.files.is_empty() && !self.work().exists() {
            fs::remove_dir_all(self.folder.join(".argmine")).ok();
            fs::remove_dir(&self.folder).ok();
        }
    }
}

impl Manifest {
    fn may_replace(&self, folder: &Path, name: &str) -> Result<()> {
        let path = folder.join(name);
        match self.files.get(name) {
            _ if path.symlink_metadata().is_err() => Ok(()),
            Some(ours) if hash(&path).is_ok_and(|hash| ours.contains(&hash)) => Ok(()),
            Some(_) => Err(Error::file(
                &path,
                "was changed since argmine wrote it; move it, or choose another folder",
            )),
            None => Err(Error::file(
                &path,
                "exists, and argmine did not write it; move it, or choose another folder",
            )),
        }
    }
}

/// The files in `folder` and below it, each named from `prefix` on.
fn files_in(folder: &Path, prefix: &str) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        names.extend(if entry.path().is_dir() {
            files_in(&entry.path(), &(name + "/"))?
        } else {
            vec![name]
        });
    }
    Ok(names)
}

fn hash(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut io::BufReader::with_capacity(1 << 20, File::open(path)?), &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}
