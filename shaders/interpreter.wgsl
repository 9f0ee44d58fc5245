// The bytecode interpreter, a step at a time; the twin of src/engine/cpu/machine.rs.

const RUNNING = 0u;
const FINISHED = 1u;
const NEEDS_LARGER_SET = 2u;
const GIVEN_UP = 3u;
const PROGRAM_ENDED = 4u;

// REPEATs that may run inside one another.
const COUNTERS = 8u;

var<private> code_start: u32;
var<private> address: u32;
var<private> calls: u32;
var<private> earlier_calls: u32;
var<private> actions: u32;
var<private> points: i32;
var<private> counters: array<u32, COUNTERS>;

fn start_episode(start: u32, state_index: u32) {
    code_start = start;
    address = 0u;
    calls = 0u;
    earlier_calls = 0u;
    actions = 0u;
    points = 0;
    counters = array<u32, COUNTERS>();
    start_world(state_index);
    start_seen();
}

// Goes on to the policy's next program, if there is one. The word before a program leads to it.
fn end_program() -> u32 {
    if is_scan() || code[code_start - 1u] == 0u {
        return FINISHED;
    }
    code_start += code[code_start - 1u];
    address = 0u;
    earlier_calls += calls;
    calls = 0u;
    counters = array<u32, COUNTERS>();
    forget_seen(code_start);
    return RUNNING;
}

// Performs and rewards an action. Returns whether the task or a crash ends the episode.
fn act(instruction: u32, ahead_is_clear: bool, past_limit: bool) -> bool {
    let origin = robot;
    let moves = has(instruction, MOVE);
    let advances = moves && ahead_is_clear && !past_limit;
    var effect = select(NO_EFFECT, ADVANCED, advances);
    var valid = ahead_is_clear || !moves;
    robot = select(robot, beside_robot(0u), advances);
    // A move that does not advance turns around.
    let turn = select(instruction % 4u, 0u, has(instruction, ON_MARKERS));
    heading = (heading + select(2u, turn, advances || !moves)) % 4u;

    let here = cell_byte(robot);
    var markers = here & MARKERS;
    if has(instruction, ON_MARKERS) {
        let puts = has(instruction, 1u);
        valid = markers != select(0u, MAX_MARKERS, puts);
        if valid {
            let after = select(markers - 1u, markers + 1u, puts);
            flip_bits(robot, markers ^ after);
            toggle_marker(robot, max(markers, after));
            markers = after;
            effect = select(PICKED, PUT, puts);
        }
    }

    let reward = judge(Step(effect, origin, markers, has(here, FLAG)));
    actions++;
    points += select(reward, -denominator, reward == FAIL);
    return reward == FAIL || points == denominator || (CRASHABLE && !valid);
}

fn end_of_repeat(instruction: u32) -> u32 {
    let operands = code[code_start + address + 1u];
    let counter = repeat_counter(operands);
    if counter >= COUNTERS {
        return GIVEN_UP;
    }
    let rounds = counters[counter] + 1u;
    let again = rounds < repeat_count(operands);
    counters[counter] = select(0u, rounds, again);
    address = select(exit_address(instruction), next_address(instruction), again);
    return RUNNING;
}

// Runs an instruction, or one more slot of a look-up in the revisit set. Unless `counts_actions`,
// an episode may go on past its end, as long as the return stays the same.
fn take_step(counts_actions: bool) -> u32 {
    let instruction = code[code_start + address];
    let kind = instruction & 63u;
    if kind == HALT {
        return PROGRAM_ENDED;
    }
    if kind == REPEAT {
        return end_of_repeat(instruction);
    }

    // One read serves every test and a move, so that lanes at different instructions share it.
    let senses_markers = kind % 4u == SENSES_MARKERS;
    let sensed_cell = cell_byte(select(beside_robot(kind % 4u), robot, senses_markers));
    let sensed = select(!has(sensed_cell, WALL), has(sensed_cell, MARKERS), senses_markers);
    let past_limit = calls == MAX_CALLS;
    var next = next_address(instruction);
    var has_ended = past_limit;
    var is_over = false;
    if kind < TEST {
        is_over = act(kind, sensed, past_limit);
    } else if sensed == has(kind, NEGATED) {
        next = exit_address(instruction);
    } else if has(kind, IS_LOOP) && !past_limit {
        if CYCLES_EARN_NOTHING && !counts_actions && !has(kind, IN_REPEAT) {
            has_ended = closes_cycle(loop_state(address));
        } else {
            let answer = visit(loop_state(address));
            if answer >= LOOK_AGAIN {
                return select(NEEDS_LARGER_SET, RUNNING, answer == LOOK_AGAIN);
            }
            has_ended = answer == WAS_SEEN;
        }
    }
    calls++;
    address = next;
    return select(select(RUNNING, PROGRAM_ENDED, has_ended), FINISHED, is_over);
}
