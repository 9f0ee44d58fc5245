//! Hill climbing, with many climbs advanced together so that each batch is large.
//!
//! ```
//! use karel_gpu::engine::Device;
//! use karel_gpu::search::HillClimbing;
//! use karel_gpu::world::{Problem, Task};
//!
//! let mut engine = Device::cpu(None)?.engine(Problem::builder(Task::Maze).build()?)?;
//! let settings = HillClimbing::default().k(100).seed(7);
//! let mut climbs = settings.climbs(0..20)?;
//! let mut solved = 0;
//! while let Some(finished) = climbs.advance(engine.as_mut())? {
//!     solved += finished.iter().filter(|climb| climb.best().score.is_perfect()).count();
//! }
//! assert!(solved > 0);
//! # Ok::<(), karel_gpu::Error>(())
//! ```

mod climber;
mod climbs;
mod hill_climbing;

pub use climber::{Climb, Improvement};
pub use climbs::Climbs;
pub use hill_climbing::{DEFAULT_BATCH, HillClimbing, MAX_BATCH, MAX_K};
