// The twin of src/world/tasks/top_off.rs.

fn start_task() {}

fn judge(action: Step) -> i32 {
    if action.effect == PUT {
        return select(FAIL, 1, action.flagged && action.markers == 2u);
    }
    if action.effect == PICKED {
        return select(FAIL, -1, action.flagged && action.markers == 1u);
    }
    return 0;
}
