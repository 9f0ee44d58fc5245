//! The evaluate kernel's pipeline, buffers and dispatches.

use super::buffer::Buffer;
use super::context::Gpu;
use super::layout::{Layout, WORKGROUP_LANES};
use crate::Result;
use crate::world::Problem;
use wgpu::BufferUsages as Usage;

/// Keeps a dispatch short, and below WebGPU's limit of 65,535 workgroups in a row.
const MAX_LANES: usize = 1 << 18;

/// Episode e is program `e / states` on distinct state `e % states`.
#[derive(Clone, Copy)]
pub enum Episodes<'a> {
    First(usize),
    Listed(&'a [u32]),
}

pub struct Kernel {
    gpu: Gpu,
    layout: Layout,
    pipeline: wgpu::ComputePipeline,
    dispatch: Buffer,
    code: Buffer,
    states: Buffer,
    listed: Buffer,
    scratch: Buffer,
    reports: Buffer,
    readback: Buffer,
}

impl Kernel {
    pub fn new(gpu: &Gpu, problem: &Problem) -> Result<Self> {
        let layout = Layout::of(problem);
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(problem.task().name()),
            source: wgpu::ShaderSource::Wgsl(layout.source(problem).into()),
        });
        gpu.check()?;
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("evaluate"),
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let mut states = Buffer::new(gpu, Usage::STORAGE);
        states.write(gpu, &layout.pack_states(problem));
        gpu.check()?;
        Ok(Self {
            gpu: gpu.clone(),
            layout,
            pipeline,
            dispatch: Buffer::new(gpu, Usage::UNIFORM),
            code: Buffer::new(gpu, Usage::STORAGE),
            states,
            listed: Buffer::new(gpu, Usage::STORAGE),
            scratch: Buffer::new(gpu, Usage::STORAGE),
            reports: Buffer::new(gpu, Usage::STORAGE | Usage::COPY_SRC),
            readback: Buffer::new(gpu, Usage::MAP_READ),
        })
    }

    /// Sets the programs that later runs refer to.
    pub fn load(&mut self, code: &[u32]) {
        self.code.write(&self.gpu, code);
    }

    /// Runs at least one episode, each with a revisit set of `slots`. Returns a report for each.
    pub fn run(&mut self, episodes: Episodes, slots: usize) -> Result<Vec<u32>> {
        let gpu = &self.gpu;
        let (count, is_listed) = match episodes {
            Episodes::First(count) => (count, false),
            Episodes::Listed(list) => {
                self.listed.write(gpu, list);
                (list.len(), true)
            }
        };
        let lane_bytes = 4 * self.layout.lane_words(slots) as u64;
        // A power of two, since buffers are rounded up to one.
        let scratch_bytes = 1 << gpu.scratch_bytes.ilog2();
        let most_lanes = count.min(MAX_LANES).min((scratch_bytes / lane_bytes) as usize);
        let report_bytes = 4 * count as u64;
        self.scratch.reserve(gpu, most_lanes as u64 * lane_bytes);
        self.reports.reserve(gpu, report_bytes);
        self.readback.reserve(gpu, report_bytes);
        let bindings = self.bind_group();

        for first in (0..count).step_by(most_lanes) {
            let lanes = most_lanes.min(count - first);
            self.dispatch.write(gpu, &[first as u32, lanes as u32, slots as u32, is_listed.into()]);
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encoder.clear_buffer(self.scratch.raw(), 0, Some(lanes as u64 * lane_bytes));
            // Zero reads as unfinished, so a lane that is cut short cannot leave an old report.
            encoder.clear_buffer(self.reports.raw(), 4 * first as u64, Some(4 * lanes as u64));
            {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(&self.pipeline);
                pass.set_bind_group(0, &bindings, &[]);
                pass.dispatch_workgroups(lanes.div_ceil(WORKGROUP_LANES) as u32, 1, 1);
            }
            if first + lanes == count {
                encoder.copy_buffer_to_buffer(
                    self.reports.raw(),
                    0,
                    self.readback.raw(),
                    0,
                    report_bytes,
                );
            }
            gpu.queue.submit([encoder.finish()]);
        }
        self.readback.read(gpu, report_bytes)
    }

    fn bind_group(&self) -> wgpu::BindGroup {
        let buffers =
            [&self.dispatch, &self.code, &self.states, &self.listed, &self.scratch, &self.reports];
        let entries: Vec<_> = (0..)
            .zip(buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.raw().as_entire_binding(),
            })
            .collect();
        self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &entries,
        })
    }
}
