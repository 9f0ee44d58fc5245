// A lane per neighbour replaces its nodes with the bytecode that src/lang/compiler.rs would make.
// One pass backwards measures each subtree, and one forwards places it.

@group(0) @binding(1) var<storage, read_write> code: array<u32>;
@group(0) @binding(2) var<storage, read_write> outputs: array<u32>;

struct Subtree {
    // For a condition, the bits of its test take the node's place.
    node: u32,
    // The index after it, and above 16 bits its words of code.
    extent: u32,
    // Its address, the address that follows it, and the first free counter: 10 bits each.
    placing: u32,
}

var<private> tree: array<Subtree, SLOT_WORDS>;
var<private> slot: u32;
var<private> hash: u32;

fn end_of(index: u32) -> u32 { return tree[index].extent & 0xffffu; }
fn words_of(index: u32) -> u32 { return tree[index].extent >> 16u; }

fn measure(index: u32) {
    var node = code[slot + index];
    let kind = kind_of(node);
    var end = index + 1u;
    var words = 0u;
    for (var left = children_of(node); left > 0u; left--) {
        words += words_of(end);
        end = end_of(end);
    }
    if kind == PERCEPTION_NODE {
        // A digit for each perception, the first on the right.
        node = TEST | ((0x62130u >> (4u * (node >> 4u))) & 15u);
    } else if kind == NOT_NODE {
        node = tree[index + 1u].node ^ NEGATED;
    } else if kind == REPEAT_NODE {
        let count = tree[index + 1u].node >> 4u;
        words = select(words + 2u, words * min(count, 1u), count < 2u || words == 0u);
    } else if kind != SEQUENCE_NODE && kind != COUNT_NODE {
        words++;
    }
    tree[index].node = node;
    tree[index].extent = end | (words << 16u);
}

// Returns the address at which to enter the subtree.
fn place_subtree(index: u32, at: u32, then: u32, counter: u32) -> u32 {
    tree[index].placing = at | (then << 10u) | (counter << 20u);
    return select(at, then, words_of(index) == 0u);
}

fn emit(at: u32, word: u32) {
    code[slot + at] = word;
    hash += (word ^ (word >> 15u)) * (0x9e3779b9u + 2u * at);
}

// Emits the statement at `index` without its blocks. Returns the index of the next one.
fn emit_statement(index: u32) -> u32 {
    let node = tree[index].node;
    let kind = kind_of(node);
    let at = tree[index].placing & 0x3ffu;
    let then = (tree[index].placing >> 10u) & 0x3ffu;
    let counter = tree[index].placing >> 20u;
    if kind == ACTION_NODE {
        // A digit for each action, the first on the right.
        emit(at, with_addresses((0x98134u >> (4u * (node >> 4u))) & 15u, then, 0u));
        return index + 1u;
    }
    let head = tree[index + 1u].node;
    let body = end_of(index + 1u);
    if kind == SEQUENCE_NODE {
        let rest = place_subtree(body, at + words_of(index + 1u), then, counter);
        place_subtree(index + 1u, at, rest, counter);
        return index + 1u;
    }
    if kind == WHILE_NODE {
        let flags = IS_LOOP | select(0u, IN_REPEAT, counter > 0u);
        emit(at, with_addresses(head | flags, place_subtree(body, at + 1u, at, counter), then));
    } else if kind != REPEAT_NODE {
        var otherwise = then;
        if kind == IF_ELSE_NODE {
            otherwise = place_subtree(end_of(body), at + 1u + words_of(body), then, counter);
        }
        emit(at, with_addresses(head, place_subtree(body, at + 1u, then, counter), otherwise));
    } else if words_of(index) == 0u {
        return end_of(index);
    } else if (head >> 4u) == 1u {
        place_subtree(body, at, then, counter);
    } else {
        let after_body = at + words_of(body);
        place_subtree(body, at, after_body, counter + 1u);
        emit(after_body, with_addresses(REPEAT, at, then));
        emit(after_body + 1u, repeat_operands(counter, head >> 4u));
    }
    return body;
}

@compute @workgroup_size(WORKGROUP_LANES)
fn compile_neighbour(@builtin(global_invocation_id) id: vec3u) {
    let tally = id.x * TALLY_WORDS;
    if id.x >= request.neighbours || outputs[tally + NODE_COUNT] == 0u {
        return;
    }
    let nodes = outputs[tally + NODE_COUNT];
    slot = slot_of(id.x);
    for (var after = nodes; after > 0u; after--) {
        measure(after - 1u);
    }
    let words = words_of(0u);
    place_subtree(0u, 0u, words, 0u);
    var actions = 0u;
    for (var index = 0u; index < nodes; index = emit_statement(index)) {
        let node = tree[index].node;
        actions |= select(0u, 1u << (node >> 4u), kind_of(node) == ACTION_NODE);
    }
    emit(words, HALT);
    if request.least_shortfalls[actions] >= outputs[tally + ALLOWED] {
        outputs[tally + SHORTFALL] = OUT_OF_THE_RACE;
        return;
    }
    outputs[tally + CODE_HASH] = hash;
    outputs[tally + WORD_COUNT] = words + 1u;
}
