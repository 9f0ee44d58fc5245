//! Measuring how fast a device is. No graphics API tells its cores or its clock, and the kind of
//! adapter says little: Metal reports Apple's largest chips as integrated.

use super::buffer::Buffer;
use super::channel::Channel;
use super::context::Gpu;
use super::kernel::Kernel;
use super::pace::{MIN_LANES, Pace};
use super::source::{Source, wgsl};
use crate::Result;
use crate::engine::{Stage, Stopwatch};
use std::time::{Duration, Instant};

/// Those of each lane of kernels/pace.wgsl.
const OPERATIONS: usize = 1 << 15;
/// Long enough to dwarf the cost of a submission.
const LONG_ENOUGH: Duration = Duration::from_millis(3);
const MOST_TIMED_LANES: usize = 1 << 21;

pub fn measure(gpu: &Gpu) -> Result<Pace> {
    let source = Source::new(wgsl!("kernels/pace")).with_numbers(&[("OPERATIONS", OPERATIONS)]);
    let sink = Buffer::storage(gpu, 1);
    let dispatch = Kernel::new(gpu, source)?.bind(gpu, Stage::Episodes, &[("sink", &sink)]);
    let mut channel = Channel::new(gpu, false)?;
    let mut time = |lanes| -> Result<Duration> {
        let start = Instant::now();
        channel.run(&[dispatch.with_lanes(lanes)], &[], &mut Stopwatch::new(false))?;
        Ok(start.elapsed())
    };
    // The faster of two runs is free of a driver's late compiling, and of most other delays.
    let mut lanes = MIN_LANES;
    loop {
        let best = time(lanes)?.min(time(lanes)?);
        if best >= LONG_ENOUGH || lanes == MOST_TIMED_LANES {
            let best = best.min(time(lanes)?);
            return Ok(Pace((lanes * OPERATIONS) as f64 / best.as_secs_f64()));
        }
        lanes *= 4;
    }
}
