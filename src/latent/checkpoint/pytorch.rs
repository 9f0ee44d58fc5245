//! The tensors in a file of `torch.save`, in its zip format or the one before it.

use super::pickle::{Id, Object, Pickle, number, take};
use crate::latent::weights::Array;
use std::collections::HashMap;

const MAX_RANK: usize = 8;

pub struct Checkpoint<'a> {
    pickle: Pickle<'a>,
    /// Each tensor's arguments, by its name.
    tensors: HashMap<&'a str, Id>,
    storages: HashMap<Vec<u8>, &'a [u8]>,
}

/// Where a tensor lies in its storage, in elements. Several may share one.
struct View<'a> {
    storage: &'a [u8],
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<usize>,
}

impl<'a> Checkpoint<'a> {
    pub fn from_zip(bytes: &'a [u8]) -> Result<Self, String> {
        let damaged = |error| format!("the PyTorch zip is truncated or damaged: {error}");
        let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes)).map_err(damaged)?;
        let (mut object, mut storages) = (None, HashMap::new());
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(damaged)?;
            let name = entry.name().map_err(damaged)?;
            let name = name.split_once('/').map_or("", |(_, name)| name);
            let key = name.strip_prefix("data/");
            if key.is_none() && !["data.pkl", "byteorder"].contains(&name) {
                continue;
            }
            if entry.compression() != zip::CompressionMethod::Stored {
                return Err("the zip is compressed, which torch.save never does".into());
            }
            let mut rest = bytes;
            take(&mut rest, entry.data_start().unwrap_or(u64::MAX))?;
            let content = take(&mut rest, entry.size())?;
            match key {
                Some(key) => drop(storages.insert(key.into(), content)),
                None if name == "data.pkl" => object = Some(content),
                None if content == b"little" => {}
                None => {
                    return Err("its numbers are big-endian; load it with PyTorch on a little-endian machine, and save it again".into());
                }
            }
        }
        let mut object = object.ok_or("not a model: it is a zip with no data.pkl")?;
        Ok(Self::new(Pickle::read(&mut object)?, storages))
    }

    pub fn from_legacy(mut bytes: &'a [u8]) -> Result<Self, String> {
        // The magic number, the version and the system's description. In this format every system writes its numbers
        // little-endian.
        for _ in 0..3 {
            Pickle::read(&mut bytes)?;
        }
        let (object, keys) = (Pickle::read(&mut bytes)?, Pickle::read(&mut bytes)?);
        let mut storages = HashMap::new();
        for &key in keys.items(keys.root).unwrap_or_default() {
            let elements = number(&mut bytes, 8)?;
            let key = keys.text(key).filter(|key| key.len() < 100).unwrap_or_default();
            storages.insert(key.into(), take(&mut bytes, elements.saturating_mul(4))?);
        }
        Ok(Self::new(object, storages))
    }

    /// The root is a state dict, or a list that starts with one.
    fn new(pickle: Pickle<'a>, storages: HashMap<Vec<u8>, &'a [u8]>) -> Self {
        let root = pickle.items(pickle.root).unwrap_or_default();
        let entries = root.first().and_then(|&first| pickle.items(first)).unwrap_or(root);
        let tensor = |&[key, value]: &[Id; 2]| {
            let Object::Tensor(arguments) = pickle.objects[value] else { return None };
            let name = pickle.text(key).filter(|name| name.len() < 200)?;
            Some((str::from_utf8(name).ok()?, arguments))
        };
        let tensors = entries.as_chunks().0.iter().filter_map(tensor).collect();
        Self { pickle, tensors, storages }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tensors.keys().copied()
    }

    pub fn shape(&self, name: &str) -> Option<Vec<usize>> {
        self.sizes(*self.pickle.items(*self.tensors.get(name)?)?.get(2)?)
    }

    fn sizes(&self, tuple: Id) -> Option<Vec<usize>> {
        let items = self.pickle.items(tuple).filter(|items| items.len() <= MAX_RANK)?;
        items.iter().map(|&id| self.pickle.size(id)).collect()
    }

    fn view(&self, arguments: Id) -> Option<View<'a>> {
        let &[storage, offset, shape, strides, ..] = self.pickle.items(arguments)? else {
            return None;
        };
        let key = self.pickle.text(*self.pickle.items(storage)?.get(2)?)?;
        let (shape, strides) = (self.sizes(shape)?, self.sizes(strides)?);
        let (storage, offset) = (*self.storages.get(key)?, self.pickle.size(offset)?);
        (shape.len() == strides.len()).then_some(View { storage, offset, shape, strides })
    }

    pub fn array(&self, name: &str) -> Result<Array, String> {
        let arguments = *self.tensors.get(name).ok_or_else(|| super::missing(name))?;
        let view = self.view(arguments).ok_or(format!("the data of `{name}` is missing"))?;
        let values = view.values().ok_or_else(|| {
            format!(
                "the tensor `{name}` claims the shape {:?}, which its data cannot fill",
                view.shape
            )
        })?;
        Ok(Array { shape: view.shape, values })
    }
}

impl View<'_> {
    /// Never takes more memory than the storage does.
    fn values(&self) -> Option<Vec<f32>> {
        let elements = self.storage.as_chunks::<4>().0;
        let count = self.shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
        let value = |mut index: usize| {
            let mut at = self.offset;
            for (size, &stride) in self.shape.iter().zip(&self.strides).rev() {
                at = at.checked_add((index % size).checked_mul(stride)?)?;
                index /= size;
            }
            elements.get(at).copied().map(f32::from_le_bytes)
        };
        (0..count.filter(|&count| count <= elements.len())?).map(value).collect()
    }
}
