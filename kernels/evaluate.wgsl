// Runs one episode per lane. src/engine/gpu/layout.rs puts the constants and the files of shaders/
// in front of this one.

struct Dispatch {
    // This dispatch does jobs `first` to `first + lanes`.
    first: u32,
    lanes: u32,
    // The slots of each lane's revisit set: a power of two.
    seen_slots: u32,
    // Whether job j is episode `listed[j]`, and not episode j.
    is_listed: u32,
}

@group(0) @binding(0) var<uniform> dispatch: Dispatch;
@group(0) @binding(1) var<storage, read> code: array<u32>;
@group(0) @binding(2) var<storage, read> states: array<u32>;
@group(0) @binding(3) var<storage, read> listed: array<u32>;
// Zeroed before each dispatch. For each lane: its grid if that is large, then its revisit set.
@group(0) @binding(4) var<storage, read_write> scratch: array<u32>;
@group(0) @binding(5) var<storage, read_write> reports: array<u32>;

@compute @workgroup_size(WORKGROUP_LANES)
fn evaluate(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= dispatch.lanes {
        return;
    }
    let job = dispatch.first + id.x;
    var episode = job;
    if dispatch.is_listed != 0u {
        episode = listed[job];
    }
    let memory = id.x * (SCRATCH_GRID_WORDS + 2u * dispatch.seen_slots);
    start_world(episode % STATE_COUNT, memory);
    start_seen(memory + SCRATCH_GRID_WORDS, dispatch.seen_slots);
    reports[job] = run_episode(program_start(episode / STATE_COUNT));
}
