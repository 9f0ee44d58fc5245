//! The JSON lines of `eval`. Most of their text is the same few numbers and words, which serde writes just once.

use anyhow::Result;
use karel_gpu::engine::Evaluation;
use karel_gpu::lang::Composition;
use karel_gpu::report::ProblemRecord;
use karel_gpu::world::{Ending, Problem};
use std::io::Write;

pub struct JsonLines {
    /// The object of the problem's fields, without its closing brace.
    start: String,
    returns: Texts<(i32, u32)>,
    endings: Texts<Ending>,
}

/// The JSON of recent values.
struct Texts<T>(Vec<Option<(T, String)>>);

impl<T: Copy + PartialEq> Texts<T> {
    const SLOTS: usize = 256;

    fn get(&mut self, key: T, hash: usize, value: impl serde::Serialize) -> Result<&[u8]> {
        let slot = &mut self.0[hash % Self::SLOTS];
        if slot.as_ref().is_none_or(|(known, _)| *known != key) {
            *slot = Some((key, serde_json::to_string(&value)?));
        }
        Ok(slot.as_ref().map_or(&[], |(_, text)| text.as_bytes()))
    }
}

impl JsonLines {
    pub fn new(problem: &Problem) -> Result<Self> {
        let mut start = serde_json::to_string(&ProblemRecord::from(problem))?;
        start.pop();
        Ok(Self {
            start,
            returns: Texts(vec![None; Texts::<Ending>::SLOTS]),
            endings: Texts(vec![None; Texts::<Ending>::SLOTS]),
        })
    }

    pub fn write(
        &mut self,
        out: &mut Vec<u8>,
        (policy, seed): (&Composition, Option<u64>),
        mean: f64,
        worst_states: impl Iterator<Item = u32>,
        result: &Evaluation,
    ) -> Result<()> {
        out.extend(self.start.as_bytes());
        seed.into_iter().try_for_each(|seed| write!(out, r#","seed":{seed}"#))?;
        // A program's text has nothing that JSON escapes.
        for (index, program) in policy.iter().enumerate() {
            out.extend(if index == 0 { &br#","program":""#[..] } else { br"\n" });
            write!(out, "{program}")?;
        }
        out.extend(br#"","mean_return":"#);
        serde_json::to_writer(&mut *out, &mean)?;
        out.extend(br#","worst_states":"#);
        serde::Serializer::collect_seq(&mut serde_json::Serializer::new(&mut *out), worst_states)?;
        write_list(out, br#","returns":["#, &result.outcomes, |out, outcome| {
            let hash = outcome.points.wrapping_add_unsigned(37 * outcome.denominator) as usize;
            self.returns
                .get((outcome.points, outcome.denominator), hash, outcome.to_f64())
                .map(|text| out.extend(text))
        })?;
        write_list(out, br#","actions":["#, &result.outcomes, |out, outcome| {
            Ok(serde_json::to_writer(out, &outcome.actions)?)
        })?;
        write_list(out, br#","endings":["#, &result.endings, |out, &ending| {
            self.endings.get(ending, ending as usize, ending).map(|text| out.extend(text))
        })?;
        out.extend(b"}\n");
        Ok(())
    }
}

/// For at least one item.
fn write_list<T>(
    out: &mut Vec<u8>,
    opening: &[u8],
    items: &[T],
    mut write: impl FnMut(&mut Vec<u8>, &T) -> Result<()>,
) -> Result<()> {
    out.extend(opening);
    for item in items {
        write(out, item)?;
        out.push(b',');
    }
    out.pop();
    out.push(b']');
    Ok(())
}
