// The twin of src/random.rs.

var<private> generator: vec4u;

fn rotated(word: u32, by: u32) -> u32 { return (word << by) | (word >> (32u - by)); }

fn threefry_round(words: vec4u, first: u32, second: u32) -> vec4u {
    let sums = words.xz + words.yw;
    return vec4u(sums.x, rotated(words.w, second) ^ sums.y, sums.y, rotated(words.y, first) ^ sums.x);
}

fn even_rounds(words: vec4u) -> vec4u {
    let halfway = threefry_round(threefry_round(words, 10u, 26u), 11u, 21u);
    return threefry_round(threefry_round(halfway, 13u, 27u), 23u, 5u);
}

fn odd_rounds(words: vec4u) -> vec4u {
    let halfway = threefry_round(threefry_round(words, 6u, 20u), 17u, 11u);
    return threefry_round(threefry_round(halfway, 25u, 10u), 18u, 20u);
}

fn start_generator(key: vec4u, counter: vec4u) {
    let parity = 0x1bd11bdau ^ key.x ^ key.y ^ key.z ^ key.w;
    var words = even_rounds(counter + key) + vec4u(key.yzw, parity + 1u);
    words = odd_rounds(words) + vec4u(key.zw, parity, key.x + 2u);
    words = even_rounds(words) + vec4u(key.w, parity, key.x, key.y + 3u);
    words = odd_rounds(words) + vec4u(parity, key.xy, key.z + 4u);
    generator = even_rounds(words) + vec4u(key.xyz, key.w + 5u);
}

// xoshiro128++.
fn next_word() -> u32 {
    let s = generator;
    let z = s.z ^ s.x;
    let w = s.w ^ s.y;
    generator = vec4u(s.x ^ w, s.y ^ z, z ^ (s.y << 9u), rotated(w, 11u));
    return rotated(s.x + s.w, 7u) + s.x;
}

// The upper half of a 64-bit product, from 16-bit parts.
fn below(bound: u32) -> u32 {
    let word = next_word();
    let low = vec2u(word, bound) & vec2u(0xffffu);
    let high = vec2u(word, bound) >> vec2u(16u);
    let first = high.x * low.y + ((low.x * low.y) >> 16u);
    let second = low.x * high.y + (first & 0xffffu);
    return high.x * high.y + (first >> 16u) + (second >> 16u);
}
