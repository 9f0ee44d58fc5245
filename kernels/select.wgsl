// A lane per scan finds its first neighbour that is not known to be no better.

@group(0) @binding(1) var<storage, read> outputs: array<u32>;
// For each scan: how many neighbours are no better, and the next one's shortfall plus one, or 0 if
// some of its episodes are missing. Zeroed beforehand, which leaves the whole scan to the CPU.
@group(0) @binding(2) var<storage, read_write> verdicts: array<vec2u>;

@compute @workgroup_size(WORKGROUP_LANES)
fn select_neighbour(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= request.scans {
        return;
    }
    let first = of_scan(id.x, FIRST_NEIGHBOUR);
    let end = of_scan(id.x + 1u, FIRST_NEIGHBOUR);
    for (var neighbour = first; neighbour < end; neighbour++) {
        let shortfall = outputs[neighbour * TALLY_WORDS + SHORTFALL];
        if shortfall < of_scan(id.x, TO_BEAT) {
            let is_whole = outputs[neighbour * TALLY_WORDS + SETTLED] == request.states;
            verdicts[id.x] = vec2u(neighbour - first, select(0u, shortfall + 1u, is_whole));
            return;
        }
        verdicts[id.x].x = neighbour + 1u - first;
    }
}
