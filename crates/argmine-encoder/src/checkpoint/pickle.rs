//! Reads a Python pickle as inert data. A call is recorded, never made.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};

use super::invalid;

/// Far more than any checkpoint's list of tensors needs.
const MAX_BYTES: u64 = 16 << 20;

/// An index into [`Pickle::objects`]. Objects refer to each other by index, so neither cycles nor depth matter.
pub(super) type Id = usize;

pub(super) enum Object {
    /// None, a float or bytes: nothing that describes a tensor.
    Other,
    Int(i64),
    Text(String),
    /// `module.name`.
    Global(String),
    /// A tuple, a list, or a dictionary's keys and values in turn.
    Items(Vec<Id>),
    /// A callable and its arguments.
    Call(Id, Id),
    /// A reference to data outside the pickle.
    Persistent(Id),
}

#[derive(Default)]
pub(super) struct Pickle {
    pub objects: Vec<Object>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
}

impl Pickle {
    /// Reads one pickle, and returns it with its top object.
    pub fn read(source: &mut impl BufRead) -> io::Result<(Self, Id)> {
        let (mut pickle, source) = (Self::default(), &mut source.take(MAX_BYTES));
        loop {
            match unsigned(source, 1)? as u8 {
                b'.' => return pickle.pop().map(|top| (pickle, top)),
                opcode => pickle.step(opcode, source)?,
            }
        }
    }

    pub fn items(&self, id: Id) -> &[Id] {
        if let Object::Items(items) = &self.objects[id] { items } else { &[] }
    }

    pub fn text(&self, id: Id) -> Option<&str> {
        if let Object::Text(text) | Object::Global(text) = &self.objects[id] { Some(text) } else { None }
    }

    pub fn size(&self, id: Id) -> Option<usize> {
        if let Object::Int(value) = self.objects[id] { value.try_into().ok() } else { None }
    }

    fn step(&mut self, opcode: u8, source: &mut impl BufRead) -> io::Result<()> {
        let object = match opcode {
            0x80 => return unsigned(source, 1).map(drop), // protocol
            0x95 => return unsigned(source, 8).map(drop), // frame
            b'b' => return self.pop().map(drop),          // an object's state
            b'(' => {
                self.marks.push(self.stack.len());
                return Ok(());
            }
            b'q' => return self.remember(unsigned(source, 1)?),
            b'r' => return self.remember(unsigned(source, 4)?),
            0x94 => return self.remember(self.memo.len() as u64),
            b'h' => return self.recall(unsigned(source, 1)?),
            b'j' => return self.recall(unsigned(source, 4)?),
            b'a' => return self.extend(Some(1)),
            b's' => return self.extend(Some(2)),
            b'e' | b'u' => return self.extend(None),
            b'N' => Object::Other,
            b'G' => unsigned(source, 8).map(|_| Object::Other)?,
            0x88 | 0x89 => Object::Int(i64::from(opcode == 0x88)),
            b'K' => Object::Int(unsigned(source, 1)? as i64),
            b'M' => Object::Int(unsigned(source, 2)? as i64),
            b'J' => Object::Int(i64::from(unsigned(source, 4)? as i32)),
            0x8a => match counted(source, 1)? {
                bytes if bytes.len() <= 8 => Object::Int(unsigned(&mut &bytes[..], bytes.len())? as i64),
                _ => Object::Other,
            },
            b'U' | b'C' | 0x8c => Object::Text(String::from_utf8_lossy(&counted(source, 1)?).into()),
            b'X' | b'T' | b'B' => Object::Text(String::from_utf8_lossy(&counted(source, 4)?).into()),
            b'c' => Object::Global(format!("{}.{}", line(source)?, line(source)?)),
            0x93 => {
                let (name, module) = (self.pop()?, self.pop()?);
                let part = |id| self.text(id).filter(|text| text.len() < 200).unwrap_or_default();
                Object::Global(format!("{}.{}", part(module), part(name)))
            }
            b')' | b']' | b'}' => Object::Items(Vec::new()),
            b't' => Object::Items(self.take(None)?),
            0x85..=0x87 => Object::Items(self.take(Some(usize::from(opcode - 0x84)))?),
            b'Q' => Object::Persistent(self.pop()?),
            b'R' | 0x81 => match (self.pop()?, self.pop()?) {
                (_, callable) if self.text(callable) == Some("collections.OrderedDict") => {
                    Object::Items(Vec::new())
                }
                (arguments, callable) => Object::Call(callable, arguments),
            },
            _ => {
                return Err(invalid(format!(
                    "the pickle opcode {opcode:#04x} is not one that PyTorch writes for weights"
                )));
            }
        };
        self.stack.push(self.objects.len());
        self.objects.push(object);
        Ok(())
    }

    fn pop(&mut self) -> io::Result<Id> {
        self.stack.pop().ok_or_else(damaged)
    }

    /// The top `count` objects, or else those above the last mark.
    fn take(&mut self, count: Option<usize>) -> io::Result<Vec<Id>> {
        let from = count.map_or_else(|| self.marks.pop(), |count| self.stack.len().checked_sub(count));
        let from = from.filter(|&from| from <= self.stack.len()).ok_or_else(damaged)?;
        Ok(self.stack.split_off(from))
    }

    fn extend(&mut self, count: Option<usize>) -> io::Result<()> {
        let added = self.take(count)?;
        if let Object::Items(items) = &mut self.objects[*self.stack.last().ok_or_else(damaged)?] {
            items.extend(added);
        }
        Ok(())
    }

    fn remember(&mut self, key: u64) -> io::Result<()> {
        self.memo.insert(key, *self.stack.last().ok_or_else(damaged)?);
        Ok(())
    }

    fn recall(&mut self, key: u64) -> io::Result<()> {
        self.stack.push(*self.memo.get(&key).ok_or_else(damaged)?);
        Ok(())
    }
}

fn damaged() -> io::Error {
    invalid("its pickle is damaged")
}

/// A little-endian number of `width` bytes.
pub(super) fn unsigned(source: &mut impl Read, width: usize) -> io::Result<u64> {
    let mut bytes = [0; 8];
    source.read_exact(&mut bytes[..width])?;
    Ok(u64::from_le_bytes(bytes))
}

fn counted(source: &mut impl Read, width: usize) -> io::Result<Vec<u8>> {
    let (count, mut bytes) = (unsigned(source, width)?, Vec::new());
    source.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn line(source: &mut impl BufRead) -> io::Result<String> {
    source.lines().next().ok_or_else(damaged)?
}
