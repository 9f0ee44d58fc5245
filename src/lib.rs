//! Exact, batched search for programmatic policies in Karel the Robot.
//!
//! Build a [`Problem`](world::Problem), open a [`Device`](engine::Device), and give the resulting
//! [`Engine`](engine::Engine) as many programs at a time as you can:
//!
//! ```
//! use karel_gpu::engine::Device;
//! use karel_gpu::lang::parse_programs;
//! use karel_gpu::world::{Problem, Task};
//!
//! let programs = parse_programs(
//!     "DEF run m( pickMarker m)
//!      DEF run m( putMarker m)",
//! )?;
//! let problem = Problem::builder(Task::Harvester).states(32).build()?;
//! let mut engine = Device::cpu(None)?.engine(problem)?;
//! let scores = engine.score(&programs)?;
//! assert_eq!(scores[0].to_f64(), 1.0 / 36.0);
//! assert_eq!(scores[1].to_f64(), -1.0);
//! # Ok::<(), karel_gpu::Error>(())
//! ```
//!
//! | Module | Holds |
//! |---|---|
//! | [`random`] | random numbers keyed by position |
//! | [`text`] | reading lines as people save them |
//! | [`lang`] | programs: parsing, printing, sampling and mutation |
//! | [`world`] | tasks, states, scores and the reference interpreter |
//! | [`engine`] | the batch interface, with the CPU and the GPU behind it |
//! | [`latent`] | the VAE, its data sets, and with the feature `latent` its encoder and training |
//! | [`search`] | the search methods and their trait, many searches at once |
//! | [`experiment`] | sweeps, search runs and similarity, with their run folders |
//! | [`report`] | tables, plots and animations |
//! | [`reproduce`] | the thesis's experiments as presets |

pub mod engine;
mod error;
pub mod experiment;
mod files;
pub mod lang;
pub mod latent;
pub mod random;
pub mod report;
pub mod reproduce;
pub mod search;
pub mod text;
pub mod world;

pub use error::{Error, Result};
