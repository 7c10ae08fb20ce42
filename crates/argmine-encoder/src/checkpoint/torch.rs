//! What `torch.save` writes: since PyTorch 1.6 a zip of one pickle and its storages; before, five
//! pickles followed by the storages.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Seek};

use super::pickle::{Id, Object, Pickle, unsigned};
use super::{Listing, Number, Stored, invalid};

/// The block of numbers that one or more tensors view.
struct Storage<'a> {
    key: &'a str,
    kind: &'a str,
}

/// Where each storage starts, by its key.
type Starts = HashMap<String, u64>;

pub(super) fn list(source: &mut (impl Read + Seek)) -> io::Result<Listing> {
    let zipped = unsigned(source, 2)? == u64::from(u16::from_le_bytes(*b"PK"));
    source.rewind()?;
    let (pickle, top, starts) =
        if zipped { read_zip(source)? } else { read_legacy(&mut BufReader::new(source))? };
    let entries = pickle.items(top).chunks_exact(2);
    let tensors = entries
        .filter_map(|entry| Some((pickle.text(entry[0])?.to_owned(), tensor(&pickle, entry[1], &starts)?)));
    match tensors.collect::<Listing>() {
        listing if listing.is_empty() => Err(invalid("it is not a dictionary of tensors")),
        listing => Ok(listing),
    }
}

fn read_zip(source: impl Read + Seek) -> io::Result<(Pickle, Id, Starts)> {
    let mut archive = zip::ZipArchive::new(source)?;
    let (mut pickle, mut starts) = (None, Starts::new());
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        if name.ends_with("/data.pkl") {
            pickle = Some(Pickle::read(&mut BufReader::new(member))?);
        } else if let (Some((_, key)), Some(start)) = (name.rsplit_once("/data/"), member.data_start()) {
            if member.compression() != zip::CompressionMethod::Stored {
                return Err(invalid("it was compressed again after PyTorch wrote it"));
            }
            starts.insert(key.into(), start);
        }
    }
    let (pickle, top) = pickle.ok_or_else(|| invalid("the zip holds no data.pkl"))?;
    Ok((pickle, top, starts))
}

fn read_legacy(source: &mut BufReader<impl Read + Seek>) -> io::Result<(Pickle, Id, Starts)> {
    for _magic_protocol_and_system in 0..3 {
        Pickle::read(source)?;
    }
    let ((pickle, top), (keys, order)) = (Pickle::read(source)?, Pickle::read(source)?);
    let storages = (0..pickle.objects.len()).filter_map(|id| storage(&pickle, id));
    let kinds: HashMap<_, _> = storages.map(|storage| (storage.key, storage.kind)).collect();
    let mut starts = Starts::new();
    for key in keys.items(order).iter().filter_map(|&key| keys.text(key)) {
        let width = match kinds.get(key).copied() {
            Some("Double" | "Long") => 8,
            Some("Float" | "Int") => 4,
            Some("Half" | "BFloat16" | "Short") => 2,
            Some("Byte" | "Char" | "Bool") => 1,
            _ => return Err(invalid("it holds a storage of an unknown kind")),
        };
        let bytes = unsigned(source, 8)?.saturating_mul(width);
        starts.insert(key.into(), source.stream_position()?);
        source.seek_relative(bytes.min(1 << 48) as i64)?;
    }
    Ok((pickle, top, starts))
}

fn storage(pickle: &Pickle, id: Id) -> Option<Storage<'_>> {
    let Object::Persistent(fields) = pickle.objects[id] else { return None };
    let &[_, kind, key, ..] = pickle.items(fields) else { return None };
    Some(Storage {
        key: pickle.text(key)?,
        kind: pickle.text(kind)?.strip_prefix("torch.")?.strip_suffix("Storage")?,
    })
}

/// The arguments of the object `id`, if it is a call of `function`.
fn call<'a>(pickle: &'a Pickle, id: Id, function: &str) -> Option<&'a [Id]> {
    let Object::Call(callable, arguments) = pickle.objects[id] else { return None };
    (pickle.text(callable)? == function).then(|| pickle.items(arguments))
}

fn tensor(pickle: &Pickle, id: Id, starts: &Starts) -> Option<Stored> {
    let id =
        call(pickle, id, "torch._utils._rebuild_parameter").and_then(<[Id]>::first).map_or(id, |&data| data);
    let &[data, first, shape, strides, ..] = call(pickle, id, "torch._utils._rebuild_tensor_v2")? else {
        return None;
    };
    let storage = storage(pickle, data)?;
    let number = match storage.kind {
        "Float" => Number::F32,
        "Half" => Number::F16,
        "BFloat16" => Number::Bf16,
        _ => return None,
    };
    let sizes =
        |id| pickle.items(id).iter().take(3).map(|&size| pickle.size(size)).collect::<Option<Vec<_>>>();
    let shape = sizes(shape)?;
    let transposed = match (&shape[..], &sizes(strides)?[..]) {
        ([_], [1]) | ([1, _], [_, 1]) => false,
        ([_, cols], [step, 1]) if step == cols => false,
        ([rows, _], [1, step]) if step == rows => true,
        _ => return None,
    };
    let offset =
        starts.get(storage.key)?.checked_add(pickle.size(first)?.checked_mul(number.bytes())? as u64)?;
    Some(Stored { number, offset, shape, transposed })
}
