//! The losses against small cases in closed form, on networks whose weights are zero but for a few biases,
//! and the shortcuts against the plain way.

use super::behaviour::{self, Attempt, shared_states};
use super::scenes::{by_pictures, cells, scenes};
use super::supervised::{Item, Supervised};
use super::*;
use crate::lang::{Action, Program};
use crate::latent::architecture::{EXECUTOR_HEAD, HEAD, LOG_SIGMA, MEAN, STATE_ENCODER};
use crate::latent::dataset::Criteria;
use crate::latent::neural::layers::{to_host, total};
use crate::latent::{Architecture, Demonstration, Recipe, Rule};

fn rng() -> impl rand::Rng {
    Purpose::Weights.key(7, 0, 0).rng(0)
}

fn random_weights(architecture: &Architecture) -> Weights {
    let mut layout = architecture.vae_layout();
    layout.0.extend(architecture.executor_layout().0);
    layout.initialise(&mut rng())
}

fn with_biases(architecture: &Architecture, biases: &[(&str, usize, f32)]) -> Parameters {
    let mut weights = random_weights(architecture);
    weights.values_mut().for_each(|array| array.values.fill(0.0));
    for &(layer, index, value) in biases {
        weights.get_mut(&format!("{layer}.bias")).unwrap().values[index] = value;
    }
    Parameters::new(&Backend::cpu(), &weights)
}

fn program(body: &str) -> Program {
    format!("DEF run m( {body} m)").parse().unwrap()
}

fn spell(architecture: &Architecture, body: &str) -> Vec<Token> {
    architecture.vocabulary.spell(&program(body)).unwrap()
}

fn turns(count: usize) -> Demonstration {
    Demonstration {
        room: Criteria::for_behaviour().room(&mut rng()),
        actions: vec![Action::TurnLeft; count],
    }
}

fn item<'a>(text: &'a [Token], demonstrations: Vec<&'a Demonstration>) -> Item<'a> {
    Item { text, noise: vec![0.5, -1.0], demonstrations }
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
}

#[test]
fn the_program_loss_is_over_allowed_tokens_and_divided_by_all() {
    let architecture = &Architecture::leaps(2);
    let token_move = architecture.vocabulary.token("move").unwrap().into();
    let biases = [(HEAD[1], token_move, 3f32.ln()), (MEAN, 0, 2.0), (LOG_SIGMA, 1, 2f32.ln())];
    let texts = ["move", "REPEAT R=3 r( putMarker r)"].map(|body| spell(architecture, body));
    let batch = texts.each_ref().map(|text| item(text, Vec::new()));
    for slice in [1, 2] {
        let objective = Supervised { architecture, kl_weight: 0.1, slice, part: 1, threads: 2 };
        let losses = objective.measure(&with_biases(architecture, &biases), &batch).unwrap();
        // In a block `move` has the weight 3 and nine other tokens have 1. There are 20 counts.
        let sum = 4f64.ln() + 5.0 * 12f64.ln() + 20f64.ln();
        assert_near(losses.program, sum / (5.0 + 9.0));
        // N(2, 1) gives 2, and N(0, 2^2) gives 1.5 - ln 2.
        assert_near(losses.kl, (2.0 + 1.5 - 2f64.ln()) / 2.0);
        assert_near(objective.total(losses), losses.program + 0.1 * losses.kl);
    }
}

#[test]
fn the_action_loss_counts_padding_until_the_executor_says_stop() {
    let architecture = &Architecture::leaps(2);
    let (text, shown) = (spell(architecture, "move"), [turns(3), turns(0)]);
    let measure = |favourite| {
        let parameters = with_biases(architecture, &[(EXECUTOR_HEAD[2], favourite, 5f32.ln())]);
        let objective = Supervised { architecture, kl_weight: 0.0, slice: 1, part: 1, threads: 2 };
        objective
            .measure(&parameters, &[item(&text, vec![&shown[0]]), item(&text, vec![&shown[1]])])
            .unwrap()
    };
    // The favourite has probability 1/2, and each other 1/10. An executor that says stop at once is
    // judged on the three turns, and on the first step of the empty demonstration.
    let stopping = measure(5);
    assert_near(stopping.action, (3.0 * 10f64.ln() + 2f64.ln()) / 4.0);
    assert_near(stopping.action_accuracy, 0.25);
    // One that always turns left is judged on all 99 steps of both.
    assert_near(measure(1).action, (3.0 * 2f64.ln() + 195.0 * 10f64.ln()) / 198.0);
}

#[test]
fn the_behaviour_loss_weighs_log_probabilities_by_reward() {
    let architecture = &Architecture::leaps(2);
    let parameters = &with_biases(architecture, &[(MEAN, 0, 2.0)]);
    let original = &spell(architecture, "turnLeft")[..];
    let attempts = [("move", 1.1), ("REPEAT R=3 r( move r)", 0.1)].map(|(body, reward)| Attempt {
        original,
        sampled: spell(architecture, body),
        reward,
    });
    let loss = behaviour::loss(Network { architecture, parameters }, &attempts, &[0.3; 4], 0.1);
    // Every choice is uniform, so its entropy is minus its log-probability. 4 + 8 tokens follow DEF.
    let (short, long) = (2.0 * 10f64.ln(), 4.0 * 10f64.ln() + 20f64.ln());
    let expected = (1.1 * short + 0.1 * long) / 2.0 - 0.1 * (short + long) / 12.0 + 0.1 * 1.0;
    assert_near(total(&loss).unwrap(), expected);
}

#[test]
fn similarity_compares_states_and_not_actions() {
    let (criteria, mut room) = (Criteria::for_behaviour(), turns(0).room);
    room.markers = 0;
    let states = |body| criteria.trace(&program(body), room).steps;
    let similarity = |a, b| shared_states(&states(a), &states(b));
    assert_eq!(similarity("turnLeft putMarker", "turnLeft putMarker turnLeft turnLeft"), 0.5);
    assert_eq!(similarity("putMarker pickMarker", "putMarker putMarker"), 0.5);
    assert_eq!(similarity("turnLeft", "turnRight"), 0.0);
    assert_eq!(similarity("REPEAT R=0 r( move r)", "IF c( markersPresent c) i( move i)"), 1.0);
}

#[test]
fn steps_lower_each_supervised_loss_of_both_architectures() {
    for architecture in &[Architecture::leaps(2), Architecture::hprl(2, 8)] {
        let mut parameters = Parameters::new(&Backend::cpu(), &random_weights(architecture));
        let mut optimiser = Optimiser::new(1e-8, &Backend::cpu(), &Weights::new(), "");
        let (text, shown) = (spell(architecture, "turnLeft turnLeft"), turns(2));
        let (objective, batch) = (
            Supervised { architecture, kl_weight: 1.0, slice: 1, part: 1, threads: 2 },
            [item(&text, vec![&shown])],
        );
        let before = objective.measure(&parameters, &batch).unwrap();
        for _ in 0..150 {
            let gradients = objective.gradients(&parameters, &batch).unwrap().1;
            assert_eq!(gradients.len(), parameters.tensors.len());
            assert!(optimiser.step(&mut parameters, gradients, 0.02, None).unwrap());
        }
        let after = objective.measure(&parameters, &batch).unwrap();
        let is_lower = after.program < before.program / 2.0 && after.action < before.action / 2.0;
        assert!(is_lower && after.kl < before.kl, "{before:?} {after:?}");
    }
}

#[test]
fn behaviour_steps_raise_the_reward() {
    let (architecture, device) = (&Architecture::leaps(8), Device::cpu(Some(1)).unwrap());
    let mut parameters = Parameters::new(&Backend::cpu(), &random_weights(architecture));
    let mut optimiser = Optimiser::new(1e-5, &Backend::cpu(), &Weights::new(), "");
    let (text, original) = (spell(architecture, "turnLeft"), program("turnLeft"));
    let round = |number| {
        let (parameters_now, key) = (&parameters.tracked(), Purpose::Behaviour.key(0, 0, number));
        let network = Network { architecture, parameters: parameters_now };
        let attempts =
            behaviour::attempts(network, &device, &[(&text[..], &original); 64], key).unwrap();
        let loss = behaviour::loss(network, &attempts, &[0.0; 64 * 8], 0.1);
        optimiser.step(&mut parameters, parameters_now.gradients(&loss), 0.03, Some(0.5)).unwrap();
        attempts.iter().map(|attempt| attempt.reward).sum::<f32>() / 64.0
    };
    let rewards: Vec<f32> = (0..40).map(round).collect();
    assert!(rewards[0] < 0.3 && rewards[39] > 0.8, "{rewards:?}");
}

/// Some programs lack demonstrations.
fn examples() -> Vec<Example> {
    let recipe = Recipe { programs: 12, keep_all: true, ..Recipe::new(Rule::Thesis) };
    let examples = recipe.make(&Device::cpu(Some(1)).unwrap(), |_| {}).unwrap().examples().to_vec();
    let counts = examples.iter().map(|example| example.demonstrations.len());
    assert_eq!(counts.minmax().into_option(), Some((0, DEMONSTRATIONS)));
    examples
}

#[test]
fn the_scenes_features_are_those_of_convolutions_over_whole_pictures() {
    let (architecture, examples) = (&Architecture::leaps(5), examples());
    let mut weights = random_weights(architecture);
    for name in STATE_ENCODER {
        let bias = &mut weights.get_mut(&format!("{name}.bias")).unwrap().values;
        *bias = normals(&mut rng()).take(bias.len()).collect();
    }
    let parameters = &Parameters::new(&Backend::cpu(), &weights);
    let shown = examples.iter().flat_map(|example| &example.demonstrations);
    let (table, pictures) = cells(Network { architecture, parameters }, shown.clone());
    let (expected, rows) = by_pictures(parameters, table, pictures);

    let found = scenes(Network { architecture, parameters }, shown);
    assert!(found.features.dims()[0] < rows.len());
    let found = parameters.backend.rows(&found.features, found.rows.concat());
    for (found, expected) in
        to_host(&found).unwrap().into_iter().zip_eq(to_host(&expected).unwrap())
    {
        assert_near(found.into(), expected.into());
    }
}

#[test]
fn gradients_are_the_slopes_of_the_loss_however_the_batch_is_cut() {
    let (architecture, examples) = (&Architecture::leaps(2), examples());
    let texts =
        examples.iter().map(|example| architecture.vocabulary.spell(&example.program).unwrap());
    let texts = texts.collect_vec();
    let batch = texts
        .iter()
        .zip(&examples)
        .map(|(text, example)| item(text, example.demonstrations.iter().collect()));
    let (batch, mut weights) = (batch.collect_vec(), random_weights(architecture));
    // An executor that always says stop keeps the same steps counted when the weights are nudged.
    weights.get_mut(&format!("{}.bias", EXECUTOR_HEAD[2])).unwrap().values[5] = 6.0;
    let whole = Supervised::new(architecture, 0.5, batch.len(), true);
    let cut = Supervised { slice: 5, part: 12, threads: 2, ..whole };
    let plain = whole.gradients(&Parameters::new(&Backend::cpu(), &weights), &batch).unwrap().1;
    let fast =
        cut.gradients(&Parameters::for_training(&Backend::cpu(), &weights), &batch).unwrap().1;
    assert_eq!((plain.len(), fast.len()), (weights.len(), weights.len()));
    for (name, gradient) in fast {
        let gradient = to_host(&gradient).unwrap();
        for (&fast, plain) in gradient.iter().zip_eq(to_host(&plain[&name]).unwrap()) {
            assert_near(fast.into(), plain.into());
        }
        let length = crate::latent::weights::dot(&gradient, &gradient).sqrt();
        let loss_after = |step: f64| {
            let mut weights = weights.clone();
            for (weight, slope) in weights.get_mut(&name).unwrap().values.iter_mut().zip(&gradient)
            {
                *weight += slope * (step / length) as f32;
            }
            whole.total(whole.measure(&Parameters::new(&Backend::cpu(), &weights), &batch).unwrap())
        };
        let slope = (loss_after(2e-3) - loss_after(-2e-3)) / 4e-3;
        assert!((slope - length).abs() < 5e-4 + 0.05 * length, "{name}: {slope} and {length}");
    }
}
