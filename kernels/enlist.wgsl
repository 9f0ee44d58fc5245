// A lane per neighbour lists it to be run, unless an earlier one of its scan has the same code. If
// that one is better, it is the one to be accepted, and if not, neither is this one.

@group(0) @binding(1) var<storage, read_write> code: array<u32>;
@group(0) @binding(2) var<storage, read_write> outputs: array<u32>;
@group(0) @binding(3) var<storage, read_write> queue: Queue;

const LOOK_BACK = 256u;

fn is_repeat(neighbour: u32, words: u32) -> bool {
    let hash = outputs[neighbour * TALLY_WORDS + CODE_HASH];
    let first = of_scan(outputs[neighbour * TALLY_WORDS + ITS_SCAN], FIRST_NEIGHBOUR);
    var twin = neighbour - min(neighbour - first, LOOK_BACK);
    while twin < neighbour && outputs[twin * TALLY_WORDS + CODE_HASH] != hash {
        twin++;
    }
    if twin == neighbour || outputs[twin * TALLY_WORDS + WORD_COUNT] != words {
        return false;
    }
    var equal = 0u;
    while equal < words && code[slot_of(twin) + equal] == code[slot_of(neighbour) + equal] {
        equal++;
    }
    return equal == words;
}

@compute @workgroup_size(WORKGROUP_LANES)
fn enlist(@builtin(global_invocation_id) id: vec3u) {
    let tally = id.x * TALLY_WORDS;
    if id.x >= request.neighbours || outputs[tally + WORD_COUNT] == 0u {
        return;
    }
    if is_repeat(id.x, outputs[tally + WORD_COUNT]) {
        outputs[tally + SHORTFALL] = OUT_OF_THE_RACE;
    } else {
        code[atomicAdd(&queue.programs, 1u)] = slot_of(id.x);
    }
}
