//! Files of named tensors: safetensors, and PyTorch's own two layouts.
//!
//! Opening a file only lists where its tensors lie. Each is read, and widened to f32, when asked for.

mod pickle;
mod safetensors;
mod torch;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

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

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

/// An open file of tensors.
pub struct Checkpoint {
    path: PathBuf,
    source: Box<dyn Source>,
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
        Self::new(path, Box::new(BufReader::new(File::open(path).map_err(|cause| Error::file(path, cause))?)))
    }

    /// Opens a file that is held in memory, and that errors call `name`.
    pub fn from_bytes(name: &str, bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self> {
        Self::new(Path::new(name), Box::new(Cursor::new(bytes)))
    }

    fn new(path: &Path, mut source: Box<dyn Source>) -> Result<Self> {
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
        let tensors = tensors.into_iter().map(|(name, stored)| (canonical(&name), stored)).collect();
        Ok(Self { path: path.to_owned(), source, tensors, metadata })
    }

    /// The shape of the tensor `name`, if there is one.
    pub fn shape(&self, name: &str) -> Option<&[usize]> {
        self.tensors.get(&canonical(name)).map(|stored| &stored.shape[..])
    }

    /// The values of the tensor `name`, which must have this `shape` and be finite.
    pub fn read(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let error = |cause: String| Error::file(&self.path, format!("the weight `{name}` {cause}"));
        let stored = self.tensors.get(&canonical(name)).ok_or_else(|| error("is missing".into()))?;
        if stored.shape != shape {
            return Err(error(format!(
                "has the shape {:?}, where the configuration asks for {shape:?}",
                stored.shape
            )));
        }
        let values =
            stored.read(&mut self.source).map_err(|cause| error(format!("cannot be read: {cause}")))?;
        match values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            true => Ok(values),
            false => Err(error("holds NaN or infinity".into())),
        }
    }
}

impl Stored {
    fn read(&self, source: &mut impl Source) -> io::Result<Vec<f32>> {
        let len = self.shape.iter().product();
        source.seek(SeekFrom::Start(self.offset))?;
        let mut values = vec![0.0; len];
        if self.number == Number::F32 {
            source.read_exact(bytemuck::cast_slice_mut(&mut values))?;
        } else {
            let mut halves = vec![0u16; len];
            source.read_exact(bytemuck::cast_slice_mut(&mut halves))?;
            for (value, bits) in values.iter_mut().zip(halves) {
                *value = match self.number {
                    Number::F16 => half::f16::from_bits(bits).to_f32(),
                    _ => half::bf16::from_bits(bits).to_f32(),
                };
            }
        }
        if let (true, &[rows, cols]) = (self.transposed, &self.shape[..]) {
            values = (0..len).map(|at| values[at % cols * rows + at / cols]).collect();
        }
        Ok(values)
    }
}

/// One spelling for a weight, whether its model has a head or not, and however old it is.
fn canonical(name: &str) -> String {
    let bare = ["bert.", "distilbert.", "roberta."].iter().find_map(|prefix| name.strip_prefix(prefix));
    bare.unwrap_or(name)
        .replace("LayerNorm.gamma", "LayerNorm.weight")
        .replace("LayerNorm.beta", "LayerNorm.bias")
}
