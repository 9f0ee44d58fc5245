// One lane's grid and robot, and what a task's rule sees of them. Cells are the bytes of
// src/world/grid.rs, four to a word.
//
// Needs `scratch`, and `states` with STATE_WORDS for each state: the robot's cell, its heading,
// the denominator, GRID_WORDS of cells, then the landmarks.
//
// A file of tasks/ defines `fn judge(action: Step) -> i32`, the twin of `Rules::judge`. It returns
// points or FAIL, and must hold no loop (see FUEL in interpreter.wgsl).

const MARKERS = 0x0fu;
const FLAG = 0x40u;
const WALL = 0x80u;
const MAX_MARKERS = 10u;
const EAST = 1u;

const NO_EFFECT = 0u;
const ADVANCED = 1u;
const PICKED = 2u;
const PUT = 3u;

const FAIL = -0x10000i;

struct Step {
    effect: u32,
    // The robot's cell before the action.
    origin: u32,
    // The markers and the flag of the robot's cell after it.
    markers: u32,
    flagged: bool,
}

const GRID_IS_PRIVATE = SCRATCH_GRID_WORDS == 0u;

var<private> robot: u32;
var<private> heading: u32;
var<private> denominator: i32;
var<private> state_start: u32;
var<private> scratch_grid_start: u32;
var<private> private_grid: array<u32, max(1u, GRID_WORDS - SCRATCH_GRID_WORDS)>;

fn start_world(state: u32, memory: u32) {
    state_start = state * STATE_WORDS;
    robot = states[state_start];
    heading = states[state_start + 1u];
    denominator = i32(states[state_start + 2u]);
    scratch_grid_start = memory;
    if GRID_IS_PRIVATE {
        for (var word = 0u; word < GRID_WORDS; word++) {
            private_grid[word] = initial_word(word);
        }
    }
}

fn initial_word(word: u32) -> u32 { return states[state_start + 3u + word]; }

fn cell_byte(cell: u32) -> u32 {
    var word: u32;
    if GRID_IS_PRIVATE {
        word = private_grid[cell / 4u];
    } else {
        // A large grid is kept as its difference from the initial one, which saves copying it.
        word = initial_word(cell / 4u) ^ scratch[scratch_grid_start + cell / 4u];
    }
    return (word >> (8u * (cell % 4u))) & 0xffu;
}

fn flip_bits(cell: u32, bits: u32) {
    let in_word = bits << (8u * (cell % 4u));
    if GRID_IS_PRIVATE {
        private_grid[cell / 4u] ^= in_word;
    } else {
        scratch[scratch_grid_start + cell / 4u] ^= in_word;
    }
}

// The cell next to the robot's, so many quarter turns clockwise from its heading.
fn beside_robot(quarters: u32) -> u32 {
    let way = (heading + quarters) % 4u;
    let stride = select(WIDTH, 1u, way % 2u == 1u);
    return select(robot - stride, robot + stride, way == 1u || way == 2u);
}

fn landmark_word(index: u32) -> u32 { return states[state_start + 3u + GRID_WORDS + index]; }
fn landmark(index: u32) -> u32 { return landmark_word(index) & 0xffffu; }
// The index of the next landmark that lies on another cell.
fn next_landmark_elsewhere(index: u32) -> u32 { return landmark_word(index) >> 16u; }
