//! What a method tells the library about itself.

use crate::lang::Mutation;
use crate::world::Task;
use serde::{Deserialize, Serialize};

/// The thesis's two search spaces.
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
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    /// Programs, with mutation of their syntax trees
    #[default]
    Programmatic,
    /// A VAE's vectors, with Gaussian noise
    Latent,
}

/// What a climb is given to start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Opening {
    /// A scored program. The first climbs get the search's `init` programs, best first, and the
    /// later ones get random programs.
    Point,
    /// The same, but the later climbs get none.
    InitPoint,
    /// Nothing is scored for it. The method finds the `init` programs in its context.
    InitPrograms,
    /// Nothing. A search with `init` programs is refused.
    Nothing,
}

/// How the K of a search's climbs is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KRule {
    /// The method has no K.
    None,
    /// Every climb has this one.
    Fixed(u32),
    /// It follows [`scheduled_k`]. Under LLM-GS's rules, such a search also goes round its `init`
    /// programs in place of any random restart.
    Scheduled,
}

/// How a method is to be run on one task. The default suits a method that moves from one program to
/// another in the programmatic space.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    /// The space that it searches, or `None` if it can search both.
    pub space: Option<Space>,
    /// Whether it draws neighbours, so that the space's mutation or sigma has an effect.
    pub draws_neighbours: bool,
    /// What its climbs start from.
    pub opening: Opening,
    /// Their K.
    pub k: KRule,
    /// Whether a seed's next climbs may run beside the current one. That suits short climbs.
    pub runs_ahead: bool,
    /// The mutation that it has by default.
    pub mutation: Mutation,
    /// The sigma that it has by default in a search.
    pub sigma: f32,
    /// The call limit that it has by default, if that is not the grid's own.
    pub max_calls: Option<u32>,
    /// Whether a climb with a smaller K is a prefix of one with a larger K.
    pub(crate) has_prefixes: bool,
    /// Whether it learns a policy, and logs how that does in each round.
    pub(crate) has_rounds: bool,
}

impl Description {
    /// The default on `task`.
    pub fn new(task: Task) -> Self {
        Self {
            space: Some(Space::Programmatic),
            draws_neighbours: true,
            opening: Opening::Point,
            k: KRule::None,
            runs_ahead: false,
            mutation: Mutation::default(),
            sigma: sweep_sigma(task),
            max_calls: None,
            has_prefixes: false,
            has_rounds: false,
        }
    }

    /// Its K, if all climbs have the same.
    pub fn fixed_k(&self) -> Option<u32> {
        if let KRule::Fixed(k) = self.k { Some(k) } else { None }
    }
}

/// The sigma of the thesis's Figure 4.4.
pub(super) fn sweep_sigma(task: Task) -> f32 {
    match task {
        Task::FourCorners | Task::Harvester => 0.5,
        Task::Maze => 0.1,
        _ => 0.25,
    }
}

/// The K of a scheduled climb that starts when `spent` evaluations of `budget` have been made.
pub fn scheduled_k(spent: u64, budget: u64) -> u32 {
    if spent <= 1 {
        return 32;
    }
    // `libm` gives the same bits everywhere, which the system's functions need not.
    let share = libm::log(spent as f64) / libm::log(budget as f64);
    let growth = (1.0 - libm::cos(std::f64::consts::PI * share)) / 2.0;
    (32.0 * libm::pow(64.0, growth)).ceil() as u32
}
