//! `karel-gpu vae train`.

use crate::cli::progress::Bar;
use crate::cli::space::refuse_unless;
use crate::cli::vae::{Kind, Loss, TrainArgs};
use crate::cli::{output, usage_error};
use anyhow::Result;
use karel_gpu::latent::{Architecture, Dataset, Epoch, Model, Rule, Trainer, Training};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub fn run(args: &TrainArgs, json: bool) -> Result<()> {
    let begun = Instant::now();
    let (dataset, start) = (
        Dataset::read(&args.data)?,
        args.from.as_deref().map(|path| Model::open(Some(path))).transpose()?,
    );
    let settings = settings(args, &dataset, start.as_ref())?;
    let device = args.hardware.open_for(u64::MAX)?;
    let mut trainer = Trainer::open(&args.out, &settings, &dataset, start.as_ref(), &device)?;

    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal does not wait for the step.
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_interrupted))?;
        signal_hook::flag::register(signal, Arc::clone(&is_interrupted))?;
    }
    let must_stop = || {
        is_interrupted.load(Ordering::Relaxed)
            || args.max_time.is_some_and(|most| begun.elapsed() >= most)
    };
    if !json {
        let names = [
            "epoch",
            "training",
            "validation",
            "program",
            "KL",
            "action",
            "exact",
            "valid",
            "reward",
        ];
        output::unless_closed(output::line(table_row(names.map(String::from))))?;
    }
    train(&mut trainer, &settings, must_stop, |epoch| match json {
        true => output::json_line(epoch),
        false => output::line(epoch_row(epoch)),
    })
}

/// Takes steps until the training is finished or `must_stop`, and gives `print` each new epoch.
pub fn train(
    trainer: &mut Trainer,
    settings: &Training,
    must_stop: impl Fn() -> bool,
    print: impl Fn(&Epoch) -> Result<()>,
) -> Result<()> {
    let (bar, begun, first_step) = (Bar::new(), Instant::now(), trainer.steps());
    let all_steps = trainer.steps_per_epoch() as f64 * f64::from(settings.epochs);
    let speed = |steps: u64| {
        format!("{:.2} steps/s", (steps - first_step) as f64 / begun.elapsed().as_secs_f64())
    };
    while !trainer.is_finished() && !must_stop() {
        if let Some(epoch) = trainer.step()? {
            output::unless_closed(bar.suspend(|| print(&epoch)))?;
        }
        let epoch = trainer.epochs().len() + 1;
        bar.show(
            trainer.steps() as f64 / all_steps,
            format!("epoch {epoch}, {}", speed(trainer.steps())),
        );
    }
    trainer.save()?;
    drop(bar);
    let state =
        if trainer.is_finished() { "finished" } else { "stopped; the same command goes on" };
    let (steps, model) = (trainer.steps(), trainer.model_path());
    output::note(format_args!(
        "{state}: {steps} steps, {}; the best model is {}",
        speed(steps),
        model.display()
    ));
    Ok(())
}

fn settings(args: &TrainArgs, dataset: &Dataset, start: Option<&Model>) -> Result<Training> {
    let own_kind = if dataset.recipe().rule == Rule::Hprl { Kind::Hprl } else { Kind::Leaps };
    let mut settings =
        Training::new(match (start, args.architecture.unwrap_or(own_kind), args.width) {
            (Some(model), ..) => model.architecture().clone(),
            (None, Kind::Hprl, width) => Architecture::hprl(args.dim, width.unwrap_or(256)),
            (None, Kind::Leaps, None) => Architecture::leaps(args.dim),
            (None, Kind::Leaps, Some(_)) => {
                return Err(usage_error("--width needs --architecture hprl"));
            }
        });
    if start.is_none() {
        settings.make_room_for(dataset);
    }
    let uses = |loss, by_default| {
        if args.losses.is_empty() { by_default } else { args.losses.contains(&loss) }
    };
    let (has_executor, has_behaviour) =
        (uses(Loss::Executor, true), uses(Loss::Behaviour, settings.behaviour_from.is_some()));
    let given = [("--demonstrations", args.demonstrations.is_some())];
    refuse_unless(has_executor, "--losses has executor", &given)?;
    let given = [("--behaviour-from", args.behaviour_from.is_some())];
    refuse_unless(has_behaviour, "--losses has behaviour", &given)?;
    settings.demonstrations =
        if has_executor { args.demonstrations.unwrap_or(settings.demonstrations) } else { 0.0 };
    settings.behaviour_from =
        has_behaviour.then(|| args.behaviour_from.unwrap_or(Training::BEHAVIOUR_FROM));
    settings.epochs = args.epochs.unwrap_or(settings.epochs);
    (settings.seed, settings.batch, settings.kl_weight) = (args.seed, args.batch, args.kl_weight);
    (settings.learning_rate, settings.clip) = (args.learning_rate, args.clip);
    (settings.decay, settings.decay_every) = (args.decay, args.decay_every);
    Ok(settings)
}

fn epoch_row(epoch: &Epoch) -> String {
    let number = |value: f64| format!("{value:.4}");
    table_row([
        epoch.epoch.to_string(),
        number(epoch.training_loss),
        number(epoch.validation_loss),
        number(epoch.program_loss),
        number(epoch.kl),
        number(epoch.action_loss),
        number(epoch.exact),
        number(epoch.valid_prior),
        epoch.behaviour_reward.map_or("-".into(), number),
    ])
}

fn table_row([epoch, training, validation, rest @ ..]: [String; 9]) -> String {
    format!(
        "{epoch:>5} {training:>9} {validation:>10}{}",
        rest.map(|cell| format!(" {cell:>8}")).concat()
    )
}
