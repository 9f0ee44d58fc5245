// The bytecode interpreter; the twin of src/engine/cpu/machine.rs.

// Mesa's lavapipe silently leaves all loops once a shader has made 65,535 iterations in total. So
// an episode is a single loop with none inside it, which stops by itself below that number. An
// iteration is an instruction, or one more slot of a look-up in the revisit set.
const FUEL = 60000u;
// REPEATs that may run inside one another.
const COUNTERS = 8u;

// A report holds the actions plus one in its upper half and the points in its lower half, or is
// one of these two. src/engine/gpu/layout.rs reads it.
const UNFINISHED = 0u;
const NEEDS_LARGER_SET = 1u;

var<private> points: i32;
var<private> actions: u32;
var<private> counters: array<u32, COUNTERS>;

fn finished() -> u32 { return ((actions + 1u) << 16u) | (u32(points) & 0xffffu); }

// Performs and rewards an action. Returns whether that ends the episode.
fn act(action: u32, ahead_is_clear: bool, past_limit: bool) -> bool {
    let origin = robot;
    var effect = NO_EFFECT;
    var valid = true;
    if action == MOVE && ahead_is_clear && !past_limit {
        robot = beside_robot(0u);
        effect = ADVANCED;
    } else if action <= TURN_RIGHT {
        // A move that does not advance turns around.
        valid = action != MOVE;
        heading = (heading + select(select(1u, 3u, action == TURN_LEFT), 2u, !valid)) % 4u;
    }

    let here = cell_byte(robot);
    var markers = here & MARKERS;
    if action >= PICK_MARKER {
        let puts = action == PUT_MARKER;
        valid = markers != select(0u, MAX_MARKERS, puts);
        if valid {
            let after = select(markers - 1u, markers + 1u, puts);
            flip_bits(robot, markers ^ after);
            toggle_marker(robot, max(markers, after));
            markers = after;
            effect = select(PICKED, PUT, puts);
        }
    }

    let reward = judge(Step(effect, origin, markers, (here & FLAG) != 0u));
    actions++;
    points += select(reward, -denominator, reward == FAIL);
    return reward == FAIL || points == denominator || past_limit || (CRASHABLE && !valid);
}

// Runs the program at `code[start]` in the lane's world, and returns the report.
fn run_episode(start: u32) -> u32 {
    var at = 0u;
    var calls = 0u;
    for (var fuel = FUEL; fuel > 0u; fuel--) {
        let instruction = code[start + at];
        let op = opcode(instruction);
        if op == HALT {
            return finished();
        }
        if op == REPEAT {
            let operands = code[start + at + 1u];
            let counter = repeat_counter(operands);
            if counter >= COUNTERS {
                return UNFINISHED;
            }
            let rounds = counters[counter] + 1u;
            let again = rounds < repeat_count(operands);
            counters[counter] = select(0u, rounds, again);
            at = select(exit_address(instruction), next_address(instruction), again);
            continue;
        }

        // One read serves every test and a move, so that lanes at different instructions share it.
        let senses_markers = op == MARKERS_PRESENT;
        let sensed_cell = cell_byte(select(beside_robot(op % 4u), robot, senses_markers));
        let sensed = select((sensed_cell & WALL) == 0u, (sensed_cell & MARKERS) != 0u, senses_markers);
        let past_limit = calls == MAX_CALLS;
        var next = next_address(instruction);
        if op <= PUT_MARKER {
            if act(op, sensed, past_limit) {
                return finished();
            }
        } else if past_limit {
            return finished();
        } else if sensed == is_negated(instruction) {
            next = exit_address(instruction);
        } else if is_loop(instruction) {
            let answer = visit(at);
            if answer == LOOK_AGAIN {
                continue;
            }
            if answer != IS_NEW {
                return select(NEEDS_LARGER_SET, finished(), answer == WAS_SEEN);
            }
        }
        calls++;
        at = next;
    }
    return UNFINISHED;
}
