//! Writes the names that many of a call's records share.

use super::input::Input;

/// Writes each name once a call, so that equal names have equal spans.
#[derive(Default)]
pub(super) struct Names {
    /// The span of each name. A call has only a few, so a list is fast enough.
    written: Vec<u64>,
    /// A cache of spans by the name's address. Players share one copy of each name, so this saves
    /// most comparisons of text.
    recent: [(usize, u64); 32],
}

impl Names {
    pub fn clear(&mut self) {
        self.written.clear();
        self.recent = Default::default();
    }

    /// `name` must stay at its address until the next `clear`.
    #[inline(always)]
    pub fn span(&mut self, name: &str, input: &mut Input) -> u64 {
        let address = name.as_ptr().addr();
        let slot = ((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 59) as usize;
        if self.recent[slot].0 != address {
            self.recent[slot] = (address, self.find_or_write(name, input));
        }
        self.recent[slot].1
    }

    fn find_or_write(&mut self, name: &str, input: &mut Input) -> u64 {
        let found = self
            .written
            .iter()
            .find(|&&span| input.at(span) == name.as_bytes());
        found.copied().unwrap_or_else(|| {
            let span = input.text(name);
            self.written.push(span);
            span
        })
    }
}
