// Runs every listed program on every state. A lane takes a new episode whenever it has finished
// one, so short episodes do not wait for long ones.
//
// Mesa's lavapipe silently leaves all loops once a shader has made 65,535 iterations in total. So
// this kernel has two loops of fixed length and none inside them, and stays below that number.
const STEPS_PER_ROUND = 16u;
const ROUNDS = 3500u;
// No episode starts later than this, which leaves each 40,000 steps.
const LAST_START = 1000u;

// Tier 0 runs all episodes with small revisit sets. Each later one reruns those that needed more.
struct Tier {
    number: u32,
    seen_slots: u32,
    shards: u32,
    // No entry of `scratch` has one of the LAST_START tags after this.
    first_tag: u32,
    retry_capacity: u32,
    // In a scan, neighbour n's code starts at `first_slot + n * slot_words`. Otherwise these are
    // 0, and `outputs` gets a report for each episode.
    first_slot: u32,
    slot_words: u32,
}

@group(0) @binding(0) var<uniform> tier: Tier;
@group(0) @binding(1) var<storage, read> code: array<u32>;
@group(0) @binding(2) var<storage, read> states: array<State>;
@group(0) @binding(3) var<storage, read_write> queue: Queue;
// For each lane: its grid if that is large, then its revisit set.
@group(0) @binding(4) var<storage, read_write> scratch: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> outputs: array<atomic<u32>>;

var<private> lane_memory: u32;
var<private> tag: u32;

// All programs run on one group of states before any runs on the next. By then many neighbours
// are out of the race.
const GROUPS = (STATE_COUNT + 7u) / 8u;
const GROUP_STATES = (STATE_COUNT + GROUPS - 1u) / GROUPS;
const NO_EPISODE = 0xffffffffu;

fn is_scan() -> bool { return tier.slot_words != 0u; }
fn tally_of(start: u32) -> u32 { return (start - tier.first_slot) / tier.slot_words * TALLY_WORDS; }

// Episode e is program `e / STATE_COUNT` on state `e % STATE_COUNT`.
fn episode_of(job: u32, programs: u32) -> u32 {
    if tier.number > 0u {
        return queue.retries[(tier.number - 1u) * tier.retry_capacity + job];
    }
    let state_index = job / (programs * GROUP_STATES) * GROUP_STATES + job % GROUP_STATES;
    let program = job / GROUP_STATES % programs;
    return select(NO_EPISODE, program * STATE_COUNT + state_index, state_index < STATE_COUNT);
}

// Returns whether there is anything to run.
fn begin(episode: u32) -> bool {
    if episode == NO_EPISODE {
        return false;
    }
    let start = code[episode / STATE_COUNT];
    if is_scan() {
        let tally = tally_of(start);
        if atomicLoad(&outputs[tally + SHORTFALL]) >= atomicLoad(&outputs[tally + ALLOWED]) {
            return false;
        }
    }
    tag++;
    start_episode(start, episode % STATE_COUNT);
    return true;
}

// An episode that is given up, or finds no room among the retries, leaves no trace. The host sees
// that it is missing.
fn conclude(episode: u32, status: u32) {
    if status == NEEDS_LARGER_SET && tier.number + 1u < TIERS {
        let index = atomicAdd(&queue.passed_on[tier.number], 1u);
        if index < tier.retry_capacity {
            queue.retries[tier.number * tier.retry_capacity + index] = episode;
        }
    } else if status == FINISHED && is_scan() {
        let tally = tally_of(code_start);
        atomicAdd(&outputs[tally + SHORTFALL], u32(denominator - points) * states[state].weight);
        atomicAdd(&outputs[tally + SETTLED], 1u);
    } else if status == FINISHED {
        atomicStore(&outputs[episode], ((actions + 1u) << 16u) | (u32(points) & 0xffffu));
    }
}

fn count_work(episodes: u32, all_calls: u32) {
    if all_calls + episodes > 0u {
        atomicAdd(&queue.episodes, episodes);
        if atomicAdd(&queue.calls_low, all_calls) + all_calls < all_calls {
            atomicAdd(&queue.calls_high, 1u);
        }
    }
}

@compute @workgroup_size(WORKGROUP_LANES)
fn run(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) workgroup: vec3u) {
    let programs = atomicLoad(&queue.programs);
    var jobs = programs * GROUP_STATES * GROUPS;
    if tier.number > 0u {
        // The list of retries is not complete until the tiers before this one are.
        if atomicLoad(&queue.more[0]) + atomicLoad(&queue.more[tier.number - 1u]) > 0u {
            return;
        }
        jobs = min(atomicLoad(&queue.passed_on[tier.number - 1u]), tier.retry_capacity);
    }
    lane_memory = id.x * (SCRATCH_GRID_ENTRIES + tier.seen_slots);
    tag = tier.first_tag;
    let shard = workgroup.x % tier.shards;

    var episode: u32;
    var is_running = false;
    var finished = 0u;
    var all_calls = 0u;
    var is_drained = false;
    for (var round = 0u; round < ROUNDS; round++) {
        if !is_running {
            if round >= LAST_START {
                break;
            }
            // Shards take turns in runs of 32 jobs, so that neighbouring lanes share programs.
            let ticket = atomicAdd(&queue.shards[tier.number * SHARDS + shard].tickets, 1u);
            let job = (ticket / 32u * tier.shards + shard) * 32u + ticket % 32u;
            is_drained = job >= jobs;
            if is_drained {
                break;
            }
            episode = episode_of(job, programs);
            is_running = begin(episode);
        }
        if is_running {
            var status = RUNNING;
            for (var step = 0u; step < STEPS_PER_ROUND && status == RUNNING; step++) {
                status = take_step(!is_scan());
            }
            // Not in the loop above, where every step would pay for it.
            if status == PROGRAM_ENDED {
                status = end_program();
            }
            if status != RUNNING {
                conclude(episode, status);
                finished += u32(status == FINISHED);
                all_calls += earlier_calls + calls;
                is_running = false;
            }
        }
    }
    if !is_drained {
        atomicStore(&queue.more[tier.number], 1u);
    }
    count_work(finished, all_calls);
}
