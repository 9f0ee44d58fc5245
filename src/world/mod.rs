//! Grids, the tasks with their initial states and rewards, and the reference interpreter.
//!
//! ```
//! use karel_gpu::world::{Ending, Problem, Task, reference};
//!
//! let problem = Problem::builder(Task::Harvester).states(1).build()?;
//! let program = "DEF run m( pickMarker move pickMarker m)".parse()?;
//! let trace = reference::trace(&problem, &program, &problem.states()[0]);
//! assert_eq!((trace.outcome.points, trace.outcome.denominator), (2, 36));
//! assert_eq!(trace.ending, Ending::ProgramEnded);
//! # Ok::<(), karel_gpu::Error>(())
//! ```

mod breach;
pub(crate) mod ceiling;
pub(crate) mod definition;
pub(crate) mod facts;
pub(crate) mod flat_grid;
mod formula;
pub(crate) mod grid;
pub(crate) mod judge;
pub(crate) mod layouts;
mod maps;
mod numpy_rng;
mod one_hot;
mod problem;
pub mod reference;
mod replay;
mod revisits;
mod rules;
mod score;
pub(crate) mod shortfall;
mod size;
pub(crate) mod snake;
pub(crate) mod state;
pub(crate) mod table;
mod task;
mod task_file;
mod task_list;

pub use grid::{Heading, Pose};
pub use layouts::RandomMaps;
pub use maps::{MAX_MAPS_MIB, Maps};
pub use one_hot::CHANNELS;
pub use problem::{
    DEFAULT_MAX_CALLS, MAX_CALLS, MAX_STATES, Problem, ProblemBuilder, default_max_calls,
};
pub use reference::Ending;
pub use replay::{Frame, Replay, Scene, Tile};
pub use rules::Rules;
pub use score::{Outcome, Score};
pub use size::{MAX_SIDE, Size};
pub use state::State;
pub use task::{MAX_TASK_FILE_BYTES, Task, TaskFile};
pub use task_list::TaskList;
