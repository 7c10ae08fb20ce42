//! Reading and writing files so that errors name them, and so that they appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// How the name of a file that is still being written begins.
pub const UNFINISHED: &str = ".argmine-unfinished-";

/// Writes a file beside `path`, creating its folder, and gives it that name once it is safely on disk.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let attempt = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let file =
            tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, |path| File::create_new(path))?;
        let mut writer = BufWriter::with_capacity(1 << 20, file.as_file());
        write(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        io::Result::Ok(file.persist(path)?)
    };
    attempt().map(drop).map_err(|cause| Error::file(path, format!("cannot be written: {cause}")))
}

/// Writes `text` whole.
pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write_whole(path, |file| file.write_all(text.as_bytes()))
}

/// Writes `value` whole, as indented JSON.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_whole(path, |file| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        writeln!(file)
    })
}

/// Reads a UTF-8 file.
pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|cause| Error::file(path, cause))
}

/// Reads a JSON file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path)?).map_err(|cause| Error::file(path, cause))
}
