//! States as the arrays of LEAPS and of the thesis's code. Each cell has 16 channels: the robot facing north,
//! east, south or west, a wall, and then each number of markers from 0 to 10.

use super::grid::Heading;
use super::{Maps, Scene};
use crate::{Error, Result};
use itertools::{Itertools, iproduct};

/// The channels of a cell.
pub const CHANNELS: usize = 16;
const WALL: usize = 4;
const NO_MARKERS: usize = 5;

impl Scene<'_> {
    /// Appends the scene with its channels first, then its rows, then its columns.
    pub fn write_one_hot(&self, array: &mut Vec<bool>) {
        let (size, robot, start) = (self.size(), self.robot(), array.len());
        array.resize(start + CHANNELS * size.cells(), false);
        let mut set = |channel: usize, row: usize, column: usize| {
            array[start + (channel * size.height + row) * size.width + column] = true;
        };
        set(robot.heading as usize, robot.row, robot.column);
        for (row, column) in iproduct!(0..size.height, 0..size.width) {
            let tile = self.tile(row, column);
            set(NO_MARKERS + usize::from(tile.markers), row, column);
            if tile.wall {
                set(WALL, row, column);
            }
        }
    }
}

impl Maps {
    /// Maps from arrays, each given as its shape and its values in row order. The channels may come first or last.
    ///
    /// # Errors
    /// If an array is no state, or no [map](Self).
    pub fn from_one_hot(arrays: impl IntoIterator<Item = ([usize; 3], Vec<bool>)>) -> Result<Self> {
        let text = |(number, ([a, b, c], values)): (usize, ([usize; 3], Vec<bool>))| {
            let (is_whole, at) = (values.len() == a * b * c, |x: usize, y: usize, z: usize| {
                values[(x * b + y) * c + z]
            });
            let first = (is_whole && a == CHANNELS)
                .then(|| map_text(b, c, |row, column, channel| at(channel, row, column)));
            let last = (is_whole && c == CHANNELS).then(|| map_text(a, b, at));
            first.into_iter().chain(last).flatten().exactly_one().map_err(|_| {
                Error::Content(format!(
                    "array {number} is no state: it needs {CHANNELS} channels, one robot, and in each open cell one \
                     number of markers up to 9"
                ))
            })
        };
        arrays.into_iter().enumerate().map(text).collect::<Result<Vec<_>>>()?.join("\n").parse()
    }
}

fn map_text(
    height: usize,
    width: usize,
    is_set: impl Fn(usize, usize, usize) -> bool,
) -> Option<String> {
    let mut text = String::new();
    for (row, column) in iproduct!(0..height, 0..width) {
        let markers = (NO_MARKERS..CHANNELS)
            .filter(|&channel| is_set(row, column, channel))
            .exactly_one()
            .ok();
        let digit = markers.and_then(|channel| char::from_digit((channel - NO_MARKERS) as u32, 10));
        text.push(if is_set(row, column, WALL) { '#' } else { digit? });
        text.extend((column + 1 == width).then_some('\n'));
    }
    let robots = iproduct!(0..height, 0..width, Heading::ALL);
    let (row, column, heading) = robots
        .filter(|&(row, column, heading)| is_set(row, column, heading as usize))
        .exactly_one()
        .ok()?;
    Some(format!("{text}robot {row} {column} {}\n", heading.letter()))
}
