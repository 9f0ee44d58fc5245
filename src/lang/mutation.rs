//! The variants of mutation.

use serde::{Deserialize, Serialize};

/// The two ways in which the thesis's code samples and mutates programs.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "lowercase")]
pub enum Mutation {
    /// Grow subtrees as deep as their place allows (Figures 4.3 to 4.5)
    #[default]
    Deep,
    /// Grow small subtrees, and start from programs of any length (Table 4.1)
    Shallow,
}
