//! The neural executor, which learns to act as a latent vector's program does.

use super::scenes::{Scenes, scenes};
use crate::Result;
use crate::latent::Demonstration;
use crate::latent::architecture::{
    ACTION_EMBEDDING, EXECUTOR_ACTIONS, EXECUTOR_GRU, EXECUTOR_HEAD,
};
use crate::latent::neural::layers::{Matrix, to_host};
use crate::latent::neural::network::Network;
use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;

const STOP: usize = EXECUTOR_ACTIONS - 1;
const MAX_STEPS: usize = 99;

pub struct Imitation {
    /// Summed over the steps that count.
    pub cross_entropy: Tensor<1>,
    pub steps: usize,
    pub right: usize,
}

/// Each demonstration comes with the row of its program in `vectors`.
///
/// A step counts while its demonstration lasts, and after that until the network has said stop.
pub fn imitate(
    network: Network,
    vectors: &Matrix,
    demonstrations: &[(usize, &Demonstration)],
) -> Result<Imitation> {
    let (parameters, backend) = (network.parameters, &network.parameters.backend);
    let Scenes { features, rows: scenes } =
        scenes(network, demonstrations.iter().map(|&(_, shown)| shown));
    let (gru, embeddings) =
        (parameters.gru(EXECUTOR_GRU), parameters.get(ACTION_EMBEDDING, "weight"));
    // The GRU takes the vector, the scene and the last action. The shares of the first and last are tables.
    let latent = network.architecture.dimensions;
    let from_vectors = gru.inputs.each_ref().map(|layer| layer.share(vectors, 0));
    let scene_weights = gru.inputs.each_ref().map(|layer| layer.columns(latent, latent));
    let from_actions =
        gru.inputs.each_ref().map(|layer| layer.share_with_bias(&embeddings, 2 * latent));
    let tanh = |sums| parameters.activations.tanh(sums);
    let head = EXECUTOR_HEAD.map(|name| parameters.linear(name));
    let actions = |index: usize| &demonstrations[index].1.actions;
    let action = |index: usize, step: usize| actions(index).get(step).map_or(STOP, |&a| a as usize);

    let mut running: Vec<usize> = (0..demonstrations.len()).collect();
    let mut has_stopped = vec![false; demonstrations.len()];
    let mut state = backend.rows(vectors, demonstrations.iter().map(|&(row, _)| row));
    let (mut losses, mut steps, mut right) = (Vec::new(), 0, 0);
    for step in 0..MAX_STEPS {
        let each = |of: &dyn Fn(usize) -> usize| running.iter().map(|&i| of(i)).collect::<Vec<_>>();
        let programs = backend.indices(each(&|index| demonstrations[index].0));
        let seen =
            backend.rows(&features, each(&|index| scenes[index][step.min(actions(index).len())]));
        // Before the first step, this wraps around to no action.
        let last_actions = backend.indices(each(&|index| action(index, step.wrapping_sub(1))));
        let share = |gate: usize| {
            seen.clone().matmul(scene_weights[gate].clone())
                + from_vectors[gate].clone().select(0, programs.clone())
                + from_actions[gate].clone().select(0, last_actions.clone())
        };
        state = gru.step([0, 1, 2].map(share), state);
        let logits = head[2].apply(&tanh(head[1].apply(&tanh(head[0].apply(&state)))));
        let (guesses, targets) = (to_host(&logits)?, each(&|index| action(index, step)));
        losses.push(backend.picked(&log_softmax(logits, 1), targets.iter().copied()).sum());

        let mut kept = Vec::new();
        for (row, logits) in guesses.chunks(EXECUTOR_ACTIONS).enumerate() {
            let better =
                |best: usize, other| if logits[other] > logits[best] { other } else { best };
            let (index, guess) = (running[row], (1..EXECUTOR_ACTIONS).fold(0, better));
            right += usize::from(guess == targets[row]);
            has_stopped[index] |= guess == STOP;
            if action(index, step + 1) != STOP || !has_stopped[index] {
                kept.push(row);
            }
        }
        steps += running.len();
        if kept.is_empty() {
            break;
        } else if kept.len() < running.len() {
            running = kept.iter().map(|&row| running[row]).collect();
            state = backend.rows(&state, kept);
        }
    }
    Ok(Imitation { cross_entropy: -Tensor::cat(losses, 0).sum(), steps, right })
}
