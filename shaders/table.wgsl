// The reward of a task that is a table; the twin of src/world/table.rs. `look_up` and the constants of
// an entry's bits come from src/engine/gpu/reward.rs.

struct TaskState {
    stage: u32,
    // A bit for each class of doors.
    opened: u32,
}

fn start_task() { lane.task = TaskState(0u, 0u); }

// Every edit ends the search for a cycle, so none needs a key.
const HAS_TASK_KEY = false;
fn task_key() -> vec2u { return vec2u(0u); }

fn is_shut_door(cell: u32) -> bool {
    return HAS_DOORS && !has((lane.task.opened | 1u) >> doors_at(cell), 1u);
}

fn judge(action: Performed) -> Reward {
    let kind = classes_at(lane.robot);
    let entry = look_up(action, kind);
    if CHANGES_CLASSES {
        flip_classes(lane.robot, select(0u, kind ^ (entry & 7u), has(entry, BECOMES)));
    }
    if CLOSES_WALLS {
        let is_new = !(STARTS_IN_WALL && walls_at(action.origin) != 0u);
        flip_walls(action.origin, u32(has(entry, WALL_BEHIND) & is_new));
    }
    if HAS_DOORS {
        lane.task.opened |= 1u << ((entry >> OPEN_SHIFT) & 7u);
    }
    if HAS_STAGES {
        lane.task.stage = max(lane.task.stage, (entry >> STAGE_SHIFT) & 3u);
    }
    return Reward(i32(entry) >> POINTS_SHIFT, has(entry, FAILS), entry != 0u, false);
}
