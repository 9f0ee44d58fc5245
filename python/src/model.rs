//! The class `Model`.

use crate::convert::{choice, load_numpy};
use crate::errors::{Result, check_signals, invalid};
use crate::on_device::OnDevice;
use crate::options::{Hardware, Keywords};
use crate::program::Program;
use karel_gpu::latent::{self, Decoder, EPISODES_PER_VECTOR, ModelRef};
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use std::path::PathBuf;

/// Ctrl-C is looked for after so many vectors for each thread.
const VECTORS_PER_THREAD: usize = 2048;

/// A variational autoencoder, whose vectors decode to programs.
///
/// `model` is "default", "wide", or the path of a model's file. `sweep` and `search` take a `Model` too. The options are `device` and `threads`, as for
/// `Problem`.
///
/// Make one and keep it. It may be shared among threads, pickled, and used after a fork.
#[pyclass(frozen, module = "karel_gpu")]
pub struct Model {
    model: latent::Model,
    pub reference: ModelRef,
    decoder: OnDevice<Decoder>,
}

impl Model {
    fn open(python: Python, model: latent::Model, hardware: Hardware) -> Result<Self> {
        load_numpy(python)?;
        let for_decoder = model.clone();
        let decoder =
            python.detach(|| OnDevice::new(hardware, move |device| for_decoder.decoder(device)))?;
        Ok(Self { reference: model.reference(), model, decoder })
    }
}

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (model = PathBuf::from("default"), **options))]
    #[pyo3(text_signature = "(model='default', **options)")]
    fn new(python: Python, model: PathBuf, options: Option<&Bound<PyDict>>) -> Result<Self> {
        let keywords = Keywords::new(options)?;
        let hardware = keywords.hardware()?;
        keywords.finish()?;
        Self::open(python, latent::Model::open(Some(&model))?, hardware)
    }

    #[staticmethod]
    fn _unpickle(
        python: Python,
        name: &str,
        bytes: &[u8],
        device: &str,
        threads: Option<usize>,
    ) -> Result<Self> {
        let hardware = Hardware { choice: choice("device", device)?, threads };
        Self::open(python, latent::Model::from_bytes(name, bytes)?, hardware)
    }

    /// The length of a vector.
    #[getter]
    fn dimensions(&self) -> usize {
        self.model.architecture().dimensions
    }

    /// The digest by which run folders know the model.
    #[getter]
    fn sha256(&self) -> &str {
        &self.reference.sha256
    }

    /// A list with the program of each row of `vectors`, or the program of one vector. It is `None` where the
    /// decoder's text is no program.
    fn decode(&self, python: Python, vectors: &Bound<PyAny>) -> Result<Py<PyAny>> {
        // The crate misreads an array whose strides are no whole number of items, such as a field of a record.
        let aligned =
            python.import("numpy")?.call_method1("require", (vectors, "float32", "CA"))?;
        let vectors: PyReadonlyArrayDyn<f32> = aligned.extract()?;
        let (shape, dimensions) = (vectors.shape(), self.dimensions());
        if shape != [0] && (shape.len() > 2 || shape.last() != Some(&dimensions)) {
            return invalid(format!(
                "the model takes vectors of {dimensions} numbers, and not the shape {shape:?}"
            ));
        }
        let numbers: Vec<f32> = vectors.as_array().iter().copied().collect();
        if let Some(index) = numbers.iter().position(|number| !number.is_finite()) {
            return invalid(format!("vector {} holds NaN or infinity", index / dimensions));
        }
        let (mut rest, mut programs) = (&numbers[..], Vec::new());
        while !rest.is_empty() {
            check_signals()?;
            let episodes = (rest.len() / dimensions) as u64 * EPISODES_PER_VECTOR;
            python.detach(|| {
                self.decoder.with(episodes, |device, decoder| {
                    let part;
                    let most = VECTORS_PER_THREAD * device.threads() + device.lanes();
                    (part, rest) = rest.split_at(rest.len().min(most * dimensions));
                    programs.extend(
                        decoder.programs(part)?.into_iter().map(|program| program.map(Program)),
                    );
                    Ok(())
                })
            })?;
        }
        Ok(if shape == [dimensions] {
            programs.remove(0).into_py_any(python)
        } else {
            programs.into_py_any(python)
        }?)
    }

    fn __reduce__(&self, python: Python) -> PyResult<(Py<PyAny>, Py<PyAny>)> {
        let Hardware { choice, threads } = self.decoder.hardware;
        let bytes = PyBytes::new(python, &self.model.to_bytes());
        let arguments = (&self.reference.name, bytes, <&str>::from(choice), threads);
        Ok((
            python.get_type::<Self>().getattr("_unpickle")?.unbind(),
            arguments.into_py_any(python)?,
        ))
    }

    fn __repr__(&self) -> String {
        format!("<Model {}, {} dimensions>", self.reference, self.dimensions())
    }
}
