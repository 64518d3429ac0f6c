//! What a trade channel's rule sees and answers.

use std::borrow::Cow;

use crate::Span;

/// An offered Pokemon. Names come in lower case, without spaces or punctuation: `mrmime`.
#[repr(C)]
pub struct Offer {
    reason: Span<u8>,
    /// Its level.
    pub level: u32,
    shiny: u32,
    species: Span<Span<u8>>,
    labels: Span<Span<u8>>,
    aspects: Span<Span<u8>>,
    nickname: Span<u8>,
}

impl Offer {
    /// Whether it is shiny.
    pub fn is_shiny(&self) -> bool {
        self.shiny != 0
    }

    /// Its own species, then each that it is a form of.
    pub fn species(&self) -> impl Iterator<Item = &str> {
        self.species.items().iter().map(Span::text)
    }

    /// Its own labels and those of its species, such as `legendary` and `gen3`.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.labels.items().iter().map(Span::text)
    }

    /// Such as `alolan` or `egg`.
    pub fn aspects(&self) -> impl Iterator<Item = &str> {
        self.aspects.items().iter().map(Span::text)
    }

    /// The name that a player gave it, as typed.
    pub fn nickname(&self) -> Option<&str> {
        self.nickname.text_if_any()
    }

    #[doc(hidden)]
    pub fn answer(&mut self, ruling: Ruling) -> i32 {
        match ruling {
            Ruling::Band(band) => band.into(),
            Ruling::Accept => -1,
            Ruling::Refuse(reason) => {
                self.reason = Span(reason.as_ptr(), reason.len());
                // The host reads it after the call, and renews the memory before the next.
                std::mem::forget(reason);
                -2
            }
        }
    }
}

/// The answer for one [`Offer`].
pub enum Ruling {
    /// It may wait, and the channel's own banding applies.
    Accept,
    /// It may wait, and meets only entries of this band.
    Band(u16),
    /// It is refused, with a reason for the player of at most 256 bytes.
    Refuse(Cow<'static, str>),
}
