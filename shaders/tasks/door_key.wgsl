// The twin of src/world/tasks/door_key.rs.

const KEY = 0u;
const GOAL = 1u;
const DOORS = vec2u(2u, 3u);

fn start_task() {}

fn judge(action: Step) -> i32 {
    if action.effect == PICKED && robot == landmark(KEY) {
        flip_bits(landmark(DOORS.x), WALL);
        // A map with one door names it twice.
        flip_bits(landmark(DOORS.y), select(WALL, 0u, landmark(DOORS.x) == landmark(DOORS.y)));
        return 1;
    }
    if action.effect == PUT && robot == landmark(GOAL) {
        return 1;
    }
    return select(0, FAIL, action.effect == PICKED || action.effect == PUT);
}
