//! The text of kernels, and what a device has compiled of it.

use super::interface::{CONSTANTS, RECORDS};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use wgpu::naga;

/// The text of a file, given by its path in the repository without `.wgsl`.
macro_rules! wgsl {
    ($($path:literal),+ $(,)?) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path, ".wgsl"))),+)
    };
}
pub(crate) use wgsl;

/// WGSL with one entry point. Constants go in as text, because an `override` cannot size an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source(pub(super) String);

impl Source {
    /// Starts with all that `interface` defines.
    pub fn new(text: &str) -> Self {
        Self(RECORDS.into()).with_numbers(CONSTANTS).with(text)
    }

    pub fn with(self, text: &str) -> Self {
        Self(self.0 + text)
    }

    pub fn with_numbers(self, numbers: &[(&str, usize)]) -> Self {
        let line = |(name, value): &(&str, usize)| format!("const {name} = {value}u;\n");
        self.with(&numbers.iter().map(line).collect::<String>())
    }

    pub fn with_flags(self, flags: &[(&str, bool)]) -> Self {
        let line = |(name, value): &(&str, bool)| format!("const {name} = {value};\n");
        self.with(&flags.iter().map(line).collect::<String>())
    }

    /// Validates the text, and reads what the host needs to know of it.
    pub fn reflect(&self) -> Result<Reflection, String> {
        let module = naga::front::wgsl::parse_str(&self.0);
        let module = module.map_err(|error| error.emit_to_string(&self.0))?;
        let (flags, capabilities) = (naga::valid::ValidationFlags::all(), Default::default());
        let info = naga::valid::Validator::new(flags, capabilities).validate(&module);
        let info = info.map_err(|error| error.emit_to_string(&self.0))?;
        let globals = module.global_variables.iter();
        let used = globals.filter(|&(handle, _)| !info.get_entry_point(0)[handle].is_empty());
        let binding = |(_, global): (_, &naga::GlobalVariable)| {
            Some((global.binding.as_ref()?.binding, global.name.clone()?))
        };
        let size = |(_, kind): (_, &naga::Type)| {
            Some((kind.name.clone()?, kind.inner.size(module.to_ctx()) as usize / 4))
        };
        Ok(Reflection {
            bindings: used.filter_map(binding).collect(),
            struct_words: module.types.iter().filter_map(size).collect(),
        })
    }
}

#[derive(Debug)]
pub struct Reflection {
    /// The number and the name of each buffer that the entry point uses.
    pub(super) bindings: Vec<(u32, String)>,
    struct_words: HashMap<String, usize>,
}

impl Reflection {
    /// The size of a struct. An array of no fixed length counts as one item.
    pub fn words_of(&self, name: &str) -> usize {
        self.struct_words[name]
    }
}

type Compiled = Result<(wgpu::ComputePipeline, Arc<Reflection>), String>;

/// Pipelines by their source, so that a device compiles each only once.
#[derive(Debug, Default)]
pub struct PipelineCache(Mutex<HashMap<Source, Arc<OnceLock<Compiled>>>>);

impl PipelineCache {
    pub fn get(&self, source: Source, compile: impl FnOnce(Source) -> Compiled) -> Compiled {
        let entry = {
            let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(cache.entry(source.clone()).or_default())
        };
        entry.get_or_init(|| compile(source)).clone()
    }
}
