//! Joining the folders of shards, or of runs on other seeds or tasks, into the folder of one run.

use super::manifest::Manifest;
use super::{Experiment, Run, RunFolder, SeedRun};
use crate::engine::Device;
use crate::error::InFile;
use crate::files::{check_same, difference};
use crate::{Error, Result};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::Path;

/// So many faults, or numbers of shards, are named.
const NAMED: usize = 20;

/// Writes the run whose parts are in `folders` to `out`, and leaves the parts as they are. They are its shards, or
/// whole runs that differ only in their seeds or tasks.
///
/// # Errors
/// If a part is missing, repeated, unfinished or from another run; the message names each. Also
/// if a folder cannot be read, or `out` holds something else.
pub fn merge(folders: &[impl AsRef<Path>], out: &Path) -> Result<Run> {
    let folders = folders.iter().map(AsRef::as_ref).collect_vec();
    let (mut faults, mut manifests) = (Vec::new(), Vec::new());
    let is_readable = |path: &&Path| {
        Manifest::read(path)
            .map(|manifest| manifests.push(manifest))
            .map_err(|fault| faults.push(fault.to_string()))
            .is_ok()
    };
    let folders = folders.into_iter().filter(is_readable).collect_vec();
    let device = &Device::cpu(None)?;
    let (whole, in_order) =
        if manifests.iter().any(|manifest| manifest.parameters.shard().is_some()) {
            let in_order = check_shards(&folders, &manifests, faults, device)?;
            let mut whole = manifests[in_order[0].0].parameters.clone();
            whole.set_shard(None);
            (whole, in_order)
        } else {
            check_runs(&folders, &manifests, faults, device)?
        };

    // Growing `out` would drop what it holds beyond the parts, or write over one of them.
    if let Ok(stored) = Manifest::read(out) {
        check_same(&stored.parameters.identity(), &whole.identity()).in_file(out)?;
    }
    let folder = RunFolder::begun_on(out, &whole, device, &manifests[in_order[0].0].device)?;
    match &whole {
        Experiment::Sweep(sweep) => {
            let parts = in_order.iter().map(|&(index, _)| folders[index]).collect_vec();
            sweep.merge(&parts, folder.path())?;
        }
        Experiment::Search(runs) => {
            runs.merge(in_order.iter().flat_map(|(_, runs)| runs).collect(), folder.path())?;
        }
        Experiment::Similarity(_) => unreachable!("it has no parts"),
    }
    Run::of(out, whole, device)
}

/// Each part's index in `folders`, and its searches.
type Parts = Vec<(usize, Vec<SeedRun>)>;

/// The experiment with the tasks and seeds of all `manifests`, unless there are `faults` already or it finds more.
fn check_runs(
    folders: &[&Path],
    manifests: &[Manifest],
    mut faults: Vec<String>,
    device: &Device,
) -> Result<(Experiment, Parts)> {
    let Some(whole) = manifests.iter().map(|manifest| manifest.parameters.clone()).reduce(union)
    else {
        return Err(refusal(faults));
    };
    let (mut parts, mut owners) = (Parts::new(), BTreeMap::new());
    for (index, (folder, Manifest { parameters, .. })) in folders.iter().zip(manifests).enumerate()
    {
        let name = folder.display();
        if let Experiment::Similarity(_) = parameters {
            faults.push(format!("{name} is a run of similarity, which has no parts"));
        } else if let Some(what) =
            difference(&parameters.identity(), &whole.on_units_of(parameters).identity())
        {
            faults.push(format!(
                "{name} is foreign: it differs from {} in {what}",
                folders[0].display()
            ));
        } else {
            let run = Run::of(folder, parameters.clone(), device)?;
            faults.extend(
                (!run.is_complete).then(|| format!("{name} is unfinished: run its command again")),
            );
            let repeated = units(parameters)
                .filter_map(|unit| Some((owners.insert(unit.clone(), index)?, unit)));
            if let Some((earlier, unit)) = repeated.last() {
                faults.push(format!(
                    "{unit} is repeated: in {} and {name}",
                    folders[earlier].display()
                ));
            }
            parts.push((index, run.results.searches));
        }
    }
    if faults.is_empty() {
        faults.extend(
            units(&whole)
                .filter(|unit| !owners.contains_key(unit))
                .map(|unit| format!("no folder has {unit}")),
        );
    }
    if faults.is_empty() { Ok((whole, parts)) } else { Err(refusal(faults)) }
}

/// Names each task of a sweep, or each task and seed of a search.
fn units(experiment: &Experiment) -> impl Iterator<Item = String> {
    let seeds = match experiment {
        Experiment::Search(runs) => {
            runs.seeds.iter().map(|seed| format!("seed {seed} of ")).collect()
        }
        _ => vec![String::new()],
    };
    experiment
        .setup()
        .tasks
        .iter()
        .cartesian_product(seeds)
        .map(|(task, seed)| format!("{seed}{task}"))
}

/// The `first` experiment, with the tasks and seeds of the `other` too.
fn union(mut first: Experiment, other: Experiment) -> Experiment {
    if let (Experiment::Search(runs), Experiment::Search(other)) = (&mut first, &other) {
        runs.seeds = runs.seeds.iter().merge(&other.seeds).dedup().copied().collect();
    }
    let (setup, other) = (first.setup_mut(), other.setup());
    for &task in &other.tasks {
        if setup.tasks.iter().all(|known| known.name() != task.name()) {
            setup.tasks.push(task);
            setup.sizes.insert(task, other.size(task));
            // Only the default limit differs between tasks.
            setup.max_calls.take_if(|&mut limit| limit != other.call_limit(task));
        }
    }
    first
}

/// The shards in order, unless there are `faults` already or it finds more.
fn check_shards(
    folders: &[&Path],
    manifests: &[Manifest],
    mut faults: Vec<String>,
    device: &Device,
) -> Result<Parts> {
    let identity = |Manifest { parameters, .. }: &Manifest| {
        let mut identity = parameters.identity();
        identity["shards"] = parameters.shard()?.count().into();
        identity["shard"].take();
        Some(identity)
    };
    let identities = manifests.iter().map(identity).collect_vec();
    // The run that most folders belong to decides which are foreign.
    let counts = identities.iter().flatten().counts();
    let run = identities
        .iter()
        .flatten()
        .rev()
        .max_by_key(|identity| counts[identity])
        .expect("one is a shard");

    let (mut found, mut count) = (BTreeMap::<u32, (usize, _)>::new(), 0);
    for (index, (folder, identity)) in folders.iter().zip(&identities).enumerate() {
        let name = folder.display();
        let Some((identity, shard)) = identity.as_ref().zip(manifests[index].parameters.shard())
        else {
            faults.push(format!("{name} is foreign: it was not run as a shard"));
            continue;
        };
        if let Some(what) = difference(identity, run) {
            faults.push(format!("{name} is foreign: it differs from the others in {what}"));
        } else if let Some(&(earlier, _)) = found.get(&shard.number()) {
            faults.push(format!(
                "shard {shard} is repeated: in {} and {name}",
                folders[earlier].display()
            ));
        } else {
            count = shard.count();
            let run = Run::of(folder, manifests[index].parameters.clone(), device)?;
            found.insert(shard.number(), (index, run.results.searches));
            if !run.is_complete {
                faults
                    .push(format!("shard {shard} in {name} is unfinished: run its command again"));
            }
        }
    }
    let missing = (1..=count).filter(|number| !found.contains_key(number));
    let missing = missing.map(|number| format!("{number}/{count}")).collect_vec();
    if !missing.is_empty() {
        faults.insert(0, format!("missing shards: {}", shortened(missing).join(", ")));
    }
    if faults.is_empty() {
        return Ok(found.into_values().collect());
    }
    Err(refusal(faults))
}

fn refusal(faults: Vec<String>) -> Error {
    Error::Content(format!("cannot merge:\n  {}", shortened(faults).join("\n  ")))
}

fn shortened(mut items: Vec<String>) -> Vec<String> {
    let more = items.split_off(NAMED.min(items.len())).len();
    items.extend((more > 0).then(|| format!("and {more} more")));
    items
}
