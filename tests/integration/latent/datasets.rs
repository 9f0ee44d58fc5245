//! Data sets.

use crate::binary::{Scratch, fails, succeeds};
use crate::support::{cpu, fixture};
use karel_gpu::engine::Device;
use karel_gpu::lang::Action;
use karel_gpu::latent::{Dataset, Recipe, Rule};
use karel_gpu::world::{Ending, Problem, Task, reference};
use std::collections::HashSet;

pub fn dataset(rule: Rule, programs: usize) -> Dataset {
    let mut recipe = Recipe::new(rule);
    recipe.programs = programs;
    recipe.make(&cpu(), |_| {}).unwrap()
}

#[test]
fn each_rules_programs_are_distinct_and_their_demonstrations_replay() {
    for (rule, programs, calls, most_actions, most_tokens) in [
        (Rule::Leaps, 50_000, 220, 19, 44),
        (Rule::Thesis, 3000, 220, 19, 45),
        (Rule::Hprl, 3000, 500, 49, 39),
    ] {
        let (dataset, mut texts) = (dataset(rule, programs), HashSet::new());
        let problem =
            Problem::builder(Task::RandomMap).crashable(true).max_calls(calls).build().unwrap();
        for example in dataset.examples() {
            assert!(
                texts.insert(example.program.to_string())
                    && example.program.token_count() <= most_tokens
            );
            assert_eq!(example.demonstrations.len(), 10);
            for shown in &example.demonstrations {
                let trace = reference::trace(&problem, &example.program, &shown.state());
                assert!(trace.steps.iter().map(|step| &step.action).eq(shown.actions()));
                assert!(trace.ending == Ending::ProgramEnded && trace.steps.len() <= most_actions);
            }
        }
        let actions = |text: &String| {
            Action::ALL.iter().map(|action| text.matches(action.name()).count()).sum::<usize>()
        };
        assert_eq!(texts.iter().map(actions).max().unwrap() <= 8, rule != Rule::Thesis);
        if rule == Rule::Leaps {
            let tokens: usize = texts.iter().map(|text| text.split(' ').count()).sum();
            assert_eq!((tokens as f64 / 50_000.0).round(), 18.0);
            assert_eq!(dataset.splits().map(<[_]>::len), [35_000, 7500, 7500]);
        }
    }
}

#[test]
fn a_data_set_replaces_only_itself() {
    let (folder, command) = (Scratch::new(), "vae dataset --out data --programs 20");
    succeeds(folder.karel(command));
    let whole = folder.read("data");
    fails(folder.karel(&format!("{command} --seed 1")), 1, "differs in `seed` (0 there, 1 here)");
    assert_eq!(folder.read("data"), whole);
    folder.write("data", &whole[..whole.len() - 50]);
    succeeds(folder.karel(command));
    assert_eq!(folder.read("data"), whole);

    let edited = whole.replacen("DEF run m( ", "DEF run m( REPEAT R=0 r( move r) ", 1);
    folder.write("data", &edited);
    fails(folder.karel(command), 1, "differs in its programs");
    assert_eq!(folder.read("data"), edited);
}

#[test]
fn a_stored_data_set_of_version_1_is_what_its_recipe_makes() {
    let stored = Dataset::read(&fixture("dataset-v1.jsonl")).unwrap();
    assert_eq!(stored, stored.recipe().make(&Device::cpu(Some(3)).unwrap(), |_| {}).unwrap());
}

#[test]
fn keeping_all_programs_keeps_the_long_ones() {
    let (folder, command) =
        (Scratch::new(), "vae dataset --out data --rule thesis --programs 2000");
    succeeds(folder.karel(&format!("{command} --keep-all")));
    let all = Dataset::read(&folder.path("data")).unwrap();
    let counts: HashSet<_> =
        all.examples().iter().map(|example| example.demonstrations.len()).collect();
    assert_eq!(counts, (0..=10).collect());
    let long = |dataset: &Dataset| {
        dataset.examples().iter().filter(|example| example.program.token_count() > 35).count()
    };
    assert!(long(&all) > 2 * long(&dataset(Rule::Thesis, 2000)));

    fails(folder.karel(command), 1, "differs in `keep_all`");
    folder.write("data", folder.read("data").replacen(r#","keep_all":true"#, "", 1));
    assert!(Dataset::read(&folder.path("data")).unwrap_err().to_string().contains("are not ten"));
}
