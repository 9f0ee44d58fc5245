//! `karel-gpu profile`.

use super::options::{Hardware, Worlds};
use super::output;
use super::progress::Bar;
use super::space::{SpaceArgs, method_names, refuse_unless};
use super::values::count;
use anyhow::Result;
use karel_gpu::engine::{Device, DeviceChoice, MAX_LANES, Stage};
use karel_gpu::experiment::{MAX_PROFILED_RESTARTS, Measurement, Profiler};
use karel_gpu::report::Report;
use karel_gpu::search::{AnyMethod, Climbing, MAX_BATCH, MAX_K, Space};
use karel_gpu::world::{Problem, Rules, TaskList};
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file, a comma list of them, or `all`
    #[arg(long, default_value = "all")]
    task: TaskList,
    /// `hc`, or in the latent space also `cem`, `cebs` or `hprl`
    #[arg(long, value_parser = method_names(), default_value = "hc", ignore_case = true, hide_possible_values = true)]
    method: String,
    /// The K of the sweep that is timed [default: 250; cem and cebs: 64]
    #[arg(long, value_parser = count::<u32>(MAX_K.into()))]
    k: Option<u32>,
    /// Its climbs for each task; a large GPU needs thousands. HPRL makes K times so many macro steps
    #[arg(long, value_name = "N", default_value_t = 300)]
    #[arg(value_parser = count::<u64>(MAX_PROFILED_RESTARTS))]
    restarts: u64,
    /// The batch sizes to compare
    #[arg(long, value_name = "N,N", default_value = "1e3,3e4,1e6", value_delimiter = ',')]
    #[arg(value_parser = count::<u32>(MAX_BATCH.into()))]
    batch: Vec<u32>,
    /// The episodes that a GPU runs at once, rounded up to a power of two [default: by its speed]
    #[arg(long, value_name = "N", value_parser = count::<usize>(MAX_LANES as u64))]
    lanes: Option<usize>,
    /// Write the tables and a plot to this folder
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    #[command(flatten)]
    space: SpaceArgs,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let problems = args.worlds.options(&args.task)?.sweep_setup(&args.task)?.problems()?;
    args.out.as_deref().map(Report::check_folder).transpose()?;
    let method = AnyMethod::built_in(&args.method, Map::new())?;
    let mut climbing = Climbing::new(args.k.unwrap_or(method.default_sweep_k()), 0);
    (climbing.space, climbing.method) = (args.space.options()?.settings(&method)?, method);
    super::model::note_in(&climbing.space);
    let profiler =
        |problem: &Problem| Profiler::new(problem.clone(), climbing.clone(), args.restarts);
    let mut batches = args.batch.clone();
    batches.sort_unstable();
    batches.dedup();
    if !profiler(&problems[0])?.has_climbs() {
        batches.truncate(1);
    }
    let device = args.hardware.open(&problems, u64::MAX)?;
    refuse_unless(device.is_gpu(), "a GPU is profiled", &[("--lanes", args.lanes.is_some())])?;
    let device = args.lanes.map_or_else(|| device.clone(), |lanes| device.with_lanes(lanes));
    let engines = engines(&device, args.hardware.device, climbing.space.space());

    let (bar, total) = (Bar::new(), problems.len() * engines.len() * batches.len());
    let (mut measurements, rules) = (Vec::new(), args.worlds.rules());
    for problem in &problems {
        bar.set_task(problem.task());
        let mut profiler = profiler(problem)?;
        for (name, device) in &engines {
            for &batch in &batches {
                let start = Instant::now();
                let measurement = profiler.measure(name, device, batch)?;
                bar.update(
                    (measurements.len() + 1) as f64 / total as f64,
                    None,
                    measurement.evaluations,
                    start,
                );
                if json {
                    let printed =
                        bar.suspend(|| output::json_line(&json_line(&measurement, rules)));
                    if args.out.is_some() { output::unless_closed(printed) } else { printed }?;
                }
                measurements.push(measurement);
            }
        }
    }
    drop(bar);

    let mut report = Report::default();
    report.add_profile(measurements);
    if !json {
        output::unless_closed(output::rules(rules))?;
        report
            .tables()
            .iter()
            .try_for_each(|table| output::unless_closed(output::table(table, false)))?;
    }
    args.out.as_ref().map_or(Ok(()), |folder| super::report::write(&report, folder))
}

fn engines(device: &Device, choice: DeviceChoice, space: Space) -> Vec<(&'static str, Device)> {
    let mut engines = Vec::new();
    if choice != DeviceChoice::Gpu {
        engines.push(("cpu", device.without_gpu()));
    }
    if device.is_gpu() {
        let device = device.without_sharing();
        engines.push(("gpu", device.clone()));
        engines.extend(
            (space == Space::Programmatic)
                .then(|| ("gpu-host-mutation", device.with_host_mutation())),
        );
    }
    engines
}

fn json_line(one: &Measurement, rules: Rules) -> Value {
    let stage = |stage: Stage| {
        (format!("{stage:?}").to_lowercase(), one.work.stages[stage as usize].as_secs_f64().into())
    };
    let mut line = json!({
        "task": one.task,
        "engine": one.engine,
        "batch": one.batch,
        "seconds": one.elapsed.as_secs_f64(),
        "host_seconds": one.host_time.as_secs_f64(),
        "stage_seconds": Map::from_iter(Stage::ALL.map(stage)),
        "evaluations": one.evaluations,
        "episodes": one.work.episodes,
        "calls": one.work.calls,
        "evaluations_per_second": one.per_second(one.evaluations),
        "episodes_per_second": one.per_second(one.work.episodes),
        "calls_per_second": one.per_second(one.work.calls),
        "bytes_transferred": one.work.bytes_transferred,
        "finished_on_cpu": one.work.finished_on_cpu,
        "checked_on_cpu": one.work.checked_on_cpu,
        "rerun_on_gpu": one.work.rerun_on_gpu,
        "useful_share": one.work.useful_share(),
        "waits": one.work.waits,
    });
    if let Some(rules) = rules.unless_default() {
        line["rules"] = rules.to_string().into();
    }
    if let Some(work) = one.latent {
        line["decodes"] = work.decodes.into();
        for (name, time) in
            [("decoding", work.decoding), ("scoring", work.scoring), ("policy", work.policy)]
        {
            line[format!("{name}_seconds")] = time.as_secs_f64().into();
        }
    }
    line
}
