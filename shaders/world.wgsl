// One lane's robot and grid, and what a task's reward sees of them. The grid is planes of bits, and for a
// plane P, src/engine/gpu/planes.rs writes the functions `P_at(cell)` and `flip_P(cell, bits)`.
//
// table.wgsl or snake.wgsl defines `judge`, the twin of `Judge::judge`, and what it remembers as a
// `TaskState`.

const MAX_MARKERS = 10u;

// Packed by src/engine/gpu/layout.rs.
struct State {
    // What the state adds to a shortfall at least, for each set of actions.
    least_shortfalls: array<u32, ACTION_SETS>,
    // The robot's cell with its heading above 16 bits, the denominator, and the first landmark.
    start: vec4u,
    walls: array<vec4u, WALLS_VECTORS>,
    // The class of each wall that can open. Such a one is not among the `walls`.
    doors: array<vec4u, DOORS_VECTORS>,
    classes: array<vec4u, CLASSES_VECTORS>,
    markers: array<vec4u, MARKERS_VECTORS>,
    // The cell that stands for each in the revisit rule, if HAS_ALIASES.
    aliases: array<vec4u, ALIASES_VECTORS>,
    // Snake's food. A cell, and then the next landmark that lies on another: its index above 16 bits and its cell.
    landmarks: array<vec2u, LANDMARKS>,
    // The shortfall of a missed point; see src/world/shortfall.rs.
    weight: u32,
}

@group(0) @binding(7) var<storage, read> states: array<State>;

// An action that has been performed. One that was invalid has none of the three effects.
struct Performed {
    // The robot's cell before it.
    origin: u32,
    advanced: bool,
    picked: bool,
    put: bool,
    // The markers on the robot's cell after it.
    markers: u32,
}

struct Reward {
    points: i32,
    fails: bool,
    // Whether it earns, loses or edits anything that `task_key` does not show.
    is_eventful: bool,
    // Whether the action counts as invalid.
    is_invalid: bool,
}

fn start_world() {
    let start = states[lane.state].start;
    lane.robot = start.x & 0xffffu;
    lane.heading = start.x >> 16u;
    lane.points = 0;
    lane.denominator = i32(start.y);
    start_planes();
    start_task();
}

// From the top row, north leads off the grid.
fn is_wall(cell: u32) -> bool {
    return (walls_at(cell) != 0u) | is_shut_door(cell) | (STARTS_IN_WALL & (i32(cell) < 0));
}

// Every change of markers comes through here. A count that does not fit its plane spoils the next
// cell's, but the put that makes it ends the episode.
fn set_markers(cell: u32, before: u32, after: u32) {
    flip_markers(cell, before ^ after);
    toggle_marker(before != after, cell, max(before, after));
}

// The cell next to `cell`, in a direction that counts modulo 4.
fn beside(cell: u32, way: u32) -> u32 {
    // A byte for each direction holds its stride plus WIDTH. For south on the widest grid, that is 256.
    const STRIDES = ((WIDTH + 1u) << 8u) | ((2u * WIDTH % 256u) << 16u) | ((WIDTH - 1u) << 24u);
    let carry = select(0u, 256u, (WIDTH == 128u) & (way % 4u == 2u));
    return cell + ((STRIDES >> (8u * way % 32u)) & 255u) + carry - WIDTH;
}

fn is_walled_in() -> bool {
    let cell = lane.robot;
    return is_wall(cell - 1u) & is_wall(cell + 1u) & is_wall(cell - WIDTH) & is_wall(cell + WIDTH);
}

// Any plane that is too large for registers is held as its difference from the initial one. An entry
// of the lane's memory has two words of that, and counts as zero unless it names the episode.
fn changes_in(word: u32) -> vec2u {
    let held = lane_memory[own_memory() + SMALL_SET_SLOTS + word / 2u];
    return select(vec2u(0u), held.xy, all(held.zw == lane.episode));
}

fn changed_bits(word: u32) -> u32 {
    let changes = changes_in(word);
    return select(changes.x, changes.y, has(word, 1u));
}

fn change_bits(word: u32, bits: u32) {
    if bits != 0u {
        let flipped = changes_in(word) ^ select(vec2u(bits, 0u), vec2u(0u, bits), has(word, 1u));
        lane_memory[own_memory() + SMALL_SET_SLOTS + word / 2u] = vec4u(flipped, lane.episode);
    }
}
