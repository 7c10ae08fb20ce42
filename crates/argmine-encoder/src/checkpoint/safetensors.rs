//! The safetensors format: a length, a JSON header, then the numbers. Both directions stream, so that a
//! model is never in memory twice.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Listing, Number, Stored, invalid};
use crate::Result;
use crate::files::write_whole;

const MAX_HEADER: u64 = 100_000_000;
const NUMBERS: [(Number, &str); 3] = [(Number::F32, "F32"), (Number::F16, "F16"), (Number::Bf16, "BF16")];

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

pub(super) fn list(source: &mut impl Read) -> io::Result<(Listing, HashMap<String, String>)> {
    let mut length = [0; 8];
    source.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_HEADER {
        return Err(invalid("it is not a safetensors file (a Git LFS pointer, perhaps)"));
    }
    let mut header: Map<String, Value> = serde_json::from_reader(source.take(length))?;
    let metadata =
        header.shift_remove("__metadata__").and_then(|metadata| serde_json::from_value(metadata).ok());
    let mut listing = Listing::new();
    for (name, entry) in header {
        let Entry { dtype, shape, data_offsets: [start, _] } = serde_json::from_value(entry)?;
        if let Some(&(number, _)) = NUMBERS.iter().find(|number| number.1 == dtype) {
            listing.insert(
                name,
                Stored { number, offset: start.saturating_add(8 + length), shape, transposed: false },
            );
        }
    }
    Ok((listing, metadata.unwrap_or_default()))
}

/// A tensor to write.
pub struct Named<'a> {
    /// Its name.
    pub name: String,
    /// Its shape.
    pub shape: Vec<usize>,
    /// Its values, row after row.
    pub values: &'a [f32],
}

/// Writes a safetensors file whole.
pub fn write(path: &Path, tensors: &[Named], number: Number, metadata: &[(&str, &str)]) -> Result<()> {
    let metadata: Value = [("format", "pt")].iter().chain(metadata).copied().collect();
    let mut header = Map::from_iter([("__metadata__".to_owned(), metadata)]);
    let mut start = 0;
    for tensor in tensors {
        let end = start + tensor.values.len() * number.bytes();
        let entry =
            json!({"dtype": NUMBERS[number as usize].1, "shape": tensor.shape, "data_offsets": [start, end]});
        header.insert(tensor.name.clone(), entry);
        start = end;
    }
    let mut header = Value::Object(header).to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    write_whole(path, |file| {
        file.write_all(&(header.len() as u64).to_le_bytes())?;
        file.write_all(&header)?;
        tensors.iter().try_for_each(|tensor| {
            let narrow: fn(&f32) -> u16 = match number {
                Number::F32 => return file.write_all(bytemuck::cast_slice(tensor.values)),
                Number::F16 => |&value| half::f16::from_f32(value).to_bits(),
                Number::Bf16 => |&value| half::bf16::from_f32(value).to_bits(),
            };
            file.write_all(bytemuck::cast_slice(&tensor.values.iter().map(narrow).collect::<Vec<_>>()))
        })
    })
}
