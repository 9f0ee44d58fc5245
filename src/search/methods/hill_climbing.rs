//! The thesis's hill climbing, and LLM-GS's form of it whose K grows.

use crate::Result;
use crate::error::{check_count, refuse_unless};
use crate::search::description::{Description, KRule};
use crate::search::method::{Answer, Context, Method};
use crate::search::requests::Neighbours;
use crate::search::space::Point;
use crate::world::Task;
use serde::{Deserialize, Serialize};

/// The most neighbours that a step may look at.
pub const MAX_K: u32 = 1_000_000_000;

/// Which of several better neighbours to move to.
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
pub enum Accept {
    /// The first neighbour that is better, as in the thesis's code
    #[default]
    First,
    /// The best of all K neighbours, as in the thesis's Algorithm 1
    Best,
}

/// Hill climbing with restarts and a fixed K. The default is the thesis's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HillClimbing {
    /// A climb ends when so many neighbours in a row are no better.
    pub k: u32,
    /// Which better neighbour a climb moves to.
    pub accept: Accept,
}

impl Default for HillClimbing {
    fn default() -> Self {
        Self { k: 250, accept: Accept::First }
    }
}

/// Hill climbing whose K grows from 32 to 2,048 as the budget is spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduledHillClimbing {
    /// Which better neighbour a climb moves to.
    pub accept: Accept,
}

#[derive(Serialize, Deserialize)]
pub struct Climber {
    step: u32,
    /// The program whose neighbours are being scored, and how many of them have been.
    parent: Option<Point>,
    scanned: u32,
    /// The best of those, if it beats the parent.
    better: Option<Point>,
}

impl Climber {
    fn new(point: Option<Point>) -> Self {
        Self { step: 1, parent: point, scanned: 0, better: None }
    }

    fn ask(&mut self, accept: Accept, context: &Context) -> Option<Neighbours> {
        // Only a step that goes on past a better neighbour needs its parent again.
        let parent = if accept == Accept::First { self.parent.take() } else { self.parent.clone() };
        let request = Neighbours::new(parent?, context.key(self.step), self.scanned..context.k);
        Some(match &self.better {
            Some(better) => request.above(better.score.clone()),
            None => request,
        })
    }

    fn tell(&mut self, found: Option<(u32, Point)>, accept: Accept, k: u32) {
        self.scanned = k;
        if let Some((index, point)) = found {
            (self.scanned, self.better) = (index + 1, Some(point));
        }
        if accept == Accept::First || self.scanned == k {
            (self.parent, self.scanned, self.step) = (self.better.take(), 0, self.step + 1);
        }
    }
}

fn describe(task: Task, k: KRule, accept: Accept) -> Description {
    let has_prefixes = accept == Accept::First;
    // A climb that cannot be cut to a smaller K has to know its K in advance.
    let runs_ahead = has_prefixes || k != KRule::Scheduled;
    Description { space: None, k, runs_ahead, has_prefixes, ..Description::new(task) }
}

impl Method for HillClimbing {
    const NAME: &'static str = "hc";
    type State = Climber;
    type Request = Neighbours;

    fn start(&self, point: Option<Point>, _: &Context) -> Result<Climber> {
        Ok(Climber::new(point))
    }

    fn ask(&self, climber: &mut Climber, context: &Context) -> Result<Option<Neighbours>> {
        Ok(climber.ask(self.accept, context))
    }

    fn tell(&self, climber: &mut Climber, found: Answer<Self>, context: &Context) -> Result<()> {
        climber.tell(found, self.accept, context.k);
        Ok(())
    }

    fn describe(&self, task: Task) -> Description {
        describe(task, KRule::Fixed(self.k), self.accept)
    }

    fn check(&self, _: Task) -> Result<()> {
        check_count("K", self.k.into(), MAX_K.into())
    }

    fn for_sweep(&self, k: Option<u32>) -> Result<Self> {
        refuse_unless(false, "it is the sweep's own", &[("k", self.k != Self::default().k)])?;
        Ok(Self { k: k.unwrap_or(self.k), ..*self })
    }
}

impl Method for ScheduledHillClimbing {
    const NAME: &'static str = "scheduled-hc";
    type State = Climber;
    type Request = Neighbours;

    fn start(&self, point: Option<Point>, _: &Context) -> Result<Climber> {
        Ok(Climber::new(point))
    }

    fn ask(&self, climber: &mut Climber, context: &Context) -> Result<Option<Neighbours>> {
        Ok(climber.ask(self.accept, context))
    }

    fn tell(&self, climber: &mut Climber, found: Answer<Self>, context: &Context) -> Result<()> {
        climber.tell(found, self.accept, context.k);
        Ok(())
    }

    fn describe(&self, task: Task) -> Description {
        describe(task, KRule::Scheduled, self.accept)
    }
}
