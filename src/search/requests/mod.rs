//! The kinds of work that a method can ask for. Each knows how it is batched and counted.

mod episodes;
mod generation;
mod neighbours;
mod programs;
mod request;

pub(super) use episodes::{Episodes, PlayedEpisode};
pub(super) use generation::Generation;
pub use neighbours::Neighbours;
pub use programs::{Programs, Scored};
pub use request::Request;
pub(super) use request::{Batch, MAX_OUTCOMES};
