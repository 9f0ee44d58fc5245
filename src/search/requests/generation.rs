//! The request of CEM and CEBS: vectors that are drawn around some parents, decoded and scored.

use super::request::{Batch, Request};
use crate::Result;
use crate::random::{StepKey, below};
use crate::search::mapper::{NEIGHBOUR_TRIES, near};
use crate::search::record::Ledger;
use crate::world::Score;
use serde::{Deserialize, Serialize};

/// The answer has each member's vector, with its score if it is valid.
#[derive(Debug, Serialize, Deserialize)]
pub struct Generation {
    /// With none, the members are drawn from the prior.
    pub parents: Vec<Vec<f32>>,
    pub sigma: f32,
    pub key: StepKey,
    pub members: u32,
    /// Whether each member draws its parent and may stay invalid. Otherwise the parents have equal shares,
    /// and an invalid member is drawn again.
    pub draws_parents: bool,
}

impl Request for Generation {
    type Answer = Vec<(Vec<f32>, Option<Score>)>;

    fn size(&self) -> usize {
        self.members as usize
    }

    fn serve<'a>(
        requests: impl Iterator<Item = (&'a mut Self, &'a mut Ledger)>,
        batch: &mut Batch,
    ) -> Result<Vec<(usize, Self::Answer)>> {
        let (due, mapper) = (batch.take(requests), batch.space.mapper());
        let members = due.iter().flat_map(|(generation, ledger)| {
            let indices = 0..ledger.allowed(generation.size());
            indices.map(|index| (&**generation, index, generation.key.rng(index as u32)))
        });
        let vector = |(generation, index, rng): &mut (&Self, usize, _)| {
            let parent = match generation.parents.len() {
                0 => return Ok(mapper.prior(rng)),
                parents if generation.draws_parents => below(rng, parents as u32) as usize,
                parents => *index * parents / generation.size(),
            };
            Ok(near(&generation.parents[parent], generation.sigma, rng))
        };
        // All climbs of a pool have the same settings.
        let may_be_invalid = due.iter().any(|(generation, _)| generation.draws_parents);
        let tries = if may_be_invalid { 1 } else { NEIGHBOUR_TRIES };
        let drawn = mapper.draw(members.collect(), tries, vector)?;
        let scores = mapper.score(batch.engine, &drawn)?;

        let mut scored = drawn.into_iter().zip(scores);
        let answer = |(generation, ledger): (&mut Self, &mut Ledger)| {
            let members = scored.by_ref().take(ledger.allowed(generation.size()));
            let count = |((vector, program), score): ((_, Option<_>), Option<Score>)| {
                match program.zip(score.as_ref()) {
                    Some((program, score)) => ledger.add(&[program], score),
                    None => ledger.count(1),
                }
                (vector, score)
            };
            members.map(count).collect()
        };
        Ok(due.into_iter().map(answer).enumerate().collect())
    }
}
