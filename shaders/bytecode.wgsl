// Decodes the bytecode that src/lang/bytecode.rs describes.
// Needs `code`: the index at which each program starts, then the programs.

const MOVE = 0u;
const TURN_LEFT = 1u;
const TURN_RIGHT = 2u;
const PICK_MARKER = 3u;
const PUT_MARKER = 4u;
const REPEAT = 5u;
const HALT = 6u;
// Tests are 8 to 11. The other three look for a wall, `opcode & 3` quarter turns clockwise.
const MARKERS_PRESENT = 10u;

fn program_start(program: u32) -> u32 { return code[program]; }

fn opcode(instruction: u32) -> u32 { return instruction & 15u; }
fn is_negated(instruction: u32) -> bool { return (instruction & 16u) != 0u; }
fn is_loop(instruction: u32) -> bool { return (instruction & 32u) != 0u; }
fn next_address(instruction: u32) -> u32 { return (instruction >> 6u) & 0x1fffu; }
fn exit_address(instruction: u32) -> u32 { return instruction >> 19u; }

fn repeat_counter(operands: u32) -> u32 { return operands & 0xffu; }
fn repeat_count(operands: u32) -> u32 { return operands >> 8u; }
