//! `karel-gpu vae dataset`.

use super::{DatasetArgs, RuleName};
use crate::cli::progress::Bar;
use crate::cli::{input, output};
use anyhow::Result;
use karel_gpu::engine::Device;
use karel_gpu::latent::{Dataset, Recipe, Rule};
use serde_json::json;

pub fn run(args: &DatasetArgs, json: bool) -> Result<()> {
    let mut recipe = Recipe::new(match args.rule {
        RuleName::Leaps => Rule::Leaps,
        RuleName::Thesis => Rule::Thesis,
        RuleName::Hprl => Rule::Hprl,
    });
    (recipe.programs, recipe.seed) = (args.programs, args.seed);
    (recipe.branch_coverage, recipe.keep_all) = (!args.no_branch_coverage, args.keep_all);
    if let Some(path) = &args.grammar {
        recipe.grammar = input::grammar(path, |text| recipe.rule.grammar(text))?;
    }
    recipe.check_destination(&args.out)?;
    let dataset = make(&recipe, &Device::cpu(args.threads)?)?;
    dataset.write(&args.out)?;

    let [training, validation, test] = dataset.splits().map(<[_]>::len);
    let tokens: usize =
        dataset.examples().iter().map(|example| example.program.token_count()).sum();
    let mean_length = tokens as f64 / recipe.programs as f64;
    if json {
        return output::json_line(&json!({
            "programs": recipe.programs,
            "training": training,
            "validation": validation,
            "test": test,
            "mean_length": mean_length,
        }));
    }
    output::line(format_args!(
        "Wrote {} programs of {mean_length:.1} tokens on average: {training} for training, \
         {validation} for validation and {test} for testing.",
        recipe.programs
    ))
}

pub fn make(recipe: &Recipe, device: &Device) -> Result<Dataset> {
    let bar = Bar::new();
    let show = |found| bar.show(found as f64 / recipe.programs as f64, format!("{found} programs"));
    Ok(recipe.make(device, show)?)
}
