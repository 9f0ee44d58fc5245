//! Random search.

use crate::Result;
use crate::search::description::Description;
use crate::search::method::{Answer, Context, Method};
use crate::search::requests::Neighbours;
use crate::search::space::Point;
use crate::world::Task;
use serde::{Deserialize, Serialize};

/// Sampling alone: each climb ends at its initial program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RandomSearch {}

impl Method for RandomSearch {
    const NAME: &'static str = "random";
    type State = ();
    type Request = Neighbours;

    fn start(&self, _: Option<Point>, _: &Context) -> Result<()> {
        Ok(())
    }

    fn ask(&self, (): &mut (), _: &Context) -> Result<Option<Neighbours>> {
        Ok(None)
    }

    fn tell(&self, (): &mut (), _: Answer<Self>, _: &Context) -> Result<()> {
        Ok(())
    }

    fn describe(&self, task: Task) -> Description {
        Description {
            space: None,
            draws_neighbours: false,
            runs_ahead: true,
            ..Description::new(task)
        }
    }
}
