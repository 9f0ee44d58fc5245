// The twin of src/world/tasks/four_corners.rs.

fn start_task() {}

fn judge(action: Step) -> i32 {
    if action.effect == PUT {
        return select(FAIL, 1, action.flagged && action.markers == 1u);
    }
    return -i32(action.effect == PICKED);
}
