//! The groups of options that several commands have.

use super::values::{choice, count, number};
use super::{input, output, usage_error};
use anyhow::Result;
use itertools::Itertools;
use karel_gpu::engine::{Device, DeviceChoice, MAX_THREADS, missing_gpu_advice};
use karel_gpu::experiment::{Setup, Shard, WorldOptions};
use karel_gpu::world::{MAX_CALLS, MAX_STATES, Problem, Rules, Size, Task, TaskList};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "World")]
pub struct World {
    /// Whose version of the benchmark to follow [default: thesis]
    #[arg(long, value_parser = choice::<Rules>(), ignore_case = true)]
    rules: Option<Rules>,
    /// Rows and columns of the grid, walls included; eval takes a comma list [default: the task's own]
    #[arg(long, value_name = "HxW", value_delimiter = ',')]
    size: Vec<Size>,
    /// Take the initial states from a file of text grids
    #[arg(long, value_name = "FILE", conflicts_with = "size")]
    maps: Option<PathBuf>,
    /// End an episode at an invalid action
    #[arg(long)]
    crashable: bool,
    /// End an episode after this many actions and perceptions [default: 10000, or 100 a cell above
    /// 22x22 cells; similarity: 100]
    #[arg(long, value_name = "N", value_parser = count::<u32>(MAX_CALLS.into()))]
    max_calls: Option<u32>,
}

impl World {
    /// Reads the maps, if there are any, and checks that they suit the `tasks`.
    pub fn options(&self, tasks: &TaskList) -> Result<WorldOptions> {
        let (size, mut options) = (self.one_size()?, self.without_size(tasks)?);
        options.size = size;
        Ok(options)
    }

    fn one_size(&self) -> Result<Option<Size>> {
        self.size
            .iter()
            .copied()
            .at_most_one()
            .map_err(|_| usage_error("only eval takes several sizes"))
    }

    fn without_size(&self, tasks: &TaskList) -> Result<WorldOptions> {
        let mut options = WorldOptions::default();
        options.rules = self.rules.unwrap_or_default();
        (options.crashable, options.max_calls) = (self.crashable, self.max_calls);
        // Only here is the file's name known, for a map that does not suit a task.
        if let Some(path) = &self.maps {
            options.maps = Some(input::maps(path)?);
            anyhow::Context::with_context(options.setup(tasks, None)?.problems(), || {
                input::name_of(path)
            })?;
        }
        Ok(options)
    }
}

/// A world with a window of states.
#[derive(clap::Args)]
#[command(next_help_heading = "World")]
pub struct Worlds {
    /// Initial states for each program [default: 16; 32 in sweep, similarity and profile, and under
    /// LLM-GS's rules; all of a task's own maps]
    #[arg(long, value_name = "N", conflicts_with = "maps")]
    #[arg(value_parser = count::<u32>(MAX_STATES.into()))]
    states: Option<u32>,
    /// The number of the first of them
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "maps")]
    #[arg(value_parser = number::<u32>(0..=u32::MAX.into()))]
    first_state: u32,
    #[command(flatten)]
    world: World,
}

impl Worlds {
    pub fn rules(&self) -> Rules {
        self.world.rules.unwrap_or_default()
    }

    pub fn has_sizes(&self) -> bool {
        self.world.size.len() > 1
    }

    /// The options that choose a window of states, and whether each was given.
    pub fn window(&self) -> [(&'static str, bool); 2] {
        [("--states", self.states.is_some()), ("--first-state", self.first_state != 0)]
    }

    /// A set-up for each task and size. What the options leave out is as in `run`. A size that a task cannot have is
    /// passed over with a note, unless that leaves nothing.
    pub fn setups(&self, tasks: &TaskList, run: Option<&Setup>) -> Result<Vec<Setup>> {
        let mut options = self.world.without_size(tasks)?;
        options.rules = self.world.rules.or(run.map(|run| run.rules)).unwrap_or_default();
        (options.states, options.first_state) = (self.states, self.first_state);
        let sizes =
            self.world.size.iter().copied().unique().map(Some).pad_using(1, |_| None).collect_vec();
        let (mut setups, mut misfits) = (Vec::new(), Vec::new());
        for (task, size) in tasks.under(options.rules).into_iter().cartesian_product(sizes) {
            if let Some(Err(misfit)) = size.map(|size| task.check_size(size)) {
                misfits.push(misfit);
                continue;
            }
            options.size = size;
            let own = run.iter().fold(options.clone(), |options, run| options.or_as_in(run, task));
            let mut setup = own.setup(tasks, None)?;
            setup.tasks = vec![task];
            setups.push(setup);
        }
        if setups.is_empty() {
            return Err(misfits.remove(0).into());
        }
        misfits.iter().for_each(|misfit| output::note(format_args!("passed over: {misfit}")));
        Ok(setups)
    }

    /// The same for one `task` at one size.
    pub fn setup(&self, task: Task, run: Option<&Setup>) -> Result<Setup> {
        self.world.one_size()?;
        Ok(self.setups(&task.into(), run)?.remove(0))
    }

    /// See [`World::options`].
    pub fn options(&self, tasks: &TaskList) -> Result<WorldOptions> {
        let mut options = self.world.options(tasks)?;
        (options.states, options.first_state) = (self.states, self.first_state);
        Ok(options)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Folder {
    /// Keep the results in this run folder, or complete it, or grow it
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Do just part I of N, counted from 1; `merge` joins the parts' folders
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Hardware")]
pub struct Hardware {
    /// Where the work is done; only near ties in a VAE can come out differently
    #[arg(long, value_parser = choice::<DeviceChoice>(), default_value = "auto", ignore_case = true)]
    pub device: DeviceChoice,
    /// Take this one of the GPUs that `devices` lists, counted from 0
    #[arg(long, value_name = "N", value_parser = number::<usize>(0..=1023))]
    pub gpu: Option<usize>,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = count::<usize>(MAX_THREADS as u64))]
    pub threads: Option<usize>,
}

impl Hardware {
    /// Opens the device for about `evaluations` on each of `problems`, and says which it is.
    pub fn open(&self, problems: &[Problem], evaluations: u64) -> Result<Device> {
        let states: usize = problems.iter().map(|problem| problem.states().len()).sum();
        self.open_for(evaluations.saturating_mul(states as u64))
    }

    /// The same for a job that takes as long as so many `episodes`.
    pub fn open_for(&self, episodes: u64) -> Result<Device> {
        let device = match (self.gpu, self.device) {
            (Some(_), DeviceChoice::Cpu) => {
                return Err(usage_error("--gpu has no effect with --device cpu"));
            }
            (Some(index), _) => Device::nth_gpu(index, self.threads)?,
            (None, choice) => {
                Device::open(choice, self.threads, episodes).inspect_err(|_| advise())?
            }
        };
        device.on_notice(|notice| output::note(notice));
        output::note(format_args!("device: {device}"));
        Ok(device)
    }
}

/// Says why a GPU that this job was given cannot be used, if that is so.
pub fn advise() {
    missing_gpu_advice().into_iter().for_each(output::note);
}
