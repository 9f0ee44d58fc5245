//! The Karel language: programs, their text, and the search space that mutation spans.
//!
//! ```
//! use karel_gpu::lang::{Mutation, Program, Sampler};
//! use karel_gpu::random::StepKey;
//!
//! let parent: Program = "DEF run m(WHILE c(frontIsClear c) w(move w) m)".parse()?;
//! assert_eq!(parent.to_string(), "DEF run m( WHILE c( frontIsClear c) w( move w) m)");
//!
//! let sampler = Sampler::new(Mutation::Deep);
//! let mut rng = StepKey { seed: 1, stream: 0, climb: 0, step: 1 }.rng(0);
//! let neighbour = sampler.neighbourhood(&parent).draw(&mut rng);
//! assert!(neighbour.token_count() <= 45);
//! # Ok::<(), karel_gpu::Error>(())
//! ```

pub(crate) mod batch_grower;
pub(crate) mod compiler;
mod composition;
mod draft;
mod draws;
mod editor;
pub(crate) mod grafts;
mod grammar;
mod grammar_file;
pub(crate) mod grower;
pub(crate) mod instruction;
mod lexer;
pub(crate) mod listing;
mod mutation;
pub(crate) mod neighbourhood;
pub(crate) mod node;
pub(crate) mod outline;
mod parser;
mod printer;
mod program;
mod python_form;
mod reader;
pub(crate) mod reductions;
mod sampler;
mod spool;
mod syntax;
mod syntax_error;
mod token_ids;
pub(crate) mod vocabulary;

pub use composition::{Composition, MAX_COMPOSED};
pub use editor::Editor;
pub use grammar::Grammar;
pub use grammar_file::MAX_GRAMMAR_MIB;
pub use mutation::Mutation;
pub use neighbourhood::Neighbourhood;
pub use program::{MAX_NESTING, MAX_TOKENS, Program};
pub use reader::{
    Origin, ProgramFormat, parse_programs, read_compositions, read_policies, read_programs,
};
pub use sampler::Sampler;
pub use spool::Spool;
pub use syntax::{Action, Condition, Perception, Statement};
pub use syntax_error::SyntaxError;
pub use token_ids::TokenIds;
