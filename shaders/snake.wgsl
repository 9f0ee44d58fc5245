// The twin of src/world/snake.rs. Each meal is a point, so the points count them. If TASK_CHANGES_MARKERS,
// food and body are markers.

const EAST = 1u;
// A lane gives up after so many rejected draws, to stay within lavapipe's limit on iterations.
const MOST_DRAWS = 48u;

struct TaskState {
    // The landmark that is the current food, and its cell.
    food: u32,
    food_cell: u32,
    // The body without the robot's own cell: its oldest cell, its length, and the direction of the
    // move from each of its cells, in two bits each with the newest on the right.
    tail_end: u32,
    tail_length: u32,
    tail_ways: vec2u,
}

fn start_task() {
    lane.task = TaskState(0u, states[lane.state].start.z, lane.robot, 0u, vec2u(0u));
}

// The key tells apart any two of the task's states that have the same robot and points.
const HAS_TASK_KEY = true;
fn task_key() -> vec2u { return lane.task.tail_ways | vec2u(0u, lane.task.tail_length << 24u); }

fn is_shut_door(cell: u32) -> bool { return false; }

// Returns whether the cell was full.
fn mark(cell: u32) -> bool {
    let markers = markers_at(cell);
    set_markers(cell, markers, min(markers + 1u, MAX_MARKERS));
    return markers == MAX_MARKERS;
}

fn unmark_if(unmarks: bool, cell: u32) {
    let markers = markers_at(cell);
    set_markers(cell, markers, markers - u32(unmarks & (markers != 0u)));
}

fn draw_unseen_food() {
    let next = states[lane.state].landmarks[lane.task.food + 1u];
    let is_rejected = (lane.heading == EAST) & (next.x == lane.robot);
    lane.task.food = select(lane.task.food + 1u, next.y >> 16u, is_rejected);
    lane.task.food_cell = select(next.x, next.y & 0xffffu, is_rejected);
}

fn draw_marked_food(origin: u32) {
    for (var draws = 0u; draws < MOST_DRAWS; draws++) {
        lane.task.food++;
        let cell = states[lane.state].landmarks[lane.task.food].x;
        lane.task.food_cell = cell;
        if (cell != lane.robot) & (cell != origin) & (classes_at(cell) == 0u) {
            return;
        }
    }
    lane.status = GIVEN_UP;
}

fn move_tail(origin: u32, meals: u32) {
    let old = lane.task.tail_ways;
    let ways = vec2u((old.x << 2u) | lane.heading, (old.y << 2u) | (old.x >> 30u));
    let length = lane.task.tail_length;
    let drops = length >= meals + FIRST_TAIL;
    let shift = 2u * (length % 16u);
    let oldest = select(0u, select(ways.x, ways.y, length >= 16u) >> shift, drops);
    lane.task.tail_ways = ways ^ select(vec2u(oldest << shift, 0u), vec2u(0u, oldest << shift), length >= 16u);
    flip_classes(origin, 1u);
    flip_classes(lane.task.tail_end, u32(drops));
    if TASK_CHANGES_MARKERS {
        unmark_if(drops, lane.task.tail_end);
    }
    lane.task.tail_end = select(lane.task.tail_end, beside(lane.task.tail_end, oldest), drops);
    lane.task.tail_length += u32(!drops);
}

fn judge(action: Performed) -> Reward {
    let ate = lane.robot == lane.task.food_cell;
    let meals = lane.points + i32(ate);
    var overflows = false;
    if ate & (meals < lane.denominator) {
        if TASK_CHANGES_MARKERS {
            unmark_if(true, lane.robot);
            draw_marked_food(action.origin);
            overflows = mark(lane.task.food_cell);
        } else {
            draw_unseen_food();
        }
    }
    let collides = action.advanced & (classes_at(lane.robot) != 0u);
    if action.advanced {
        if TASK_CHANGES_MARKERS {
            overflows |= mark(action.origin);
        }
        move_tail(action.origin, u32(meals));
    }
    return Reward(i32(ate), collides, ate, overflows);
}
