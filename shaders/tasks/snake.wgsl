// The twin of src/world/tasks/snake.rs.

const MEALS = 20u;
const RING = 32u;

var<private> meals: u32;
// The landmark that is the current food.
var<private> food: u32;
// The body without the robot's own cell: entries `dropped` to `pushed` of a ring.
var<private> tail: array<u32, RING>;
var<private> pushed: u32;
var<private> dropped: u32;

fn start_task() {
    meals = 0u;
    food = 0u;
    pushed = 0u;
    dropped = 0u;
}

fn judge(action: Step) -> i32 {
    let ate = robot == landmark(food);
    if ate {
        meals++;
        if meals < MEALS {
            food++;
            if heading == EAST && landmark(food) == robot {
                food = next_landmark_elsewhere(food);
            }
        }
    }
    if action.effect == ADVANCED {
        if action.flagged {
            return FAIL;
        }
        flip_bits(action.origin, FLAG);
        tail[pushed % RING] = action.origin;
        pushed++;
        if pushed - dropped > meals + 1u {
            flip_bits(tail[dropped % RING], FLAG);
            dropped++;
        }
    }
    return i32(ate);
}
