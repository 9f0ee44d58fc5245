//! What the executor sees of each state: two convolutions and a linear layer over a one-hot picture.
//!
//! A demonstration's states differ in a cell or two, and most rooms are mostly empty. So a picture holds, at each
//! place, the number of a row in a table, and on the CPU each layer works only on the windows that it has not met yet.
//! A GPU convolves whole pictures, because burn would add up the gradients of so many lookups one row at a time.

use crate::latent::Demonstration;
use crate::latent::architecture::{NO_MARKERS_CHANNEL, STATE_ENCODER};
use crate::latent::dataset::SIDE;
use crate::latent::neural::layers::{Matrix, Parameters};
use crate::latent::neural::network::Network;
use crate::world::grid::Board;
use burn::tensor::activation::relu;
use rustc_hash::FxHashMap;

const WALL_CHANNEL: usize = 4;

/// The features of the states of some demonstrations.
pub struct Scenes {
    pub features: Matrix,
    /// For each demonstration, the rows of its start and of the state after each action.
    pub rows: Vec<Vec<usize>>,
}

/// Square pictures, one after another and each in row order. A pixel is the number of a row in some table.
pub struct Pictures {
    side: usize,
    pixels: Vec<u32>,
}

/// Numbers distinct values in the order in which they are met.
struct Numbering<T> {
    numbers: FxHashMap<T, u32>,
    values: Vec<T>,
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    fn new() -> Self {
        Self { numbers: FxHashMap::default(), values: Vec::new() }
    }

    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() as u32 - 1
        })
    }
}

impl Pictures {
    /// The distinct square windows of so many `PIXELS`, and pictures of their numbers.
    fn windows<const PIXELS: usize>(&self) -> (Vec<[u32; PIXELS]>, Self) {
        let (width, mut windows) = (PIXELS.isqrt(), Numbering::new());
        let (side, mut pixels) = (self.side - width + 1, Vec::new());
        for picture in self.pixels.chunks(self.side * self.side) {
            for corner in
                (0..side).flat_map(|row| (0..side).map(move |column| row * self.side + column))
            {
                let pixel =
                    |index: usize| picture[corner + index / width * self.side + index % width];
                pixels.push(windows.number(std::array::from_fn(pixel)));
            }
        }
        (windows.values, Self { side, pixels })
    }
}

pub fn scenes<'a>(
    network: Network,
    demonstrations: impl Iterator<Item = &'a Demonstration> + Clone,
) -> Scenes {
    let (parameters, (table, pictures)) =
        (network.parameters, cells(network, demonstrations.clone()));
    let encode = if parameters.backend.is_cpu() { by_windows } else { by_pictures };
    let (features, rows) = encode(parameters, table, pictures);
    let mut rows = rows.into_iter();
    let rows = demonstrations.map(|shown| rows.by_ref().take(shown.actions.len() + 1).collect());
    Scenes { features, rows: rows.collect() }
}

/// The features, and each picture's row among them.
pub fn by_pictures(
    parameters: &Parameters,
    table: Matrix,
    pictures: Pictures,
) -> (Matrix, Vec<usize>) {
    let (count, channels) = (pictures.pixels.len() / (SIDE * SIDE), table.dims()[1]);
    let pixels =
        parameters.backend.rows(&table, pictures.pixels.into_iter().map(|row| row as usize));
    let images = pixels.reshape([count, SIDE, SIDE, channels]).permute([0, 3, 1, 2]);
    let images = STATE_ENCODER[..2]
        .iter()
        .fold(images, |images, name| relu(parameters.convolve(name, images)));
    (relu(parameters.linear(STATE_ENCODER[2]).apply(&images.flatten(1, 3))), (0..count).collect())
}

/// The same, with one row for all pictures that are equal.
fn by_windows(
    parameters: &Parameters,
    mut table: Matrix,
    mut pictures: Pictures,
) -> (Matrix, Vec<usize>) {
    let backend = &parameters.backend;
    for name in &STATE_ENCODER[..2] {
        let windows;
        (windows, pictures) = pictures.windows::<9>();
        // The table has far fewer rows than there are windows, so it is multiplied before they are looked up.
        let (filters, inputs) = (parameters.get(name, "weight"), table.dims()[1]);
        let outputs = filters.dims()[0];
        let filters = filters.reshape([outputs, inputs, 9]);
        let share = |place: usize| {
            let weights = filters.clone().narrow(2, place, 1).reshape([outputs, inputs]);
            backend.rows(
                &table.clone().matmul(weights.t()),
                windows.iter().map(|window| window[place] as usize),
            )
        };
        table = relu(
            (1..9).fold(share(0), |sum, place| sum + share(place)) + parameters.get(name, "bias"),
        );
    }

    let (states, pictures) = pictures.windows::<16>();
    // PyTorch flattens by channel and then by place, and the looked-up rows lie the other way round.
    let (weights, channels) = (parameters.get(STATE_ENCODER[2], "weight"), table.dims()[1]);
    let [outputs, inputs] = weights.dims();
    let weights =
        weights.reshape([outputs, channels, 16]).swap_dims(1, 2).reshape([outputs, inputs]);
    let flat = backend.rows(&table, states.as_flattened().iter().map(|&row| row as usize));
    let sums = flat.reshape([states.len(), inputs]).matmul(weights.t());
    let rows = pictures.pixels.into_iter().map(|row| row as usize).collect();
    (relu(sums + parameters.get(STATE_ENCODER[2], "bias")), rows)
}

/// The one-hot channels of each kind of cell, and a picture of every state.
pub fn cells<'a>(
    network: Network,
    demonstrations: impl Iterator<Item = &'a Demonstration>,
) -> (Matrix, Pictures) {
    let (mut kinds, mut pixels) = (Numbering::new(), Vec::new());
    for demonstration in demonstrations {
        demonstration.replay(|grid, robot| {
            pixels.extend((0..SIDE * SIDE).map(|cell| {
                let lit = u32::from(cell == robot.cell) << robot.heading as u32
                    | u32::from(grid.is_wall(cell)) << WALL_CHANNEL
                    | 1 << NO_MARKERS_CHANNEL << grid.markers(cell);
                kinds.number(lit)
            }));
        });
    }
    let channels = network.architecture.channels;
    let one_hot = |lit: u32| (0..channels).map(move |channel| (lit >> channel & 1) as f32);
    let table = kinds.values.into_iter().flat_map(one_hot).collect();
    (network.parameters.backend.matrix(table, channels), Pictures { side: SIDE, pixels })
}
