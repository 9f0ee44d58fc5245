//! What a search and the meta-policy pass between them.

pub const MACRO_STEPS: usize = 5;

/// How much PPO makes of a round of episodes.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub epochs: usize,
    pub minibatches: usize,
    pub learning_rate: f64,
    pub entropy_weight: f64,
}

pub struct Episode {
    /// A vector for each macro step, end to end.
    pub actions: Vec<f32>,
    /// One for each step that was taken.
    pub rewards: Vec<f32>,
}
