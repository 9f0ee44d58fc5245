//! Compiled kernels, and dispatches of them.

use super::buffer::Buffer;
use super::context::{Gpu, gpu_error};
use super::interface::WORKGROUP_LANES;
use super::source::{Reflection, Source};
use crate::Result;
use crate::engine::Stage;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Kernel {
    pipeline: wgpu::ComputePipeline,
    reflection: Arc<Reflection>,
}

impl Kernel {
    pub fn new(gpu: &Gpu, source: Source) -> Result<Self> {
        #[cfg(test)]
        let source = Source(gpu.faults.miscompile(source.0));
        let compiled = gpu.pipelines.get(source, |source| Self::compile(gpu, source));
        gpu.check()?;
        compiled.map(|(pipeline, reflection)| Self { pipeline, reflection }).map_err(gpu_error)
    }

    fn compile(
        gpu: &Gpu,
        source: Source,
    ) -> Result<(wgpu::ComputePipeline, Arc<Reflection>), String> {
        let reflection = Arc::new(source.reflect()?);
        let source = wgpu::ShaderSource::Wgsl(source.0.into());
        let module =
            gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            // Every kernel writes its workgroup memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Ok((pipeline, reflection))
    }

    pub fn words_of(&self, name: &str) -> usize {
        self.reflection.words_of(name)
    }

    /// A dispatch of one workgroup, on those `buffers` whose names the kernel uses.
    pub fn bind(&self, gpu: &Gpu, stage: Stage, buffers: &[(&str, &Buffer)]) -> Dispatch {
        let entry = |(binding, wanted): &(u32, String)| {
            let found = buffers.iter().find(|(name, _)| name == wanted);
            let (_, buffer) = found.unwrap_or_else(|| panic!("no buffer is called {wanted}"));
            wgpu::BindGroupEntry { binding: *binding, resource: buffer.0.as_entire_binding() }
        };
        let entries: Vec<_> = self.reflection.bindings.iter().map(entry).collect();
        let layout = &self.pipeline.get_bind_group_layout(0);
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        let bindings = gpu.device.create_bind_group(&descriptor);
        Dispatch {
            stage,
            pipeline: self.pipeline.clone(),
            bindings,
            workgroups: Workgroups::Fixed(1),
        }
    }
}

#[derive(Clone)]
pub struct Dispatch {
    pub stage: Stage,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    workgroups: Workgroups,
}

#[derive(Clone)]
enum Workgroups {
    Fixed(u32),
    Indirect(wgpu::Buffer),
}

impl Dispatch {
    /// WebGPU allows 65,535.
    pub fn with_workgroups(&self, workgroups: usize) -> Self {
        Self { workgroups: Workgroups::Fixed(workgroups as u32), ..self.clone() }
    }

    /// With the workgroups that an earlier kernel has written to `counts`. Nothing checks that number.
    pub fn with_workgroups_from(&self, counts: &Buffer) -> Self {
        Self { workgroups: Workgroups::Indirect(counts.0.clone()), ..self.clone() }
    }

    /// With at least so many.
    pub fn with_lanes(&self, lanes: usize) -> Self {
        self.with_workgroups(lanes.div_ceil(WORKGROUP_LANES))
    }

    /// wgpu makes each dispatch of a pass see what the earlier ones wrote.
    pub fn record(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        match &self.workgroups {
            Workgroups::Fixed(count) => pass.dispatch_workgroups(*count, 1, 1),
            Workgroups::Indirect(counts) => pass.dispatch_workgroups_indirect(counts, 0),
        }
    }
}
