//! Reads Python's pickles as inert data: a call is recorded and never made.

use std::collections::HashMap;

/// An index into [`Pickle::objects`]. Objects share their parts by it, so none can blow up.
pub type Id = usize;

const MAX_OPERATIONS: usize = 1 << 20;
const TRUNCATED: &str = "the PyTorch file is truncated";
const DAMAGED: &str = "the PyTorch file's pickle is damaged";

/// All that a file of f32 tensors refers to.
const GLOBALS: [&str; 3] =
    ["collections.OrderedDict", "torch.FloatStorage", "torch._utils._rebuild_tensor_v2"];

pub enum Object<'a> {
    Integer(i64),
    Text(&'a [u8]),
    /// A list or a tuple, or a dictionary's keys and values in turn.
    Items(Vec<Id>),
    Global(&'static str),
    /// A tensor, with the tuple of arguments that would rebuild it.
    Tensor(Id),
    Ignored,
}

#[derive(Default)]
pub struct Pickle<'a> {
    pub objects: Vec<Object<'a>>,
    pub root: Id,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
}

pub fn take<'a>(bytes: &mut &'a [u8], count: u64) -> Result<&'a [u8], String> {
    Ok(usize::try_from(count).ok().and_then(|count| bytes.split_off(..count)).ok_or(TRUNCATED)?)
}

/// A little-endian number of up to 8 bytes.
pub fn number(bytes: &mut &[u8], width: u64) -> Result<u64, String> {
    Ok(take(bytes, width)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}

fn sized<'a>(bytes: &mut &'a [u8], width: u64) -> Result<&'a [u8], String> {
    let length = number(bytes, width)?;
    take(bytes, length)
}

fn line<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], String> {
    let length = bytes.iter().position(|&byte| byte == b'\n').ok_or(TRUNCATED)?;
    Ok(&take(bytes, length as u64 + 1)?[..length])
}

fn global<'a>(module: &[u8], name: &[u8]) -> Result<Object<'a>, String> {
    let [module, name] = [module, name].map(|part| part[..part.len().min(60)].escape_ascii());
    let name = format!("{module}.{name}");
    let known = GLOBALS.into_iter().find(|known| *known == name);
    known.map(Object::Global).ok_or_else(|| {
        format!("it refers to Python's `{name}`, and only a state dict of f32 tensors is read")
    })
}

impl<'a> Pickle<'a> {
    /// Reads one pickle off the front of `bytes`.
    pub fn read(bytes: &mut &'a [u8]) -> Result<Self, String> {
        let mut pickle = Self::default();
        for _ in 0..MAX_OPERATIONS {
            match number(bytes, 1)? as u8 {
                b'.' => return Ok(Self { root: pickle.pop()?, ..pickle }),
                opcode => pickle.apply(opcode, bytes)?,
            }
        }
        Err("the PyTorch file holds far more objects than a model has".into())
    }

    /// The opcodes have the names that Python's `pickletools` gives them.
    fn apply(&mut self, opcode: u8, bytes: &mut &'a [u8]) -> Result<(), String> {
        match opcode {
            // PROTO, FRAME, MARK
            0x80 => drop(take(bytes, 1)?),
            0x95 => drop(take(bytes, 8)?),
            b'(' => self.marks.push(self.stack.len()),
            // BINPUT, LONG_BINPUT, MEMOIZE
            b'q' => self.remember(number(bytes, 1)?)?,
            b'r' => self.remember(number(bytes, 4)?)?,
            0x94 => self.remember(self.memo.len() as u64)?,
            // BINGET, LONG_BINGET
            b'h' | b'j' => {
                let key = number(bytes, if opcode == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key).ok_or(DAMAGED)?);
            }
            // APPEND, SETITEM, APPENDS, SETITEMS
            b'a' | b's' | b'e' | b'u' => {
                let added = match opcode {
                    b'a' => self.pop_many(1)?,
                    b's' => self.pop_many(2)?,
                    _ => self.pop_to_mark()?,
                };
                match self.stack.last().map(|&id| &mut self.objects[id]) {
                    Some(Object::Items(items)) => items.extend(added),
                    _ => return Err(DAMAGED.into()),
                }
            }
            // BUILD sets attributes, which are of no use here.
            b'b' => drop(self.pop()?),
            // BINPERSID: a storage stands for the tuple that names it.
            b'Q' => {}
            _ => {
                let object = self.object(opcode, bytes)?;
                self.stack.push(self.objects.len());
                self.objects.push(object);
            }
        }
        Ok(())
    }

    fn object(&mut self, opcode: u8, bytes: &mut &'a [u8]) -> Result<Object<'a>, String> {
        Ok(match opcode {
            // NONE, NEWTRUE, NEWFALSE, BINFLOAT
            b'N' | 0x88 | 0x89 => Object::Ignored,
            b'G' => take(bytes, 8).map(|_| Object::Ignored)?,
            // BININT1, BININT2, BININT, LONG1
            b'K' => Object::Integer(number(bytes, 1)? as i64),
            b'M' => Object::Integer(number(bytes, 2)? as i64),
            b'J' => Object::Integer((number(bytes, 4)? as i32).into()),
            0x8a => {
                let value = num_bigint::BigInt::from_signed_bytes_le(sized(bytes, 1)?);
                Object::Integer(value.try_into().unwrap_or(i64::MAX))
            }
            // BINUNICODE, BINSTRING, and their short forms
            b'X' | b'T' => Object::Text(sized(bytes, 4)?),
            0x8c | b'U' => Object::Text(sized(bytes, 1)?),
            // EMPTY_LIST, EMPTY_DICT, EMPTY_TUPLE, TUPLE, TUPLE1 to TUPLE3
            b']' | b'}' | b')' => Object::Items(Vec::new()),
            b't' => Object::Items(self.pop_to_mark()?),
            0x85..=0x87 => Object::Items(self.pop_many((opcode - 0x84).into())?),
            // GLOBAL, STACK_GLOBAL
            b'c' => global(line(bytes)?, line(bytes)?)?,
            0x93 => {
                let [name, module] = [self.pop()?, self.pop()?].map(|id| self.text(id));
                global(module.ok_or(DAMAGED)?, name.ok_or(DAMAGED)?)?
            }
            // REDUCE
            b'R' => match (self.pop()?, self.pop().map(|id| &self.objects[id])?) {
                (_, Object::Global(name)) if *name == GLOBALS[0] => Object::Items(Vec::new()),
                (arguments, Object::Global(name)) if *name == GLOBALS[2] => {
                    Object::Tensor(arguments)
                }
                _ => return Err(DAMAGED.into()),
            },
            _ => return Err(format!("{DAMAGED} or holds more than tensors: opcode {opcode:#x}")),
        })
    }

    fn remember(&mut self, key: u64) -> Result<(), String> {
        self.memo.insert(key, *self.stack.last().ok_or(DAMAGED)?);
        Ok(())
    }

    fn pop(&mut self) -> Result<Id, String> {
        Ok(self.stack.pop().ok_or(DAMAGED)?)
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Id>, String> {
        Ok(self.stack.split_off(self.stack.len().checked_sub(count).ok_or(DAMAGED)?))
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>, String> {
        let mark = self.marks.pop().ok_or(DAMAGED)?;
        self.pop_many(self.stack.len().saturating_sub(mark))
    }

    pub fn items(&self, id: Id) -> Option<&[Id]> {
        if let Object::Items(items) = &self.objects[id] { Some(items) } else { None }
    }

    pub fn text(&self, id: Id) -> Option<&'a [u8]> {
        if let Object::Text(text) = self.objects[id] { Some(text) } else { None }
    }

    pub fn size(&self, id: Id) -> Option<usize> {
        if let Object::Integer(value) = self.objects[id] { value.try_into().ok() } else { None }
    }
}
