// The bytecode interpreter, a step at a time; the twin of src/engine/cpu/machine.rs. Unless
// COUNTS_ACTIONS, an episode may stop early or late, as long as its return stays the same.

// `REPEAT`s that may run inside one another.
const COUNTERS = 4u;
// A CPU is hundreds of times as fast as one lane, so it gets the episodes that are longer than this.
// That also keeps each counter within its 16 bits.
const MAX_LANE_CALLS = 65000u;

const FINDS_CYCLES = !COUNTS_ACTIONS && (MARKERS_EARN_NOTHING || MARKERS_GO_ONE_WAY);

// The calls that this dispatch has made, less `lane.calls`.
var<private> earlier_calls: u32;

fn go_to(address: u32) {
    lane.address = address;
    lane.instruction = code[lane.code_start + address];
}

fn start_program(code_start: u32) {
    lane.code_start = code_start;
    earlier_calls += lane.calls;
    lane.calls = 0u;
    lane.counters = vec2u(0u);
    start_seen();
    start_cycles();
    go_to(0u);
    lane.status = select(RUNNING, PROGRAM_ENDED, lane.instruction == HALT);
}

fn start_episode() {
    lane.episode.x++;
    lane.episode.y += u32(lane.episode.x == 0u);
    lane.tracked = u32(!COUNTS_ACTIONS);
    start_world();
}

// A wave whose lanes are at different instructions runs all branches, and pays for each in masks. So
// the step computes with selects, and branches only around memory and the task's rule. `&` stands
// for `&&`, which would be a branch.

// Performs and rewards an action.
fn act(kind: u32, markers: u32, ahead: u32, is_clear: bool, past_limit: bool) {
    let origin = lane.robot;
    let moves = kind == MOVE;
    let advances = moves & is_clear & !past_limit;
    lane.robot = select(origin, ahead, advances);
    // A move that does not advance turns around.
    let turn = select(kind, 0u, kind >= ON_MARKERS);
    lane.heading = (lane.heading + select(turn, 2u, moves & !advances)) % 4u;

    let picks = (kind == PICK_MARKER) & (markers != 0u);
    let puts = (kind == PUT_MARKER) & (markers != MAX_MARKERS);
    let after = markers + u32(puts) - u32(picks);
    set_markers(origin, markers, after);
    if MARKERS_EARN_NOTHING {
        lane.milestone.since |= select(0u, MOVED_MARKERS, picks | (puts & (markers == 0u)));
    }

    let under_robot = select(after, markers_at(lane.robot), MOVES_READ_MARKERS & advances);
    let reward = judge(Performed(origin, advances, picks, puts, under_robot));
    lane.tracked += u32(COUNTS_ACTIONS);
    lane.points += select(reward.points, -lane.denominator, reward.fails);
    if CLAMPS_POINTS {
        lane.points = clamp(lane.points, -lane.denominator, lane.denominator);
    }
    if FINDS_CYCLES {
        forget_milestone_if(reward.is_eventful | (MARKERS_GO_ONE_WAY & (picks | puts)));
    }
    let fails = reward.fails | (CLAMPS_POINTS & (lane.points == -lane.denominator));
    let is_invalid = (moves & !is_clear) | ((kind >= ON_MARKERS) & !picks & !puts) | reward.is_invalid;
    let is_stuck = (CLOSES_WALLS & MARKERS_EARN_NOTHING & !COUNTS_ACTIONS) & is_walled_in();
    let is_over = fails | (lane.points == lane.denominator) | (CRASHABLE & is_invalid) | is_stuck;
    let goes_on = !is_over | (TASK_CHANGES_MARKERS & (lane.status == GIVEN_UP));
    lane.status = select(select(FINISHED, FAILED, COUNTS_ACTIONS & fails), lane.status, goes_on);
}

// Counts a round of a `REPEAT`. Returns the address to go to.
fn count_repetition() -> u32 {
    let operands = code[lane.code_start + lane.address + 1u];
    let counter = repeat_counter(operands);
    lane.status = select(RUNNING, GIVEN_UP, counter >= COUNTERS);
    let shift = 16u * (counter % 2u);
    let rounds = (select(lane.counters.x, lane.counters.y, counter >= 2u) >> shift) & 0xffffu;
    let again = rounds + 1u < repeat_count(operands);
    let added = select(0u - rounds, 1u, again) << shift;
    lane.counters += select(vec2u(added, 0u), vec2u(0u, added), counter >= 2u);
    // It is no call.
    lane.calls--;
    return select(exit_address(lane.instruction), next_address(lane.instruction), again);
}

// Runs an instruction, or looks at one more slot of the revisit set.
fn take_step() {
    let kind = lane.instruction & 63u;
    if !COUNTS_ACTIONS {
        lane.tracked |= 1u << (lane.address % 32u);
    }
    // These two reads serve every test and action.
    let markers = markers_at(lane.robot);
    let next_cell = beside(lane.robot, lane.heading + kind);
    let is_clear = !is_wall(next_cell);
    let past_limit = lane.calls == MAX_CALLS;
    lane.status = select(RUNNING, PROGRAM_ENDED, past_limit);
    lane.calls++;

    let senses_markers = (kind & (TEST | 3u)) == (TEST | SENSES_MARKERS);
    let sensed = (senses_markers & (markers != 0u)) | (!senses_markers & is_clear);
    let fails = (kind >= TEST) & (sensed == has(kind, NEGATED));
    var successor = select(next_address(lane.instruction), exit_address(lane.instruction), fails);
    if MARKERS_EARN_NOTHING {
        lane.milestone.since |= select(0u, SENSED_MARKERS, senses_markers);
    }

    let place = (lane.address << 16u) | (lane.robot << 2u) | lane.heading;
    let enters_loop = ((kind & (TEST | IS_LOOP)) == (TEST | IS_LOOP)) & !fails & !past_limit;
    // Outside a `REPEAT`, a revisit in such a task starts an idle cycle, which needs no memory to find.
    if enters_loop & (!(FINDS_CYCLES & CYCLES_EARN_NOTHING) | has(kind, IN_REPEAT)) {
        visit(select(place, place ^ ((lane.robot ^ aliases_at(lane.robot)) << 2u), HAS_ALIASES));
    }
    let looks_again = lane.seen.probes != 0u;
    successor = select(successor, lane.address, looks_again);
    lane.calls -= u32(looks_again);
    if FINDS_CYCLES {
        lane.status = select(lane.status, PROGRAM_ENDED, closes_idle_cycle(enters_loop & !looks_again, place));
    }

    if kind < REPEAT {
        act(kind, markers, next_cell, is_clear, past_limit);
    }
    if kind == REPEAT {
        successor = count_repetition();
    }
    go_to(successor);
    lane.status = select(lane.status, PROGRAM_ENDED, (lane.status == RUNNING) & (lane.instruction == HALT));
}
