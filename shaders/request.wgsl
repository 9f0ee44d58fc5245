// A batch of scans, as src/engine/gpu/request.rs packs it, and the nodes of src/lang/node.rs.

struct Request {
    scans: u32,
    neighbours: u32,
    states: u32,
    is_deep: u32,
    max_tokens: u32,
    max_nesting: u32,
    max_block: u32,
    least_count: u32,
    counts: u32,
    statement_weights: array<u32, 6>,
    action_weights: array<u32, 5>,
    condition_weights: array<u32, 2>,
    perception_weights: array<u32, 5>,
    // The least shortfall of a program, for each set of actions.
    least_shortfalls: array<u32, 32>,
    // SCAN_WORDS for each scan and for one more that marks their end, then all parents' nodes.
    words: array<u32>,
}

@group(0) @binding(0) var<storage, read> request: Request;

const SCAN_WORDS = 10u;
// Words 0 to 5 are the key: the seed's two halves, the stream, the climb's two halves, the step.
const FIRST_INDEX = 6u;
const TO_BEAT = 7u;
// Counted over the whole batch.
const FIRST_NEIGHBOUR = 8u;
const FIRST_NODE = 9u;

fn of_scan(scan: u32, word: u32) -> u32 { return request.words[scan * SCAN_WORDS + word]; }
fn parent_node(node: u32) -> u32 { return request.words[(request.scans + 1u) * SCAN_WORDS + node]; }
// Where in `code` a neighbour's nodes lie, and later its bytecode.
fn slot_of(neighbour: u32) -> u32 { return request.neighbours + neighbour * SLOT_WORDS; }

// A node is its kind, and above four bits the number of its action or perception, or its count.
const WHILE_NODE = 0u;
const REPEAT_NODE = 1u;
const IF_NODE = 2u;
const IF_ELSE_NODE = 3u;
const SEQUENCE_NODE = 4u;
const ACTION_NODE = 5u;
const NOT_NODE = 6u;
const PERCEPTION_NODE = 7u;
const COUNT_NODE = 8u;

const BLOCK_SLOT = 0u;
const STATEMENT_SLOT = 1u;
const CONDITION_SLOT = 2u;
const PERCEPTION_SLOT = 3u;
const COUNT_SLOT = 4u;

fn kind_of(node: u32) -> u32 { return node & 15u; }
fn is_control(node: u32) -> u32 { return u32(kind_of(node) <= IF_ELSE_NODE); }

// Tables with a hexadecimal digit for each kind, the first kind's on the right.
fn by_kind(node: u32, table: u32, for_count: u32) -> u32 {
    return select((table >> (4u * (node & 7u))) & 15u, for_count, kind_of(node) == COUNT_NODE);
}
fn tokens_of(node: u32) -> u32 { return by_kind(node, 0x13108535u, 1u); }
fn children_of(node: u32) -> u32 { return by_kind(node, 0x01023222u, 0u); }
// Any later child's slot is BLOCK_SLOT.
fn first_slot_of(node: u32) -> u32 { return by_kind(node, 0x03013242u, 0u); }

struct Place {
    slot: u32,
    nesting: u32,
    sequences: u32,
}

fn inside(place: Place, node: u32) -> Place {
    let sequences = select(0u, place.sequences + 1u, kind_of(node) == SEQUENCE_NODE);
    return Place(BLOCK_SLOT, place.nesting + is_control(node), sequences);
}

fn is_allowed(place: Place) -> bool {
    return place.nesting <= request.max_nesting && place.sequences < request.max_block;
}

// One for each node of a parent. Indices count over the whole batch.
struct Site {
    end: u32,
    place: Place,
    tokens_before: u32,
    misplaced_before: u32,
    room: u32,
    // Entry i of a parent names its ith site that can be mutated; entry 0 also has their number.
    usable: u32,
    usable_count: u32,
}
