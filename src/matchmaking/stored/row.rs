//! Packs several events or requests into one row.

use std::error::Error;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, de::DeserializeOwned, ser};

use crate::{RegionId, matchmaking::party::RegionList};

pub(super) type Invalid = Box<dyn Error>;

/// The lists of regions that a row's players have round trips to. Most players have the same
/// list, so each list is written once, and a player names it by its position.
#[derive(Default)]
pub(super) struct RegionLists(Vec<RegionList>);

impl RegionLists {
    pub fn position_of(&mut self, list: &RegionList) -> usize {
        let known = self.0.iter().position(|other| other == list);
        known.unwrap_or_else(|| {
            self.0.push(list.clone());
            self.0.len() - 1
        })
    }

    pub fn get(&self, position: usize) -> Result<&RegionList, Invalid> {
        Ok(self.0.get(position).ok_or("a list of regions is missing")?)
    }
}

/// The head of a row. The items follow it, so that one can be read without the others.
#[derive(Serialize, Deserialize)]
struct Head<Regions> {
    region_lists: Vec<Regions>,
    item_lengths: Vec<usize>,
}

pub(super) fn encode<Item, Stored: Serialize>(
    items: impl Iterator<Item = Item>,
    store: impl Fn(Item, &mut RegionLists) -> Stored,
) -> Vec<u8> {
    const PLAIN: &str = "stored types are plain data";
    let (mut lists, mut item_lengths) = (RegionLists::default(), Vec::new());
    let mut bodies = Vec::with_capacity(items.size_hint().0 * 256);
    for item in items {
        let before = bodies.len();
        bodies = postcard::to_extend(&store(item, &mut lists), bodies).expect(PLAIN);
        item_lengths.push(bodies.len() - before);
    }
    let head = Head {
        region_lists: lists.0.iter().map(RegionList::as_slice).collect(),
        item_lengths,
    };
    let row = Vec::with_capacity(bodies.len() + 1024);
    let mut row = postcard::to_extend(&head, row).expect(PLAIN);
    row.extend(bodies);
    row
}

/// Reads the items at the positions that are wanted.
pub(super) fn decode<Item, Stored: DeserializeOwned>(
    row: &[u8],
    is_wanted: impl Fn(usize) -> bool,
    load: impl Fn(Stored, &RegionLists) -> Result<Item, Invalid>,
) -> Result<Vec<Item>, Invalid> {
    let (head, mut rest): (Head<Vec<RegionId>>, _) = postcard::take_from_bytes(row)?;
    let lists = head.region_lists.into_iter().map(RegionList::new);
    let lists = RegionLists(lists.collect());
    let mut items = Vec::new();
    for (position, length) in head.item_lengths.into_iter().enumerate() {
        let body = rest.split_off(..length).ok_or("the row is cut short")?;
        if is_wanted(position) {
            items.push(load(postcard::from_bytes(body)?, &lists)?);
        }
    }
    Ok(items)
}

/// A rare value of a public type, kept as that type's JSON. A release may only add to its JSON,
/// whereas the order of its variants and fields is free to change.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> Serialize for Json<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(&self.0).map_err(ser::Error::custom)?)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Json<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::from_str(<&str>::deserialize(deserializer)?);
        value.map(Self).map_err(de::Error::custom)
    }
}
