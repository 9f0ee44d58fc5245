// The states that a lane's loops have met: an open-addressing set of 64-bit fingerprints in
// `scratch`. A fingerprint is the XOR of a key for every marker that was added or removed, and of
// the loop, cell and heading. States with the same markers never share one.

const IS_NEW = 0u;
const WAS_SEEN = 1u;
const LOOK_AGAIN = 2u;
const SET_IS_FULL = 3u;

var<private> seen_start: u32;
var<private> seen_mask: u32;
var<private> seen_count: u32;
// How many slots the current look-up has passed.
var<private> seen_probes: u32;
var<private> markers_hash: vec2u;

fn start_seen(memory: u32, slots: u32) {
    seen_start = memory;
    seen_mask = slots - 1u;
}

// MurmurHash3's finaliser, on two words at once.
fn scramble(input: vec2u) -> vec2u {
    var words = (input ^ (input >> vec2u(16u))) * 0x85ebca6bu;
    words = (words ^ (words >> vec2u(13u))) * 0xc2b2ae35u;
    return words ^ (words >> vec2u(16u));
}

// Records that the `nth` marker on `cell` came or went.
fn toggle_marker(cell: u32, nth: u32) {
    markers_hash ^= scramble((cell * 16u + nth) * vec2u(0x9e3779b9u, 0x7feb352du));
}

// Looks at one slot, and adds the state if that slot is free. After LOOK_AGAIN, call it again.
fn visit(loop_address: u32) -> u32 {
    // Not zero, which marks a free slot, because cell 0 is a wall.
    let place = (loop_address << 16u) | (robot << 2u) | heading;
    let fingerprint = markers_hash ^ vec2u(place, 0u);
    let slot = (scramble(fingerprint).x + seen_probes) & seen_mask;
    let at = seen_start + 2u * slot;
    let held = vec2u(scratch[at], scratch[at + 1u]);
    if all(held == fingerprint) {
        return WAS_SEEN;
    }
    if any(held != vec2u(0u)) {
        seen_probes++;
        return LOOK_AGAIN;
    }
    // Past half full, look-ups would burn too much fuel.
    if seen_count > seen_mask / 2u {
        return SET_IS_FULL;
    }
    scratch[at] = fingerprint.x;
    scratch[at + 1u] = fingerprint.y;
    seen_count++;
    seen_probes = 0u;
    return IS_NEW;
}
