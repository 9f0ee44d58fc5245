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
    // The GRU takes the vector, the scene and the last action. The shares of the first and last are worked out once,
    // and picked by one-hot inputs. burn's own lookup of rows has a gradient that a GPU adds up one row at a time.
    let [programs, latent] = vectors.dims();
    let weights = gru.inputs.each_ref().map(|layer| {
        let from_actions = layer.share_with_bias(&embeddings, 2 * latent);
        Tensor::cat(vec![layer.columns(latent, latent), layer.share(vectors, 0), from_actions], 0)
    });
    let choices = programs + EXECUTOR_ACTIONS;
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
        let mut one_hot = vec![0.0; running.len() * choices];
        for (row, &index) in one_hot.chunks_mut(choices).zip(&running) {
            row[demonstrations[index].0] = 1.0;
            // Before the first step, this wraps around to no action.
            row[programs + action(index, step.wrapping_sub(1))] = 1.0;
        }
        let seen =
            backend.rows(&features, each(&|index| scenes[index][step.min(actions(index).len())]));
        let inputs = Tensor::cat(vec![seen, backend.matrix(one_hot, choices)], 1);
        state = gru.step(weights.clone().map(|weights| inputs.clone().matmul(weights)), state);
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
