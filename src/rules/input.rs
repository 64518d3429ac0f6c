//! Lays out a call's input: fixed records first, then whatever they point to.

/// An input that will be written at `base` in a module's memory. All numbers are little-endian.
pub(super) struct Input<'a> {
    base: u32,
    bytes: &'a mut Vec<u8>,
}

impl<'a> Input<'a> {
    /// Clears `bytes`, and reserves `records` bytes of zeros for the fixed records.
    pub fn new(base: u32, bytes: &'a mut Vec<u8>, records: usize) -> Self {
        bytes.clear();
        bytes.resize(records, 0);
        Self { base, bytes }
    }

    /// The span of `count` items that begin `offset` bytes into the input.
    #[inline]
    pub fn span(&self, offset: usize, count: usize) -> u64 {
        u64::from(self.base + offset as u32) | (count as u64) << 32
    }

    /// Appends a text, and returns its span.
    pub fn text(&mut self, text: &str) -> u64 {
        let span = self.span(self.bytes.len(), text.len());
        self.bytes.extend(text.as_bytes());
        span
    }

    /// Appends `count` records of `bytes` zeros each, at a multiple of 8, and returns their offset.
    #[cfg(feature = "matchmaking")]
    pub fn reserve(&mut self, count: usize, bytes: usize) -> usize {
        let offset = self.bytes.len().next_multiple_of(8);
        self.bytes.resize(offset + count * bytes, 0);
        offset
    }

    /// The bytes of a text that was added.
    #[cfg(feature = "matchmaking")]
    pub fn at(&self, span: u64) -> &[u8] {
        &self.bytes[(span as u32 - self.base) as usize..][..(span >> 32) as usize]
    }

    /// The `N` bytes at `offset`, to be filled field by field.
    #[inline]
    pub fn record<const N: usize>(&mut self, offset: usize) -> Fields<'_> {
        Fields(&mut self.bytes[offset..][..N])
    }
}

/// The part of a record that has not been filled yet.
pub(super) struct Fields<'a>(&'a mut [u8]);

impl Fields<'_> {
    #[inline]
    pub fn put<const N: usize>(self, field: [u8; N]) -> Self {
        let (place, rest) = self.0.split_at_mut(N);
        place.copy_from_slice(&field);
        Self(rest)
    }
}
