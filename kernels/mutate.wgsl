// A lane per neighbour draws its nodes; the twin of `Neighbourhood::draw` and src/lang/sampler.rs.

@group(0) @binding(1) var<storage, read> sites: array<Site>;
@group(0) @binding(2) var<storage, read_write> code: array<u32>;
@group(0) @binding(3) var<storage, read_write> outputs: array<u32>;

// Nodes drawn, over all tries. A lane that needs more leaves its neighbour to the CPU.
const FUEL = 8000u;

// A child that is still to be drawn. `height` and `chain` are h and q of docs/rules.md.
struct Pending {
    place: Place,
    height: u32,
    chain: u32,
}

fn pack(child: Pending) -> u32 {
    let place = child.place.slot | (child.place.nesting << 3u) | (child.place.sequences << 8u);
    return place | (child.chain << 15u) | (child.height << 23u);
}

fn unpack(word: u32) -> Pending {
    let place = Place(word & 7u, (word >> 3u) & 31u, (word >> 8u) & 127u);
    return Pending(place, word >> 23u, (word >> 15u) & 255u);
}

// An index, drawn in proportion to its weight among the six.
fn choose(head: vec4u, tail: vec2u) -> u32 {
    let sums = vec4u(head.x, head.x + head.y, head.x + head.y + head.z, dot(head, vec4u(1u)));
    let drawn = below(sums.w + tail.x + tail.y);
    return dot(vec4u(sums <= vec4u(drawn)), vec4u(1u)) + u32(sums.w + tail.x <= drawn);
}

fn draw_leaf(kind: u32, w: array<u32, 5>) -> u32 {
    return kind | (choose(vec4u(w[0], w[1], w[2], w[3]), vec2u(w[4], 0u)) << 4u);
}

fn draw_node(slot: u32, control_allowed: bool) -> u32 {
    if slot == COUNT_SLOT {
        return COUNT_NODE | ((request.least_count + below(request.counts)) << 4u);
    }
    if slot == CONDITION_SLOT {
        let w = request.condition_weights;
        if below(w[0] + w[1]) < w[0] {
            return NOT_NODE;
        }
    }
    if slot >= CONDITION_SLOT {
        return draw_leaf(PERCEPTION_NODE, request.perception_weights);
    }
    let w = request.statement_weights;
    let controls = vec4u(w[0], w[1], w[2], w[3]) * u32(control_allowed);
    let kind = choose(controls, vec2u(w[4] * u32(slot == BLOCK_SLOT), w[5]));
    if kind == ACTION_NODE {
        return draw_leaf(ACTION_NODE, request.action_weights);
    }
    return kind;
}

fn scan_of(neighbour: u32) -> u32 {
    var range = vec2u(0u, request.scans);
    while range.y - range.x > 1u {
        let middle = (range.x + range.y) / 2u;
        let is_past = of_scan(middle, FIRST_NEIGHBOUR) > neighbour;
        range = select(vec2u(middle, range.y), vec2u(range.x, middle), is_past);
    }
    return range.x;
}

// Replaces a subtree of the parent whose nodes start at `first`, and writes the new one to its
// place in `slot`. Returns the site and the index after the new subtree, or 0 if the fuel ran out.
fn grow(first: u32, slot: u32) -> vec2u {
    let is_deep = request.is_deep != 0u;
    let max_height = select(2u, request.max_nesting + 1u, is_deep);
    let max_chain = select(4u, request.max_block, is_deep);
    var pending: array<u32, SLOT_WORDS + 2u>;
    var depth = 0u;
    var site: u32;
    var room: u32;
    var written: u32;
    for (var fuel = FUEL; fuel > 0u; fuel--) {
        let is_root = depth == 0u;
        var child: Pending;
        if is_root {
            site = sites[first + below(sites[first].usable_count)].usable;
            room = sites[site].room;
            written = site - first;
            let place = sites[site].place;
            let height = select(1u, 1u + inside(place, parent_node(site)).nesting, is_deep);
            child = Pending(place, height, u32(is_deep));
        } else {
            depth--;
            child = unpack(pending[depth]);
        }
        let node = draw_node(child.place.slot, is_root || child.height < max_height);
        var place = inside(child.place, node);
        if tokens_of(node) > room || !is_allowed(place) {
            depth = 0u;
            continue;
        }
        room -= tokens_of(node);
        code[slot + written] = node;
        written++;

        let height = child.height + is_control(node) * u32(is_deep || !is_root);
        let is_sequence = kind_of(node) == SEQUENCE_NODE;
        let chain = select(1u, child.chain + 1u, is_sequence);
        place.slot = select(BLOCK_SLOT, STATEMENT_SLOT, is_sequence && chain >= max_chain);
        let children = children_of(node);
        if children > 0u {
            pending[depth] = pack(Pending(place, height, chain));
            pending[depth + 1u] = pending[depth];
            place.slot = first_slot_of(node);
            depth += children;
            pending[depth - 1u] = pack(Pending(place, height, chain));
        }
        if depth == 0u {
            return vec2u(site, written);
        }
    }
    return vec2u(0u);
}

@compute @workgroup_size(WORKGROUP_LANES)
fn mutate(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= request.neighbours {
        return;
    }
    let scan = scan_of(id.x);
    let index = of_scan(scan, FIRST_INDEX) + id.x - of_scan(scan, FIRST_NEIGHBOUR);
    let key = vec4u(of_scan(scan, 0u), of_scan(scan, 1u), of_scan(scan, 2u), 0u);
    start_generator(key, vec4u(of_scan(scan, 3u), of_scan(scan, 4u), of_scan(scan, 5u), index));

    let first = of_scan(scan, FIRST_NODE);
    let slot = slot_of(id.x);
    let grown = grow(first, slot);
    if grown.y == 0u {
        return;
    }
    for (var node = first; node < grown.x; node++) {
        code[slot + node - first] = parent_node(node);
    }
    var count = grown.y;
    for (var node = sites[grown.x].end; node < of_scan(scan + 1u, FIRST_NODE); node++) {
        code[slot + count] = parent_node(node);
        count++;
    }
    let tally = id.x * TALLY_WORDS;
    outputs[tally + ALLOWED] = of_scan(scan, TO_BEAT);
    outputs[tally + ITS_SCAN] = scan;
    outputs[tally + NODE_COUNT] = count;
}
