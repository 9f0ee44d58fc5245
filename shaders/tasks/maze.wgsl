// The twin of src/world/tasks/maze.rs.

fn start_task() {}

fn judge(action: Step) -> i32 {
    return i32(robot == landmark(0u));
}
