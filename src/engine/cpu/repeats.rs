//! Recognises neighbours that a scan has met before. Where two collide in a table, the older is forgotten.

/// More than most scans have distinct neighbours.
const MOST_SLOTS: usize = 2048;
/// Bounds memory in a very long scan.
const MAX_WORDS: usize = 1 << 20;
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Default)]
pub struct Repeats {
    /// A power of two of them, and as many slots.
    edits: Vec<u64>,
    /// Where in `words` the last program with this hash lies.
    slots: Vec<(u32, u32)>,
    words: Vec<u32>,
}

impl Repeats {
    /// For a scan of so many neighbours.
    pub fn clear(&mut self, neighbours: usize) {
        let slots = (2 * neighbours.min(MOST_SLOTS / 2)).next_power_of_two();
        self.edits.clear();
        self.edits.resize(slots, 0);
        self.slots.clear();
        self.slots.resize(slots, (0, 0));
        self.words.clear();
    }

    /// Remembers a number that is not 0 and stands for one edit of the parent. False only if it has been
    /// remembered.
    #[inline]
    pub fn is_new_edit(&mut self, edit: u64) -> bool {
        let slot = (edit.wrapping_mul(MIXER) >> 53) as usize & (self.edits.len() - 1);
        std::mem::replace(&mut self.edits[slot], edit) != edit
    }

    /// Remembers `code`. False only if exactly this code has been remembered.
    pub fn is_new(&mut self, code: &[u32]) -> bool {
        if self.words.len() > MAX_WORDS {
            self.clear(MOST_SLOTS);
        }
        let hash = code.iter().fold(0, |hash: u64, &word| hash.rotate_left(11) ^ u64::from(word));
        let slot = (hash.wrapping_mul(MIXER) >> 53) as usize & (self.slots.len() - 1);
        let (start, end) = &mut self.slots[slot];
        if self.words[*start as usize..*end as usize] == *code {
            return false;
        }
        *start = self.words.len() as u32;
        self.words.extend_from_slice(code);
        *end = self.words.len() as u32;
        true
    }
}
