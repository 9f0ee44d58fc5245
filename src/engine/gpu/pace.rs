//! A device's measured speed, and the sizes that follow from it.

/// What one lane gets of a GPU that holds as many as it can: an H100 has 132 multiprocessors, and
/// each runs 64 integer operations a cycle for the 1,024 lanes that its registers have room for.
const OPERATIONS_PER_LANE_SECOND: f64 = 1e8;
/// What a call is taken to cost, with all that goes with it.
const OPERATIONS_PER_CALL: f64 = 500.0;
pub const MIN_LANES: usize = 1 << 9;
/// The most episodes that a GPU runs at once.
pub const MAX_LANES: usize = 1 << 18;

/// A device's integer operations a second.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace(pub f64);

impl Pace {
    /// The lanes that fill the device: a power of two. A step then takes about as long on any device,
    /// so a dispatch of a thousand steps takes some milliseconds.
    pub fn lanes(self) -> usize {
        let lanes = (self.0 / OPERATIONS_PER_LANE_SECOND).clamp(MIN_LANES as f64, MAX_LANES as f64);
        1 << lanes.log2().round() as u32
    }

    /// An estimate for the interpreter.
    pub fn calls_per_second(self) -> f64 {
        self.0 / OPERATIONS_PER_CALL
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_follow_the_pace_between_their_limits() {
        // An H100, an M1 Max and an Intel UHD 630: their integer units times their clocks.
        let paces = [8448.0 * 1.7e9, 4096.0 * 1.3e9, 192.0 * 1.1e9, 0.0, f64::INFINITY];
        assert_eq!(paces.map(|pace| Pace(pace).lanes()), [1 << 17, 1 << 16, 2048, 512, 1 << 18]);
    }
}
