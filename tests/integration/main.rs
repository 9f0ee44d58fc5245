//! All integration tests, in one binary so that they link once.

mod agreement;
mod cli;
mod conformance;
mod corpus;
mod language;
mod sampling;
mod support;
mod sweep;
mod world;
