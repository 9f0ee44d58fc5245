//! Recognises bytecode that a scan has met before.

/// More than most scans have distinct neighbours. Where two collide, the older is forgotten.
const SLOTS: usize = 2048;
/// Bounds memory in a very long scan.
const MAX_WORDS: usize = 1 << 20;

pub struct Repeats {
    /// Where in `words` the last program with this hash lies.
    slots: Vec<(u32, u32)>,
    words: Vec<u32>,
}

impl Default for Repeats {
    fn default() -> Self {
        Self { slots: vec![(0, 0); SLOTS], words: Vec::new() }
    }
}

impl Repeats {
    pub fn clear(&mut self) {
        self.slots.fill((0, 0));
        self.words.clear();
    }

    /// Remembers `code`. False only if exactly this code has been remembered.
    pub fn is_new(&mut self, code: &[u32]) -> bool {
        if self.words.len() > MAX_WORDS {
            self.clear();
        }
        let mix = |hash: u64, &word: &u32| {
            (hash.rotate_left(7) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let (start, end) = &mut self.slots[(code.iter().fold(0, mix) >> 40) as usize % SLOTS];
        if self.words[*start as usize..*end as usize] == *code {
            return false;
        }
        *start = self.words.len() as u32;
        self.words.extend_from_slice(code);
        *end = self.words.len() as u32;
        true
    }
}
