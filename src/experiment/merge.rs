//! Joining the folders of shards into the folder of the unsplit run.

use super::manifest::Manifest;
use super::{Experiment, Run, RunFolder, SeedRun};
use crate::engine::Device;
use crate::files::difference;
use crate::{Error, Result};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::Path;

/// So many faults, or numbers of shards, are named.
const NAMED: usize = 20;

/// Writes the run whose shards are in `folders` to `out`, and leaves the shards as they are.
///
/// # Errors
/// If a shard is missing, repeated, unfinished or from another run; the message names each. Also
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
    let in_order = check(&folders, &manifests, faults, device)?;

    let first = &manifests[in_order[0].0];
    let mut whole = first.parameters.clone();
    whole.set_shard(None);
    let folder = RunFolder::begun_on(out, &whole, device, &first.device)?;
    match &whole {
        Experiment::Sweep(sweep) => {
            let shards = in_order.iter().map(|&(index, _)| folders[index]).collect_vec();
            sweep.merge(&shards, folder.path())?;
        }
        Experiment::Search(runs) => {
            runs.merge(in_order.iter().flat_map(|(_, runs)| runs).collect(), folder.path())?;
        }
        Experiment::Similarity(_) => unreachable!("it has no shards"),
    }
    Run::of(out, whole, device)
}

/// Each shard's index in `folders` and its searches, unless there are `faults` already or it finds more.
fn check(
    folders: &[&Path],
    manifests: &[Manifest],
    mut faults: Vec<String>,
    device: &Device,
) -> Result<Vec<(usize, Vec<SeedRun>)>> {
    let identity = |Manifest { parameters, .. }: &Manifest| {
        let mut identity = parameters.identity();
        identity["shards"] = parameters.shard()?.count().into();
        identity["shard"].take();
        Some(identity)
    };
    let identities = manifests.iter().map(identity).collect_vec();
    // The run that most folders belong to decides which are foreign.
    let counts = identities.iter().flatten().counts();
    let Some(run) = identities.iter().flatten().rev().max_by_key(|identity| counts[identity])
    else {
        faults.push("no folder was run as a shard".into());
        return Err(refusal(faults));
    };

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
