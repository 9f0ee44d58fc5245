// A lane per scan finds the sites of its parent; the twin of `Sampler::neighbourhood`. The host
// sends no parent so long that these loops could come near lavapipe's limit.

@group(0) @binding(1) var<storage, read_write> sites: array<Site>;

const FRAME_TOKENS = 4u;

@compute @workgroup_size(WORKGROUP_LANES)
fn prepare(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= request.scans {
        return;
    }
    let first = of_scan(id.x, FIRST_NODE);
    let end = of_scan(id.x + 1u, FIRST_NODE);
    for (var after = end; after > first; after--) {
        var child = after;
        for (var left = children_of(parent_node(after - 1u)); left > 0u; left--) {
            child = sites[child].end;
        }
        sites[after - 1u].end = child;
    }

    var total = vec2u(0u);
    sites[first].place = Place(BLOCK_SLOT, 0u, 0u);
    for (var index = first; index < end; index++) {
        let node = parent_node(index);
        let place = inside(sites[index].place, node);
        sites[index].tokens_before = total.x;
        sites[index].misplaced_before = total.y;
        total += vec2u(tokens_of(node), u32(!is_allowed(place)));
        var child = index + 1u;
        for (var nth = 0u; nth < children_of(node); nth++) {
            let slot = select(BLOCK_SLOT, first_slot_of(node), nth == 0u);
            sites[child].place = Place(slot, place.nesting, place.sequences);
            child = sites[child].end;
        }
    }

    var usable = 0u;
    for (var index = first; index < end; index++) {
        var kept = vec2u(sites[index].tokens_before, sites[index].misplaced_before);
        let after = sites[index].end;
        if after < end {
            kept += total - vec2u(sites[after].tokens_before, sites[after].misplaced_before);
        }
        if FRAME_TOKENS + kept.x < request.max_tokens && kept.y == 0u {
            sites[index].room = request.max_tokens - FRAME_TOKENS - kept.x;
            sites[first + usable].usable = index;
            usable++;
        }
    }
    sites[first].usable_count = usable;
}
