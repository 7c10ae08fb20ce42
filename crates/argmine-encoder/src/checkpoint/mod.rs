//! Files of named tensors: safetensors, and PyTorch's own two layouts.
//!
//! Opening a file only lists where its tensors lie. Each is read, and widened to f32, when asked for, and
//! several threads may ask at once.

mod pickle;
mod safetensors;
mod torch;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use positioned_io::ReadAt;
use rayon::prelude::*;

pub use self::safetensors::{Named, write};
use crate::{Error, Result};

/// The names that a model's weights may have, the preferred one first.
pub const FILES: [&str; 2] = ["model.safetensors", "pytorch_model.bin"];

/// How a tensor's numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// 32-bit floats.
    F32,
    /// IEEE half floats.
    F16,
    /// Brain floats.
    Bf16,
}

impl Number {
    fn bytes(self) -> usize {
        if self == Self::F32 { 4 } else { 2 }
    }
}

/// Where a tensor of floats lies in a file. Tensors of other numbers are not listed.
struct Stored {
    number: Number,
    offset: u64,
    shape: Vec<usize>,
    /// A matrix whose columns, not rows, are contiguous.
    transposed: bool,
}

type Listing = HashMap<String, Stored>;

/// Values that are read at a time, and checked while they are near the core.
const STRETCH: usize = 1 << 16;

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

/// An open file of tensors.
pub struct Checkpoint {
    path: PathBuf,
    source: Box<dyn ReadAt + Send + Sync>,
    tensors: Listing,
    /// The free text that a safetensors file carries.
    pub metadata: HashMap<String, String>,
}

impl Checkpoint {
    /// Opens the weights of the model in `folder`.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let path = FILES.iter().map(|file| folder.join(file)).find(|path| path.is_file());
        Self::open(&path.ok_or_else(|| Error::file(folder, format!("has neither {}", FILES.join(" nor "))))?)
    }

    /// Opens a file: safetensors by its extension, and otherwise PyTorch's.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
        let (tensors, metadata) = Self::list(path, BufReader::new(&file))?;
        Ok(Self { path: path.to_owned(), source: Box::new(file), tensors, metadata })
    }

    /// Opens a file that is held in memory, and that errors call `name`.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let bytes = bytes.into();
        let (tensors, metadata) = Self::list(Path::new(name), Cursor::new(&bytes))?;
        Ok(Self { path: name.into(), source: Box::new(bytes), tensors, metadata })
    }

    fn list(path: &Path, mut source: impl Read + Seek) -> Result<(Listing, HashMap<String, String>)> {
        let mut list = || {
            let (tensors, metadata) =
                match path.extension().is_some_and(|extension| extension == "safetensors") {
                    true => safetensors::list(&mut source)?,
                    false => (torch::list(&mut source)?, HashMap::new()),
                };
            let length = source.seek(SeekFrom::End(0))?;
            for (name, stored) in &tensors {
                let bytes = stored
                    .shape
                    .iter()
                    .try_fold(stored.number.bytes(), |bytes, &size| bytes.checked_mul(size));
                if bytes
                    .and_then(|bytes| stored.offset.checked_add(bytes as u64))
                    .is_none_or(|end| end > length)
                {
                    return Err(invalid(format!("it ends before `{name}` does")));
                }
            }
            Ok((tensors, metadata))
        };
        let (tensors, metadata) = list()
            .map_err(|cause: io::Error| Error::file(path, format!("cannot be read as weights: {cause}")))?;
        Ok((tensors.into_iter().map(|(name, stored)| (canonical(&name), stored)).collect(), metadata))
    }

    /// The shape of the tensor `name`, if there is one.
    pub fn shape(&self, name: &str) -> Option<&[usize]> {
        self.tensors.get(&canonical(name)).map(|stored| &stored.shape[..])
    }

    /// The values of the tensor `name`, which must have this `shape` and be finite.
    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        self.read_stacked(&[name], shape)
    }

    /// The same for several tensors, one after another.
    pub(crate) fn read_stacked(&self, names: &[impl AsRef<str>], shape: &[usize]) -> Result<Vec<f32>> {
        let error =
            |name: &str, cause: String| Error::file(&self.path, format!("the weight `{name}` {cause}"));
        let find = |name| match self.tensors.get(&canonical(name)) {
            None => Err(error(name, "is missing".into())),
            Some(stored) if stored.shape == shape => Ok((name, stored)),
            Some(Stored { shape: own, .. }) => {
                Err(error(name, format!("has the shape {own:?}, where the configuration asks for {shape:?}")))
            }
        };
        let parts = names.iter().map(|name| find(name.as_ref())).collect::<Result<Vec<_>>>()?;
        let len: usize = shape.iter().product();
        let mut values = argmine_kernels::zeros(parts.len() * len);
        for ((name, stored), values) in parts.into_iter().zip(values.chunks_mut(len.max(1))) {
            stored
                .read(&*self.source, values)
                .map_err(|cause| error(name, format!("cannot be read: {cause}")))?;
        }
        Ok(values)
    }
}

impl Stored {
    fn read(&self, source: &(dyn ReadAt + Send + Sync), values: &mut [f32]) -> io::Result<()> {
        values.par_chunks_mut(STRETCH).enumerate().with_min_len(32).try_for_each(|(index, values)| {
            let offset = self.offset + (index * STRETCH * self.number.bytes()) as u64;
            if self.number == Number::F32 {
                source.read_exact_at(offset, bytemuck::cast_slice_mut(values))?;
            } else {
                let mut halves = vec![0u16; values.len()];
                source.read_exact_at(offset, bytemuck::cast_slice_mut(&mut halves))?;
                for (value, bits) in values.iter_mut().zip(halves) {
                    *value = match self.number {
                        Number::F16 => half::f16::from_bits(bits).to_f32(),
                        _ => half::bf16::from_bits(bits).to_f32(),
                    };
                }
            }
            if argmine_kernels::are_finite(values) {
                Ok(())
            } else {
                Err(invalid("it holds NaN or infinity"))
            }
        })?;
        if let (true, &[rows, cols]) = (self.transposed, &self.shape[..]) {
            let columns = values.to_vec();
            values
                .iter_mut()
                .enumerate()
                .for_each(|(at, value)| *value = columns[at % cols * rows + at / cols]);
        }
        Ok(())
    }
}

/// One spelling for a weight, whether its model has a head or not, and however old it is.
fn canonical(name: &str) -> String {
    let bare = ["bert.", "distilbert.", "roberta."].iter().find_map(|prefix| name.strip_prefix(prefix));
    bare.unwrap_or(name)
        .replace("LayerNorm.gamma", "LayerNorm.weight")
        .replace("LayerNorm.beta", "LayerNorm.bias")
}
