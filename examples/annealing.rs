//! A method of your own: simulated annealing, with a run folder that resumes and that `karel-gpu report` reads.
//!
//! `cargo run --release --example annealing -- runs/annealing`

use karel_gpu::Result;
use karel_gpu::engine::Device;
use karel_gpu::experiment::{Experiment, RunFolder, SearchRuns, Setup};
use karel_gpu::lang::Program;
use karel_gpu::search::{Context, Method, Point, Programs, Scored, Search};
use karel_gpu::world::Task;
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// The settings, which the run folder keeps.
#[derive(Clone, Debug, Serialize)]
pub struct Annealing {
    /// The temperature falls from this to 0 in so many `steps`, and then the search restarts.
    pub temperature: f64,
    /// See above.
    pub steps: u32,
}

/// Where one chain stands.
#[derive(Serialize, Deserialize)]
pub struct Chain {
    program: Program,
    score: f64,
    step: u32,
}

impl Method for Annealing {
    const NAME: &'static str = "annealing";
    type State = Chain;
    type Request = Programs;

    fn start(&self, point: Option<Point>, _: &Context) -> Result<Chain> {
        let Point { program, score, .. } = point.expect("by default every climb gets a point");
        Ok(Chain { program, score: score.to_f64(), step: 1 })
    }

    fn ask(&self, chain: &mut Chain, context: &Context) -> Result<Option<Programs>> {
        let rng = &mut context.key(chain.step).rng(0);
        let neighbour = context.sampler.neighbourhood(&chain.program).draw(rng);
        Ok((chain.step <= self.steps).then(|| Programs::new(vec![neighbour])))
    }

    fn tell(&self, chain: &mut Chain, answer: Vec<Scored>, context: &Context) -> Result<()> {
        let temperature = self.temperature * (1.0 - f64::from(chain.step) / f64::from(self.steps));
        let chance: f64 = context.key(chain.step).rng(1).random();
        for Scored { program, score, .. } in answer {
            if score.to_f64() >= chain.score + temperature * chance.ln() {
                (chain.program, chain.score) = (program, score.to_f64());
            }
        }
        chain.step += 1;
        Ok(())
    }
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("runs/annealing".into());
    let mut runs = SearchRuns::new(Setup::new(&[Task::DoorKey, Task::Seeder], 16));
    runs.search = Search::new(Annealing { temperature: 0.02, steps: 10_000 });
    runs.search.budget = 100_000;

    let (experiment, device) = (Experiment::Search(runs), Device::cpu(None)?);
    let folder = RunFolder::open(path.as_ref(), &experiment, &device)?;
    for run in experiment.run(&device, Some(&folder))?.searches {
        println!("{:8} {:2}  {:.4}", run.task, run.seed, run.best().best_reward);
    }
    println!("For tables and curves, run: karel-gpu report {path}");
    Ok(())
}
