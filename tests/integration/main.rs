//! All integration tests, in one binary so that they link once.

mod agreement;
mod binary;
mod cli;
mod conformance;
mod corpus;
mod folders;
mod grammar;
mod language;
mod maps;
mod naive;
mod reports;
mod sampling;
mod scans;
mod search;
mod show;
mod similarity;
mod support;
mod sweep;
mod world;
