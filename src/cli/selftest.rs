//! `karel-gpu selftest`.

use super::output;
use super::values::{count, number};
use anyhow::{Result, ensure};
use karel_gpu::engine::{Device, DeviceChoice, MAX_THREADS, adapters, missing_gpu_advice};
use karel_gpu::experiment::{Check, MAIN_JOB_RESTARTS, SelfTest, Timing};
use karel_gpu::world::{Rules, TaskList};
use serde_json::{Value, json};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// A task's name or file, a comma list of them, or `all`
    #[arg(long, default_value = "all")]
    task: TaskList,
    /// Time so many climbs for each task [default: the main job's 10000, or what fits in 20 s]
    #[arg(long, value_name = "N", value_parser = count::<u64>(MAIN_JOB_RESTARTS))]
    restarts: Option<u64>,
    /// Test just this one of the GPUs that `devices` lists [default: all, or else a software adapter]
    #[arg(long, value_name = "N", value_parser = number::<usize>(0..=1023))]
    gpu: Option<usize>,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = count::<usize>(MAX_THREADS as u64))]
    threads: Option<usize>,
}

/// Prints each finding as it is made, so that a run that hangs still shows how far it came.
struct Summary {
    json: bool,
    failures: usize,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (cpu, adapters) = (Device::cpu(args.threads)?, adapters());
    let hardware: Vec<_> = (0..adapters.len()).filter(|&index| adapters[index].hardware).collect();
    let gpus = match args.gpu {
        // Opening it gives the error that all commands have for a wrong number.
        Some(index) if index >= adapters.len() => {
            return Ok(Device::nth_gpu(index, None).map(drop)?);
        }
        Some(index) => vec![index],
        None if hardware.is_empty() => (0..adapters.len().min(1)).collect(),
        None => hardware.clone(),
    };
    let mut summary = Summary { json, failures: 0 };
    summary.system()?;

    let mut test = SelfTest::new(&args.task.under(Rules::default()), &cpu)?;
    summary.device(&cpu.to_string(), json!({ "device": "cpu", "threads": cpu.threads() }))?;
    summary.examine(&mut test, &cpu, "cpu", args.restarts)?;
    for index in gpus {
        let (adapter, label, start) = (&adapters[index], format!("gpu {index}"), Instant::now());
        let device = Device::nth_gpu(index, args.threads);
        let (seconds, lanes) =
            (start.elapsed().as_secs_f64(), device.as_ref().map_or(0, Device::lanes));
        summary.device(
            &format!("GPU {index}: {adapter}, driver {}; {lanes} lanes, opened in {seconds:.2} s", adapter.driver),
            json!({ "device": label, "adapter": adapter, "lanes": lanes, "seconds_to_open": seconds }),
        )?;
        match device {
            Ok(device) => summary.examine(&mut test, &device, &label, args.restarts)?,
            Err(error) => summary.failure(&label, "start", &error.to_string())?,
        }
    }
    if args.gpu.is_none() && !hardware.is_empty() {
        let auto = Device::open(DeviceChoice::Auto, args.threads, u64::MAX)?;
        auto.on_notice(|notice| output::note(notice));
        summary.device(
            &format!("auto: {auto}"),
            json!({ "device": "auto", "name": auto.to_string() }),
        )?;
        summary.timing("auto", test.time(&auto, args.restarts))?;
    }

    let failures = summary.failures;
    let verdict = if failures == 0 { "\nAll checks passed." } else { "\nSome checks FAILED." };
    summary.print("result", verdict, json!({ "passed": failures == 0 }))?;
    ensure!(failures == 0, "{failures} of the checks failed; please send us this summary");
    Ok(())
}

impl Summary {
    fn print(&self, kind: &str, text: &str, mut fields: Value) -> Result<()> {
        fields["kind"] = kind.into();
        if self.json { output::json_line(&fields) } else { output::line(text) }
    }

    fn system(&self) -> Result<()> {
        let (version, has_latent) = (env!("CARGO_PKG_VERSION"), cfg!(feature = "latent"));
        let (os, arch, advice) =
            (std::env::consts::OS, std::env::consts::ARCH, missing_gpu_advice());
        let feature = if has_latent { "with" } else { "without" };
        let text = format!("karel-gpu {version}, {feature} the feature `latent`, on {os} {arch}");
        self.print(
            "system",
            &advice.map_or(text.clone(), |advice| format!("{text}\n{advice}")),
            json!({ "version": version, "latent": has_latent, "os": os, "arch": arch, "advice": advice }),
        )
    }

    fn device(&self, text: &str, fields: Value) -> Result<()> {
        self.print("device", &format!("\n{text}"), fields)
    }

    fn examine(
        &mut self,
        test: &mut SelfTest,
        device: &Device,
        label: &str,
        restarts: Option<u64>,
    ) -> Result<()> {
        for Check { check, cases, failure, .. } in test.checks(device) {
            match failure {
                Some(failure) => self.failure(label, check, &failure)?,
                None => self.print(
                    "check",
                    &format!("  {check:18} ok, {cases} cases"),
                    json!({ "device": label, "check": check, "passed": true, "cases": cases }),
                )?,
            }
        }
        self.timing(label, test.time(device, restarts))
    }

    fn failure(&mut self, label: &str, check: &str, failure: &str) -> Result<()> {
        self.failures += 1;
        let fields =
            json!({ "device": label, "check": check, "passed": false, "failure": failure });
        self.print("check", &format!("  {check:18} FAILED: {failure}"), fields)
    }

    fn timing(&mut self, label: &str, timing: karel_gpu::Result<Timing>) -> Result<()> {
        const NAME: &str = "sweep --k 1000";
        let Timing { restarts, elapsed, evaluations, work, .. } = match timing {
            Ok(timing) => timing,
            Err(error) => return self.failure(label, NAME, &error.to_string()),
        };
        let (seconds, useful_share) = (elapsed.as_secs_f64(), work.useful_share());
        let rate = indicatif::HumanCount((evaluations as f64 / seconds) as u64);
        let lanes = useful_share.map_or(String::new(), |share| {
            format!(", {:.0}% of lane-steps useful, {} waits", 100.0 * share, work.waits)
        });
        self.print(
            "timing",
            &format!("  {NAME:18} {restarts} of {MAIN_JOB_RESTARTS} restarts in {seconds:.2} s, {rate} evaluations/s{lanes}"),
            json!({
                "device": label,
                "restarts": restarts,
                "seconds": seconds,
                "evaluations": evaluations,
                "calls": work.calls,
                "useful_share": useful_share,
                "waits": work.waits,
            }),
        )
    }
}
