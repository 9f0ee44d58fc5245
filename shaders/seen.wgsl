// The revisit rule. A state is its place (loop, cell and heading) and a 64-bit hash of the markers:
// the XOR of a key for every marker that was added or removed.

const IS_NEW = 0u;
const WAS_SEEN = 1u;
const LOOK_AGAIN = 2u;
const SET_IS_FULL = 3u;

var<private> markers_hash: vec2u;
var<private> seen_count: u32;
// How many slots the current look-up has passed.
var<private> seen_probes: u32;
var<private> milestone: vec3u;
var<private> loop_visits: u32;

fn start_seen() {
    markers_hash = vec2u(0u);
    seen_count = 0u;
    seen_probes = 0u;
    // No state is all zero, because cell 0 is a wall.
    milestone = vec3u(0u);
    loop_visits = 0u;
}

// MurmurHash3's finaliser, on two words at once.
fn scramble(input: vec2u) -> vec2u {
    var words = (input ^ (input >> vec2u(16u))) * 0x85ebca6bu;
    words = (words ^ (words >> vec2u(13u))) * 0xc2b2ae35u;
    return words ^ (words >> vec2u(16u));
}

// A hash that starts from another `salt` matches no state so far, which is as good as emptying the
// set. The salt is scrambled twice so that it is no marker's key.
fn forget_seen(salt: u32) {
    markers_hash = scramble(scramble(salt * vec2u(0x27d4eb2fu, 0x165667b1u)));
    seen_probes = 0u;
}

// Records that the `nth` marker on `cell` came or went.
fn toggle_marker(cell: u32, nth: u32) {
    markers_hash ^= scramble((cell * 16u + nth) * vec2u(0x9e3779b9u, 0x7feb352du));
}

fn loop_state(loop_address: u32) -> vec3u {
    return vec3u(markers_hash, (loop_address << 16u) | (robot << 2u) | heading);
}

// Brent's method, which needs no memory but notices a cycle late. That gives the right return if
// a revisit means a true cycle, and a cycle earns nothing.
fn closes_cycle(here: vec3u) -> bool {
    let closes = all(here == milestone);
    loop_visits++;
    milestone = select(milestone, here, (loop_visits & (loop_visits - 1u)) == 0u);
    return closes;
}

// An open-addressing set in the lane's scratch memory, where a slot is free unless it has the
// episode's tag. Looks at one slot, and adds the state if that is free. After LOOK_AGAIN, call again.
fn visit(here: vec3u) -> u32 {
    let slot = ((((here.x ^ here.z) * 0x9e3779b9u) >> 16u) + seen_probes) & (tier.seen_slots - 1u);
    let at = lane_memory + SCRATCH_GRID_ENTRIES + slot;
    let held = scratch[at];
    if held.w == tag {
        seen_probes++;
        return select(LOOK_AGAIN, WAS_SEEN, all(held.xyz == here));
    }
    // Past half full, look-ups would burn too much fuel.
    if 2u * seen_count >= tier.seen_slots {
        return SET_IS_FULL;
    }
    scratch[at] = vec4u(here, tag);
    seen_count++;
    seen_probes = 0u;
    return IS_NEW;
}
