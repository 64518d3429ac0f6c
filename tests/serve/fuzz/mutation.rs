//! Changes a text a token at a time, so that much of what comes out gets past the syntax.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};

/// Each lies at the edge of some type or unit.
const NUMBERS: &str = "0 1 2 7 24 59 60 255 256 257 1969 9999 65536 4294967295 4294967296 \
    9223372036854775807 18446744073709551615 18446744073709551616 -1 -0.0 0.5 2.0 1e-320 1e9 \
    3.5e38 1e308 1e999 NaN inf";

const ODDITIES: [&str; 24] = [
    "", " ", "\t", "\r", "\n", "\0", "\x1b[2J", "\u{a0}", "\u{202e}", "\u{feff}", "–", "é", "İ",
    "ß", "😀", "\"", "'", "\\", r"\u0000", r"\ud800", "%", "%ff", "null", "[]",
];

/// One of the samples, with up to three edits. It is never longer than a request's head may be.
pub fn mutated(samples: &[&str]) -> impl Strategy<Value = String> + use<> {
    let samples = Vec::from_iter(samples.iter().map(|sample| tokens(sample)));
    let mut vocabulary = samples.concat();
    vocabulary.sort();
    vocabulary.dedup();
    let edit = (0..12_u8, any::<Index>(), any::<Index>());
    let edits = prop_oneof![2 => vec(edit.clone(), 1), 1 => vec(edit, 2..=3)];
    (select(samples), edits).prop_map(move |(mut tokens, edits)| {
        for (kind, place, choice) in edits {
            apply(&mut tokens, &vocabulary, kind, place, choice);
        }
        let text = tokens.concat();
        text[..text.floor_char_boundary(4000)].into()
    })
}

/// An edit empties a token and never removes it, so there is always one to edit.
fn apply(tokens: &mut [String], vocabulary: &[String], kind: u8, place: Index, choice: Index) {
    let pick = |is_wanted: fn(&str) -> bool| {
        let places = Vec::from_iter((0..tokens.len()).filter(|&at| is_wanted(&tokens[at])));
        match places.is_empty() {
            true => place.index(tokens.len()),
            false => *place.get(&places),
        }
    };
    let (number, word, any) = (pick(is_number), pick(is_word), pick(|_| true));
    let oddity = *choice.get(&ODDITIES);
    match kind {
        0..=2 => tokens[number] = (*choice.get(&Vec::from_iter(NUMBERS.split(' ')))).into(),
        3 | 4 => {
            let is_alike = |other: &&String| {
                (is_word(other), is_number(other))
                    == (is_word(&tokens[word]), is_number(&tokens[word]))
            };
            let alike = Vec::from_iter(vocabulary.iter().filter(is_alike));
            if !alike.is_empty() {
                tokens[word] = (*choice.get(&alike)).clone();
            }
        }
        5 => tokens[word] = oddity.into(),
        6 => tokens[word] += oddity,
        7 => tokens[word] = tokens[word].repeat(*choice.get(&[2, 40, 130])),
        8 => tokens[any] += choice.get(vocabulary).as_str(),
        9 => tokens[any] += oddity,
        _ => {
            let end = tokens.len().min(any + 1 + choice.index(8));
            let run = tokens[any..end].concat();
            match kind {
                10 => tokens[any].insert_str(0, &run),
                _ => tokens[any..end].fill(String::new()),
            }
        }
    }
}

/// Words, numbers, and single other characters.
fn tokens(text: &str) -> Vec<String> {
    let is_inner = |it: &char| it.is_alphanumeric() || *it == '_';
    let characters = Vec::from_iter(text.chars());
    let runs = characters.chunk_by(|a, b| is_inner(a) && is_inner(b));
    runs.map(String::from_iter).collect()
}

fn is_word(token: &str) -> bool {
    token.starts_with(char::is_alphanumeric)
}

fn is_number(token: &str) -> bool {
    token.parse::<u64>().is_ok()
}
