//! The thesis's experiments.
//!
//! ```
//! use karel_gpu::engine::Device;
//! use karel_gpu::experiment::sweep;
//! use karel_gpu::search::HillClimbing;
//! use karel_gpu::world::{Problem, Task};
//!
//! let problem = Problem::builder(Task::Maze).states(32).build()?;
//! let mut engine = Device::cpu(None)?.engine(problem)?;
//! let result = sweep(engine.as_mut(), &HillClimbing::default(), 20, |_progress| {})?;
//! assert!(result.rates()[50] >= result.rates()[100]);
//! # Ok::<(), karel_gpu::Error>(())
//! ```

mod sweep;

pub use sweep::{Convergence, MAX_RESTARTS, Progress, TARGETS, sweep};
