// What the kernels of one batch share. src/engine/gpu/batch.rs holds the buffers.
//
// `code` starts with the list of programs to run, each given by the index of its first word.

const TIERS = 3u;
// A single counter for all lanes would be the limit, so there are several, a cache line apart.
const SHARDS = 32u;

struct Shard {
    @size(128) tickets: atomic<u32>,
}

struct Queue {
    // The length of the list of programs.
    programs: atomic<u32>,
    // Whether a lane of a tier stopped while jobs might be left.
    more: array<atomic<u32>, TIERS>,
    // How many episodes each tier has passed on to the next.
    passed_on: array<atomic<u32>, TIERS>,
    episodes: atomic<u32>,
    calls_low: atomic<u32>,
    calls_high: atomic<u32>,
    shards: array<Shard, TIERS * SHARDS>,
    // The episodes that were passed on: an equal part for each tier but the last.
    retries: array<u32>,
}

// In a scan, each neighbour has these words in `outputs`. They start as zero, and a kernel sets
// them only when it is really done, so that zero never passes for an answer.
const TALLY_WORDS = 8u;
// The sum so far, and how many states it covers. OUT_OF_THE_RACE drops a neighbour unrun.
const SHORTFALL = 0u;
const SETTLED = 1u;
// The neighbour is better if its shortfall is below this.
const ALLOWED = 2u;
const ITS_SCAN = 3u;
const NODE_COUNT = 4u;
const WORD_COUNT = 5u;
const CODE_HASH = 6u;

const OUT_OF_THE_RACE = 0xffffffffu;
