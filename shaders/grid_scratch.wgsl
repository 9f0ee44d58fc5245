// A large grid, as its difference from the initial one. An entry of the lane's scratch memory holds
// three words of it, and counts as zero unless its last word is the episode's tag.

fn start_grid() {}

fn grid_changes(entry: u32) -> vec4u {
    let held = scratch[lane_memory + entry];
    return select(vec4u(0u, 0u, 0u, tag), held, held.w == tag);
}

fn grid_word(word: u32) -> u32 { return states[state].grid[word] ^ grid_changes(word / 3u)[word % 3u]; }

fn flip_in_word(word: u32, bits: u32) {
    let flipped = select(vec4u(0u), vec4u(bits), vec4u(0u, 1u, 2u, 3u) == vec4u(word % 3u));
    scratch[lane_memory + word / 3u] = grid_changes(word / 3u) ^ flipped;
}
