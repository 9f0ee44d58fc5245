//! Compiled kernels, and dispatches of them.

use super::buffer::Buffer;
use super::context::Gpu;
use crate::Result;
use crate::engine::Stage;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub const WORKGROUP_LANES: usize = 64;

/// WebGPU allows 65,535 workgroups in a row.
pub const MAX_DISPATCH_LANES: usize = 65_535 * WORKGROUP_LANES;

/// Kernels by their source, so that a device compiles each only once.
#[derive(Debug, Default)]
pub struct KernelCache(Mutex<HashMap<String, Arc<OnceLock<Kernel>>>>);

#[derive(Clone, Debug)]
pub struct Kernel(wgpu::ComputePipeline);

impl Kernel {
    /// `constants` go in as text, because an `override` cannot size a private array.
    pub fn new(gpu: &Gpu, constants: &[(&str, usize)], files: &[&str]) -> Result<Self> {
        let constants = constants.iter().chain(&[("WORKGROUP_LANES", WORKGROUP_LANES)]);
        let mut source: String =
            constants.map(|(name, value)| format!("const {name} = {value}u;\n")).collect();
        source.extend(files.iter().copied());
        let entry = {
            let mut cache = gpu.kernels.0.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(cache.entry(source.clone()).or_default())
        };
        let kernel = entry.get_or_init(|| Self::compile(gpu, source)).clone();
        gpu.check()?;
        Ok(kernel)
    }

    fn compile(gpu: &Gpu, source: String) -> Self {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        Self(gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        }))
    }

    /// Runs so many `workgroups` and waits for the first `words` of `output`, which start as zero.
    /// It is bound after the `inputs`.
    #[cfg(feature = "latent")]
    pub fn run(
        &self,
        gpu: &Gpu,
        workgroups: usize,
        inputs: &[&Buffer],
        (output, readback): (&mut Buffer, &mut Buffer),
        words: usize,
    ) -> Result<Vec<u32>> {
        let size = super::buffer::bytes(words);
        output.reserve(gpu, words);
        readback.reserve(gpu, words);
        let (lanes, buffers) = (workgroups * WORKGROUP_LANES, [inputs, &[&*output]].concat());
        let dispatch = self.dispatch(gpu, &mut Bound::default(), Stage::Episodes, lanes, &buffers);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(&output.0, 0, Some(size));
        dispatch.record(&mut encoder.begin_compute_pass(&Default::default()));
        encoder.copy_buffer_to_buffer(&output.0, 0, &readback.0, 0, size);
        let index = gpu.queue.submit([encoder.finish()]);
        readback.request(index, words).wait(gpu, || {})
    }

    /// A dispatch of at least so many `lanes`, with `buffers` at bindings 0, 1 and so on.
    pub fn dispatch(
        &self,
        gpu: &Gpu,
        bound: &mut Bound,
        stage: Stage,
        lanes: usize,
        buffers: &[&Buffer],
    ) -> Dispatch {
        let is_current =
            |(held, _): &(Vec<wgpu::Buffer>, _)| held.iter().eq(buffers.iter().map(|b| &b.0));
        let (held, bindings) = bound.last.take().filter(is_current).unwrap_or_else(|| {
            let held: Vec<_> = buffers.iter().map(|buffer| buffer.0.clone()).collect();
            let entry = |(binding, buffer)| {
                let offset = if binding == 0 { bound.first_offset } else { 0 };
                let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer,
                    offset,
                    size: None,
                });
                wgpu::BindGroupEntry { binding, resource }
            };
            let entries: Vec<_> = (0..).zip(&held).map(entry).collect();
            let layout = &self.0.get_bind_group_layout(0);
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
            let bindings = gpu.device.create_bind_group(&descriptor);
            (held, bindings)
        });
        bound.last = Some((held, bindings.clone()));
        Dispatch {
            stage,
            pipeline: self.0.clone(),
            bindings,
            workgroups: lanes.div_ceil(WORKGROUP_LANES) as u32,
        }
    }
}

/// One kernel's last bindings, which serve again until a buffer has grown.
#[derive(Default)]
pub struct Bound {
    /// Where the first binding starts in its buffer.
    first_offset: u64,
    last: Option<(Vec<wgpu::Buffer>, wgpu::BindGroup)>,
}

impl Bound {
    pub fn at(first_offset: u64) -> Self {
        Self { first_offset, last: None }
    }
}

pub struct Dispatch {
    pub stage: Stage,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    workgroups: u32,
}

impl Dispatch {
    /// wgpu makes each dispatch of a pass see what the earlier ones wrote.
    pub fn record(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(self.workgroups, 1, 1);
    }
}
