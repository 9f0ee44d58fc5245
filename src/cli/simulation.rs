//! The options of every command that simulates.

use super::output;
use karel_gpu::Result;
use karel_gpu::engine::{Device, DeviceChoice, MAX_THREADS};
use karel_gpu::world::{DEFAULT_MAX_CALLS, Problem, Size, Task};

/// The value of `--task`.
#[derive(Clone)]
pub struct Tasks(pub Vec<Task>);

impl std::str::FromStr for Tasks {
    type Err = karel_gpu::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut tasks = Vec::new();
        for name in text.split(',') {
            let is_all = name.trim().eq_ignore_ascii_case("all");
            let named = if is_all { Task::BENCHMARK.to_vec() } else { vec![name.parse()?] };
            for task in named {
                if !tasks.contains(&task) {
                    tasks.push(task);
                }
            }
        }
        Ok(Self(tasks))
    }
}

/// A parser for a whole number from 1 to `most`.
pub fn count<T: TryFrom<u64>>(most: u64) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| (1..=most).contains(number));
        number
            .and_then(|number| T::try_from(number).ok())
            .ok_or_else(|| format!("expected a whole number from 1 to {most}"))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Simulation")]
pub struct Simulation {
    /// Rows and columns of the grid, walls included [default: the task's own]
    #[arg(long, value_name = "HxW")]
    size: Option<Size>,
    /// End an episode at an invalid action
    #[arg(long)]
    crashable: bool,
    /// End an episode after this many actions and perceptions
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_CALLS)]
    #[arg(value_parser = count::<u32>(karel_gpu::world::MAX_CALLS.into()))]
    max_calls: u32,
    /// Where programs run; the results are the same
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    device: DeviceChoice,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = count::<usize>(MAX_THREADS as u64))]
    threads: Option<usize>,
}

impl Simulation {
    /// Builds all the problems, so that a bad setting is refused before any work is done.
    pub fn problems(&self, tasks: &Tasks, states: u32) -> Result<Vec<Problem>> {
        let build = |&task: &Task| {
            Problem::builder(task)
                .size(self.size.unwrap_or(task.default_size()))
                .states(states)
                .crashable(self.crashable)
                .max_calls(self.max_calls)
                .build()
        };
        tasks.0.iter().map(build).collect()
    }

    /// Opens the device for about `evaluations` on each of `problems`, and says which it is.
    pub fn device(&self, problems: &[Problem], evaluations: u64) -> Result<Device> {
        let states: usize = problems.iter().map(|problem| problem.states().len()).sum();
        let episodes = evaluations.saturating_mul(states as u64);
        let device = Device::open(self.device, self.threads, episodes)?;
        output::note(format_args!("device: {device}"));
        Ok(device)
    }
}

/// The JSON fields that say which problem a result belongs to.
#[derive(serde::Serialize)]
pub struct ProblemFields {
    task: &'static str,
    height: usize,
    width: usize,
    states: usize,
    crashable: bool,
    max_calls: u32,
}

impl From<&Problem> for ProblemFields {
    fn from(problem: &Problem) -> Self {
        Self {
            task: problem.task().name(),
            height: problem.size().height,
            width: problem.size().width,
            states: problem.states().len(),
            crashable: problem.crashable(),
            max_calls: problem.max_calls(),
        }
    }
}
