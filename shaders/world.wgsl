// One lane's robot and initial state, and what a task's rule sees of them. Cells are the bytes of
// src/world/grid.rs, four to a word. One of the two grid_*.wgsl files holds them.
//
// A file of tasks/ defines `fn judge(action: Step) -> i32`, the twin of `Rules::judge`, which
// returns points or FAIL, and `fn start_task()`. Neither may hold a loop (see kernels/run.wgsl).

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

// Packed by src/engine/gpu/layout.rs.
struct State {
    robot: u32,
    heading: u32,
    denominator: i32,
    // The shortfall of a missed point; see src/world/shortfall.rs.
    weight: u32,
    grid: array<u32, GRID_WORDS>,
    landmarks: array<u32, LANDMARKS>,
}

struct Step {
    effect: u32,
    // The robot's cell before the action.
    origin: u32,
    // The markers and the flag of the robot's cell after it.
    markers: u32,
    flagged: bool,
}

var<private> state: u32;
var<private> robot: u32;
var<private> heading: u32;
var<private> denominator: i32;

fn start_world(index: u32) {
    state = index;
    robot = states[state].robot;
    heading = states[state].heading;
    denominator = states[state].denominator;
    start_grid();
    start_task();
}

fn cell_byte(cell: u32) -> u32 { return (grid_word(cell / 4u) >> (8u * (cell % 4u))) & 0xffu; }
fn flip_bits(cell: u32, bits: u32) { flip_in_word(cell / 4u, bits << (8u * (cell % 4u))); }

// The cell next to the robot's, so many quarter turns clockwise from its heading.
fn beside_robot(quarters: u32) -> u32 {
    let way = (heading + quarters) % 4u;
    let stride = select(WIDTH, 1u, way % 2u == 1u);
    return select(robot - stride, robot + stride, way == 1u || way == 2u);
}

fn landmark(index: u32) -> u32 { return states[state].landmarks[index] & 0xffffu; }
// The index of the next landmark that lies on another cell.
fn next_landmark_elsewhere(index: u32) -> u32 { return states[state].landmarks[index] >> 16u; }
