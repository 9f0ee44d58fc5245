// A small grid, in the lane's private memory.

var<private> grid: array<u32, GRID_WORDS>;

fn start_grid() { grid = states[state].grid; }
fn grid_word(word: u32) -> u32 { return grid[word]; }
fn flip_in_word(word: u32, bits: u32) { grid[word] ^= bits; }
