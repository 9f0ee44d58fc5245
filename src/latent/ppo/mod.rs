//! HPRL's meta-policy, which chooses a latent vector at each of five steps, and PPO to train it.

#[cfg_attr(not(feature = "latent"), path = "no_agent.rs")]
mod agent;
#[cfg(feature = "latent")]
mod losses;
#[cfg(feature = "latent")]
mod policy;
mod round;

pub use agent::Agent;
pub use round::{Episode, MACRO_STEPS, Schedule};
