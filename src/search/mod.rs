//! Search methods, and what runs many of their climbs at a time so that each batch is large.
//!
//! A method of your own implements [`Method`].
//!
//! ```
//! use karel_gpu::engine::Device;
//! use karel_gpu::search::Search;
//! use karel_gpu::world::{Problem, Task};
//!
//! let mut engine = Device::cpu(None)?.engine(Problem::builder(Task::Maze).build()?)?;
//! let mut search = Search::default();
//! search.budget = 10_000;
//! let mut searches = search.start(&[1, 2, 3], engine.as_mut())?;
//! while let Some(finished) = searches.advance(engine.as_mut())? {
//!     for result in finished {
//!         assert!(result.best().score.is_perfect());
//!     }
//! }
//! # Ok::<(), karel_gpu::Error>(())
//! ```

mod any_method;
mod archive;
mod climbs;
mod description;
mod lexicase;
mod mapper;
mod method;
mod methods;
mod options;
mod pool;
mod record;
mod requests;
mod restarts;
mod searches;
mod simplify;
mod snapshot;
mod solver;
mod space;
mod space_settings;
mod stitcher;

pub use any_method::AnyMethod;
pub use climbs::{Climbing, Climbs};
pub use description::{Description, KRule, Opening, Space, scheduled_k};
pub use mapper::LatentWork;
pub use method::{Answer, Context, Method};
pub use methods::*;
pub use options::SpaceOptions;
pub use pool::MAX_BATCH;
pub use record::{Climb, Improvement, Round, SearchResult};
pub use requests::{Neighbours, Programs, Request, Scored};
pub use restarts::Searches;
pub use searches::{MAX_BUDGET, Search};
pub use simplify::{SIMPLIFY_STATES, Simplified, simplify, simplify_while};
pub use space::Point;
pub use space_settings::{Latent, SpaceSettings};
pub(crate) use {record::Ledger, solver::Solver, space::SearchSpace};
