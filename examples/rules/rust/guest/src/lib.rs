//! Write a `bevy_wonder` rule as a plain function, and export it with [`score!`] or [`judge!`].

#![cfg(target_arch = "wasm32")]

mod candidate;
mod offer;

pub use candidate::{Candidate, Player, Team, Verdict};
pub use offer::{Offer, Ruling};

/// Exports a `fn(&Candidate) -> Verdict`. The names after it are the attributes that it reads,
/// which [`Player::attribute`] counts from 0. After `; tags:` come the tags that it reads, which
/// [`Player::tag`] and [`Candidate::chosen`] count in the same way.
#[macro_export]
macro_rules! score {
    ($rule:expr $(, $attribute:literal)* $(,)? $(; tags: $($tag:literal),+)?) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn wonder_score(first: *mut $crate::Candidate, count: usize) {
            // SAFETY: the host has written `count` candidates there.
            for candidate in unsafe { std::slice::from_raw_parts_mut(first, count) } {
                candidate.answer($rule(&*candidate));
            }
        }

        #[unsafe(no_mangle)]
        extern "C" fn wonder_attributes() -> u64 {
            let names: &str = concat!($($attribute, "\n"),*);
            names.as_ptr() as u64 | (names.len() as u64) << 32
        }

        #[unsafe(no_mangle)]
        extern "C" fn wonder_tags() -> u64 {
            let names: &str = concat!($($($tag, "\n"),+)?);
            names.as_ptr() as u64 | (names.len() as u64) << 32
        }
    };
}

/// Exports a `fn(&Offer) -> Ruling`.
#[macro_export]
macro_rules! judge {
    ($rule:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn wonder_judge(offer: &mut $crate::Offer) -> i32 {
            offer.answer($rule(&*offer))
        }
    };
}

#[unsafe(no_mangle)]
extern "C" fn wonder_abi() -> i32 {
    2
}

/// Nearly every input fits the fixed buffer, which keeps the module within one page.
#[unsafe(no_mangle)]
extern "C" fn wonder_alloc(bytes: usize) -> *mut u64 {
    const WORDS: usize = 4096;
    static mut FIXED: [u64; WORDS] = [0; WORDS];
    static LARGE: std::sync::Mutex<Vec<u64>> = std::sync::Mutex::new(Vec::new());
    if bytes <= WORDS * 8 {
        return (&raw mut FIXED).cast();
    }
    let mut large = LARGE.lock().unwrap();
    large.reserve(bytes.div_ceil(8));
    large.as_mut_ptr()
}

/// An address and a count. The host writes zeros for something absent.
#[repr(C)]
struct Span<T>(*const T, usize);

impl<T> Span<T> {
    fn items(&self) -> &[T] {
        match self.1 {
            0 => &[],
            // SAFETY: the host's spans point into the input, which lasts for the call.
            count => unsafe { std::slice::from_raw_parts(self.0, count) },
        }
    }
}

impl Span<u8> {
    fn text(&self) -> &str {
        // SAFETY: the host writes only UTF-8.
        unsafe { str::from_utf8_unchecked(self.items()) }
    }

    fn text_if_any(&self) -> Option<&str> {
        (self.1 > 0).then(|| self.text())
    }
}
