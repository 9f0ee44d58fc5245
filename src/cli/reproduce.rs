//! `karel-gpu reproduce`.

use super::model::ModelFile;
use super::options::Hardware;
use super::space::refuse_unless;
use super::vae::neural::train_on_rules;
use super::values::choice;
use super::{output, runner, usage_error};
use anyhow::Result;
use karel_gpu::experiment::{Experiment, Results, Run};
use karel_gpu::latent::ModelRef;
use karel_gpu::report::{Report, Table};
use karel_gpu::reproduce::{
    Preset, Scale, llm_gs_comparison, llm_gs_searches, rule_comparison, rule_searches,
};
use karel_gpu::search::{Latent, Space};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// What to reproduce [default: all of the thesis]
    #[arg(value_parser = choice::<Preset>(), value_name = "PRESET", ignore_case = true, value_delimiter = ',')]
    presets: Vec<Preset>,
    /// Run at a small scale
    #[arg(long)]
    quick: bool,
    /// Run the experiments of this space alone
    #[arg(long, value_parser = choice::<Space>(), ignore_case = true)]
    space: Option<Space>,
    #[command(flatten)]
    model: ModelFile,
    /// Another model for HPRL alone, such as its published checkpoint [default: --model]
    #[arg(long, value_name = "MODEL", help_heading = "Latent space")]
    hprl_model: Option<PathBuf>,
    /// Where to keep the runs and reports [default: reproduction, or reproduction-quick]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
}

/// One preset's runs and report, as they grow.
struct Reproduction<'a> {
    args: &'a Args,
    scale: Scale,
    out: &'a Path,
    json: bool,
    runs: Vec<(String, Run)>,
    report: Report,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (scale, folder) = if args.quick {
        (Scale::Quick, "reproduction-quick")
    } else {
        (Scale::Full, "reproduction")
    };
    let out = &args.out.clone().unwrap_or_else(|| folder.into());
    let (model, is_programmatic) = (model(args)?, args.space != Some(Space::Latent));
    let has_hprl = |preset: &Preset| matches!(preset, Preset::Table41 | Preset::Figure41);
    refuse_unless(
        model.is_some() && (args.presets.is_empty() || args.presets.iter().any(has_hprl)),
        "the latent half of table-4.1 or figure-4.1 is run",
        &[("--hprl-model", args.hprl_model.is_some())],
    )?;
    let hprl_model =
        args.hprl_model.as_deref().map(|path| super::model::open(Some(path))).transpose()?;
    let hprl_model = hprl_model.map(|model| model.reference());
    let is_due = |preset: &&Preset| {
        preset.is_from_thesis() && (model.is_some() || preset.has_programmatic_half())
    };
    let all: Vec<Preset> = Preset::ALL.iter().filter(is_due).copied().collect();
    for &preset in if args.presets.is_empty() { &all } else { &args.presets } {
        output::note(format_args!("reproducing {}", preset.name()));
        let mut reproduction =
            Reproduction { args, scale, out, json, runs: Vec::new(), report: Report::default() };
        match preset {
            Preset::TrainingRules => reproduction.training_rules()?,
            Preset::LlmGs => reproduction.llm_gs()?,
            _ => {
                if is_programmatic && preset.has_programmatic_half() {
                    reproduction.programmatic_half(preset)?;
                }
                model.iter().try_for_each(|model| {
                    reproduction.latent_half(preset, model, hprl_model.as_ref())
                })?;
            }
        }
        reproduction
            .runs
            .into_iter()
            .for_each(|(name, run)| reproduction.report.add_run(&name, run));
        preset.add_published(&mut reproduction.report);
        super::report::write(&reproduction.report, &out.join(preset.name()))?;
    }
    Ok(())
}

/// `None` if the latent halves are left out, or no preset takes a model.
fn model(args: &Args) -> Result<Option<ModelRef>> {
    let latent_preset = args.presets.iter().find(|preset| !preset.has_programmatic_half());
    if args.space == Some(Space::Programmatic) {
        refuse_unless(
            false,
            "the latent space is run",
            &[("--model", args.model.model.is_some())],
        )?;
        let refusal =
            |preset: &Preset| usage_error(format!("{} needs the latent space", preset.name()));
        return latent_preset.map(refusal).map_or(Ok(None), Err);
    }
    if args.space == Some(Space::Latent) && args.presets.contains(&Preset::LlmGs) {
        return Err(usage_error("llm-gs has no latent half"));
    }
    if !args.presets.is_empty() && !args.presets.iter().any(|preset| preset.is_from_thesis()) {
        let given = [("--model", args.model.model.is_some())];
        refuse_unless(false, "a preset of the thesis is run", &given)?;
        return Ok(None);
    }
    Ok(Some(args.model.load()?.reference()))
}

impl Reproduction<'_> {
    fn run_folder(&self, name: &str) -> PathBuf {
        self.out.join("runs").join(name)
    }

    fn complete(&mut self, name: &str, folder: &str, experiment: &Experiment) -> Result<Results> {
        let folder = self.run_folder(folder);
        runner::run(experiment, &self.args.hardware, Some(&folder), None, |_, _| Ok(()))?;
        let run = Run::read(&folder)?;
        self.runs.push((name.into(), run.clone()));
        Ok(run.results)
    }

    fn show(&mut self, table: Table) -> Result<()> {
        output::unless_closed(output::table(&table, self.json))?;
        self.report.add_table(table);
        Ok(())
    }

    fn programmatic_half(&mut self, preset: Preset) -> Result<()> {
        let run = preset
            .experiment(self.scale)
            .map(|(name, experiment)| self.complete(name, name, &experiment));
        self.show(preset.comparison(self.scale, &run.transpose()?.unwrap_or_default()))
    }

    fn latent_half(
        &mut self,
        preset: Preset,
        model: &ModelRef,
        hprl_model: Option<&ModelRef>,
    ) -> Result<()> {
        let mut notes = Vec::new();
        for mut planned in preset.latent_experiments(self.scale, model) {
            let own_model = hprl_model.filter(|_| planned.name == "hprl");
            if let (Some(own), Experiment::Search(runs)) = (own_model, &mut planned.experiment) {
                runs.search.space.latent = Some(Latent::new(own.clone()));
            }
            let (name, folder) = (&planned.name, planned.folder());
            match planned.experiment.check_start() {
                Ok(()) => drop(self.complete(name, &folder, &planned.experiment)?),
                // Another build may have finished it.
                Err(_)
                    if let Some(run) =
                        planned.experiment.finished_in(&self.run_folder(&folder)) =>
                {
                    self.runs.push((name.clone(), run));
                }
                Err(reason) => {
                    notes.push(
                        format!("The run {name} is left out, since {reason}.").replace('`', ""),
                    );
                    continue;
                }
            }
            notes.extend(own_model.map(|own| format!("HPRL has the model {own}.")));
        }
        let mut table = preset.latent_comparison(model, &self.runs)?;
        table.notes.extend(notes);
        self.show(table)
    }

    fn llm_gs(&mut self) -> Result<()> {
        for planned in llm_gs_searches(self.scale) {
            self.complete(&planned.name, &planned.folder(), &planned.experiment)?;
        }
        self.show(llm_gs_comparison(self.scale, &self.runs))
    }

    fn training_rules(&mut self) -> Result<()> {
        let (folder, device) = (self.out.join("models"), self.args.hardware.open_for(u64::MAX)?);
        let models = train_on_rules(self.scale, &folder, &device, &mut self.report)?;
        for planned in rule_searches(self.scale, &models) {
            self.complete(&planned.name, &planned.folder(), &planned.experiment)?;
        }
        self.show(rule_comparison(&self.runs))
    }
}
