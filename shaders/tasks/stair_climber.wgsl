// The twin of src/world/tasks/stair_climber.rs.

fn start_task() {}

fn judge(action: Step) -> i32 {
    if robot == landmark(0u) {
        return 1;
    }
    return select(FAIL, 0, action.flagged);
}
