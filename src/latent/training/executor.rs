//! The neural executor, which learns to act as a latent vector's program does.

use crate::Result;
use crate::latent::Demonstration;
use crate::latent::architecture::{
    ACTION_EMBEDDING, EXECUTOR_ACTIONS, EXECUTOR_GRU, EXECUTOR_HEAD, NO_MARKERS_CHANNEL,
    STATE_ENCODER,
};
use crate::latent::dataset::SIDE;
use crate::latent::layers::{Matrix, tanh, to_host};
use crate::latent::network::Network;
use crate::world::grid::Board;
use burn::tensor::Tensor;
use burn::tensor::activation::{log_softmax, relu};

const STOP: usize = EXECUTOR_ACTIONS - 1;
const WALL_CHANNEL: usize = 4;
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
    let (scenes, first_scenes) = scenes(network, demonstrations);
    let (gru, embeddings) =
        (parameters.gru(EXECUTOR_GRU), parameters.get(ACTION_EMBEDDING, "weight"));
    let head = EXECUTOR_HEAD.map(|name| parameters.linear(name));
    let actions = |index: usize| &demonstrations[index].1.actions;
    let action = |index: usize, step: usize| actions(index).get(step).map_or(STOP, |&a| a as usize);

    let mut running: Vec<usize> = (0..demonstrations.len()).collect();
    let mut has_stopped = vec![false; demonstrations.len()];
    let mut state = backend.rows(vectors, demonstrations.iter().map(|&(row, _)| row));
    let (mut losses, mut steps, mut right) = (Vec::new(), 0, 0);
    for step in 0..MAX_STEPS {
        let each = |of: &dyn Fn(usize) -> usize| running.iter().map(|&i| of(i)).collect::<Vec<_>>();
        let inputs = vec![
            backend.rows(vectors, each(&|index| demonstrations[index].0)),
            backend
                .rows(&scenes, each(&|index| first_scenes[index] + step.min(actions(index).len()))),
            // Before the first step, this wraps around to no action.
            backend.rows(&embeddings, each(&|index| action(index, step.wrapping_sub(1)))),
        ];
        state = gru.step_on(&Tensor::cat(inputs, 1), state);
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

/// The features of every state of every demonstration, and the row at which each one's start.
fn scenes(network: Network, demonstrations: &[(usize, &Demonstration)]) -> (Matrix, Vec<usize>) {
    const CELLS: usize = SIDE * SIDE;
    let (parameters, channels) = (network.parameters, network.architecture.channels);
    let (mut pixels, mut firsts) = (Vec::new(), Vec::new());
    for (_, demonstration) in demonstrations {
        firsts.push(pixels.len() / (channels * CELLS));
        demonstration.replay(|grid, robot| {
            let start = pixels.len();
            pixels.resize(start + channels * CELLS, 0.0);
            let mut light = |channel: usize, cell| pixels[start + channel * CELLS + cell] = 1.0;
            light(robot.heading as usize, robot.cell);
            for cell in 0..CELLS {
                light(NO_MARKERS_CHANNEL + usize::from(grid.markers(cell)), cell);
                if grid.is_wall(cell) {
                    light(WALL_CHANNEL, cell);
                }
            }
        });
    }
    let count = pixels.len() / (channels * CELLS);
    let images = parameters.backend.matrix(pixels, CELLS).reshape([count, channels, SIDE, SIDE]);
    let images = relu(parameters.convolve(STATE_ENCODER[0], images));
    let images = relu(parameters.convolve(STATE_ENCODER[1], images));
    (relu(parameters.linear(STATE_ENCODER[2]).apply(&images.flatten(1, 3))), firsts)
}
