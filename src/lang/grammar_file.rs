//! A grammar as users write it and manifests store it, and the checks that it has to pass.

use super::draws::Draws;
use super::grammar::{Counts, Grammar, Limits};
use super::grower::Grower;
use super::{Action, Mutation, Perception};
use crate::random::StepKey;
use crate::text::is_space;
use crate::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

/// The most that a front end reads of a grammar's file.
pub const MAX_GRAMMAR_MIB: usize = 1;

/// The names of the weights in `Grammar::statements` and `Grammar::conditions`.
const STATEMENTS: [&str; 6] = ["WHILE", "REPEAT", "IF", "IFELSE", "sequence", "action"];
const CONDITIONS: [&str; 2] = ["not", "perception"];
const LEAF_WEIGHTS: [f64; 5] = [50.0, 15.0, 15.0, 10.0, 10.0];

type WeightTable = BTreeMap<String, f64>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GrammarFile {
    statements: WeightTable,
    actions: WeightTable,
    conditions: WeightTable,
    perceptions: WeightTable,
    counts: Counts,
    limits: Limits,
}

impl Default for Grammar {
    fn default() -> Self {
        static THESIS: LazyLock<Grammar> = LazyLock::new(|| {
            GrammarFile::default().weigh().expect("the thesis's grammar is valid")
        });
        THESIS.clone()
    }
}

impl std::str::FromStr for Grammar {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::over("", text)
    }
}

impl Grammar {
    /// Reads `text`, and takes what it leaves out from `base`, or else from the thesis.
    pub(crate) fn over(base: &str, text: &str) -> Result<Self> {
        // Keys are all that is text in a grammar, and their case does not matter.
        let plain = |c: char| if c != '\n' && is_space(c) { ' ' } else { c.to_ascii_lowercase() };
        let text: String = text.chars().map(plain).collect();
        let fault = |error: toml::de::Error| Error::Content(error.to_string().trim_end().into());
        // Read as it stands first, so that a fault is shown at its place.
        toml::from_str::<GrammarFile>(&text).map_err(fault)?;
        let mut tables: BTreeMap<String, toml::Table> = toml::from_str(base).map_err(fault)?;
        for (name, entries) in
            toml::from_str::<BTreeMap<String, toml::Table>>(&text).map_err(fault)?
        {
            tables.entry(name).or_default().extend(entries);
        }
        let merged = tables.into_iter().map(|(name, table)| (name, table.into()));
        merged.collect::<toml::Table>().try_into::<GrammarFile>().map_err(fault)?.try_into()
    }
}

impl TryFrom<GrammarFile> for Grammar {
    type Error = Error;

    fn try_from(file: GrammarFile) -> Result<Self> {
        let grammar = file.weigh().map_err(Error::Content)?;
        check_yield(&grammar).map_err(Error::Content)?;
        Ok(grammar)
    }
}

impl<'de> Deserialize<'de> for Grammar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        GrammarFile::deserialize(deserializer)?.try_into().map_err(serde::de::Error::custom)
    }
}

/// The TOML that `parse` reads back.
impl std::fmt::Display for Grammar {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&toml::to_string(self).map_err(|_| std::fmt::Error)?)
    }
}

impl Serialize for Grammar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        GrammarFile::from(self).serialize(serializer)
    }
}

impl From<&Grammar> for GrammarFile {
    fn from(grammar: &Grammar) -> Self {
        let table = |names: &[&str], weights: &[u32]| {
            names.iter().zip(weights).map(|(&name, &weight)| (name.into(), weight.into())).collect()
        };
        Self {
            statements: table(&STATEMENTS, &grammar.statements),
            actions: table(&Action::ALL.map(Action::name), &grammar.actions),
            conditions: table(&CONDITIONS, &grammar.conditions),
            perceptions: table(&Perception::ALL.map(Perception::name), &grammar.perceptions),
            counts: grammar.counts,
            limits: grammar.limits,
        }
    }
}

impl GrammarFile {
    fn weigh(&self) -> Result<Grammar, String> {
        let Self { counts, limits, .. } = *self;
        for (name, value, allowed) in [
            ("limits.tokens", limits.tokens, 5..=1000),
            ("limits.nesting", limits.nesting, 0..=16),
            ("limits.block", limits.block, 1..=100),
            ("counts.max", counts.max, 0..=1_000_000),
            ("counts.min", counts.min, 0..=counts.max),
        ] {
            if !allowed.contains(&value) {
                let (least, most) = allowed.into_inner();
                return Err(format!("{name} must be from {least} to {most}, not {value}"));
            }
        }
        let statement_weights = [15.0, 3.0, 8.0, 4.0, 50.0, 20.0];
        let (actions, perceptions) =
            (Action::ALL.map(Action::name), Perception::ALL.map(Perception::name));
        let statements = weights("statements", &self.statements, STATEMENTS, statement_weights)?;
        let actions = weights("actions", &self.actions, actions, LEAF_WEIGHTS)?;
        let conditions = weights("conditions", &self.conditions, CONDITIONS, [10.0, 90.0])?;
        let perceptions = weights("perceptions", &self.perceptions, perceptions, LEAF_WEIGHTS)?;
        if statements[5] == 0 {
            return Err("no program can be made: statements.action has weight 0".into());
        }
        let draws = Arc::new(Draws::new((statements, actions, conditions, perceptions)));
        Ok(Grammar { statements, actions, conditions, perceptions, counts, limits, draws })
    }
}

/// A table's weights in the order of `names`, as whole numbers in lowest terms.
fn weights<const N: usize>(
    title: &str,
    table: &WeightTable,
    names: [&str; N],
    defaults: [f64; N],
) -> Result<[u32; N], String> {
    let mut given = [None; N];
    for (name, &weight) in table {
        let Some(index) = names.iter().position(|known| known.eq_ignore_ascii_case(name)) else {
            return Err(format!("[{title}] has no {name:?}; it has {}", names.join(", ")));
        };
        if weight != 0.0 && !(1e-6..=1e9).contains(&weight) {
            let name = names[index];
            return Err(format!("{title}.{name} must be 0 or from 1e-6 to 1e9, not {weight}"));
        }
        if given[index].replace(weight).is_some() {
            return Err(format!("{title}.{name} is given twice"));
        }
    }
    if table.len() < N && table.values().any(|&weight| 0.0 < weight && weight < 1.0) {
        return Err(format!(
            "[{title}] mixes probabilities with default weights, which add up to 100: \
             give all of {}, or scale yours",
            names.join(", ")
        ));
    }
    let weights: [f64; N] = std::array::from_fn(|index| given[index].unwrap_or(defaults[index]));
    let largest = weights.into_iter().fold(0.0, f64::max);
    if largest == 0.0 {
        return Err(format!("no program can be made: every weight in [{title}] is 0"));
    }
    // Eight digits keep decimal weights exact and their sum within 32 bits.
    let scale = 10f64.powi(7 - largest.log10().floor() as i32);
    let whole = weights.map(|w| ((w * scale).round() as u32).clamp(u32::from(w > 0.0), 99_999_999));
    let divisor = whole.into_iter().fold(0, num_integer::gcd);
    Ok(whole.map(|weight| weight / divisor))
}

/// Refuses a grammar whose draws fit so seldom that redrawing would seem to hang. Any parent can
/// be mutated at its root, so it is enough to try each way of growing a root.
fn check_yield(grammar: &Grammar) -> Result<(), String> {
    const DRAWS: usize = 10_000;
    const WANTED: usize = 10;
    let rng = &mut StepKey { seed: 0, stream: 0, climb: 0, step: 0 }.rng(0);
    for way in [(Mutation::Deep, 0), (Mutation::Deep, 1), (Mutation::Shallow, 0)] {
        let fits = |_: &usize| grammar.grow_root(rng, way, true, &mut Grower::default());
        if (0..DRAWS).filter(fits).take(WANTED).count() < WANTED {
            return Err(format!(
                "almost no program can be made: under 1 draw in {} fits the limits. \
                 Raise them, or the weight of statements.action",
                DRAWS / WANTED
            ));
        }
    }
    Ok(())
}
