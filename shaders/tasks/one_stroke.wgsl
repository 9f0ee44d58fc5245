// The twin of src/world/tasks/one_stroke.rs.

fn start_task() {}

fn judge(action: Step) -> i32 {
    if action.effect != ADVANCED {
        return 0;
    }
    flip_bits(action.origin, WALL);
    return 1;
}
