//! The ids of the simulated players.

use bevy_wonder::PlayerId;

/// The two lengths share no factor, so the first 31 × 37 names all differ.
const ADJECTIVES: [&str; 31] = [
    "amber", "bold", "brisk", "calm", "coral", "dusky", "eager", "fuzzy", "gentle", "hazy", "icy",
    "jade", "keen", "lucky", "mossy", "nimble", "odd", "plucky", "quiet", "rusty", "sandy", "sly",
    "stormy", "sunny", "swift", "tidy", "vivid", "wary", "wild", "young", "zesty",
];
const ANIMALS: [&str; 37] = [
    "otter", "heron", "lynx", "badger", "crane", "dingo", "eel", "finch", "gecko", "hare", "ibis",
    "jackal", "koala", "lemur", "moth", "newt", "owl", "panda", "quail", "raven", "seal", "tapir",
    "urchin", "viper", "wren", "yak", "zebra", "bison", "cobra", "dove", "egret", "fox", "gull",
    "hawk", "marten", "orca", "puffin",
];

/// Such as `amber-otter`.
pub fn player(number: usize) -> PlayerId {
    let (adjective, animal) = (number % ADJECTIVES.len(), number % ANIMALS.len());
    let name = format!("{}-{}", ADJECTIVES[adjective], ANIMALS[animal]);
    PlayerId::new(name).expect("the words are short and plain")
}
