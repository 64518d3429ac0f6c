//! Removes many items from a pool at once, or tells which it would.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    components::PoolItem,
    decisions::{Decisions, Items},
    state::Coordinator,
};
use crate::{
    pokemon::{Name, Pokemon, SpeciesPattern},
    text::Printable,
    trade::{PoolFilter, PoolId, RemovalReason, admin::Verdict},
};

/// A report names this many species, and counts the rest.
const MAX_SPECIES: usize = 20;

pub(super) fn preview(
    coordinator: &Coordinator,
    items: &Items,
    pool: &PoolId,
    filter: &PoolFilter,
) -> Verdict {
    let (_, summary) = select(coordinator, items, pool, filter)?;
    Ok(format!("would remove {summary}"))
}

pub(super) fn clear(
    decisions: &mut Decisions,
    items: &Items,
    pool: &PoolId,
    filter: &PoolFilter,
) -> Verdict {
    let (selected, summary) = select(&decisions.coordinator, items, pool, filter)?;
    for item in selected {
        decisions.destroy(item, RemovalReason::Admin);
    }
    Ok(format!("removed {summary}"))
}

/// The items that the filter selects, and a summary of them.
fn select<'a>(
    coordinator: &Coordinator,
    items: &'a Items,
    id: &PoolId,
    filter: &PoolFilter,
) -> Result<(Vec<&'a PoolItem>, String), String> {
    let (config, list) = (&coordinator.rules.config, &coordinator.rules.species);
    if filter
        .species
        .iter()
        .chain(&filter.label)
        .any(|it| it.len() > Pokemon::MAX_TEXT_BYTES)
    {
        return Err(format!(
            "a species or a label can have {} bytes",
            Pokemon::MAX_TEXT_BYTES
        ));
    }
    // A pool that has left the config keeps its items, and can be cleared too.
    let Some(pool) = coordinator
        .index
        .pools
        .get(id)
        .filter(|it| !it.by_age.is_empty())
    else {
        return Err(match config.pools.iter().any(|pool| pool.id == *id) {
            true => format!("pool `{id}` is empty"),
            false => format!("there is no pool `{id}`"),
        });
    };
    let species = filter
        .species
        .as_ref()
        .map(|it| SpeciesPattern::new(it, list));
    let label = filter.label.as_deref().map(Name::new);
    let is_selected = |item: &&PoolItem| {
        let traits = || list.traits(item.pokemon());
        filter
            .depositor
            .as_ref()
            .is_none_or(|it| item.depositor() == Some(it))
            && species.as_ref().is_none_or(|it| it.covers(&traits()))
            && label.as_ref().is_none_or(|it| traits().has(it))
    };
    let all = pool.by_age.values().flat_map(|item| items.get(*item));
    let selected = Vec::from_iter(all.filter(is_selected));
    if selected.is_empty() {
        let doubt = filter.species.as_ref().and_then(|it| list.doubt(it));
        let doubt = doubt
            .map(|it| format!("; {}", Printable(&it)))
            .unwrap_or_default();
        return Err(format!("pool `{id}` holds no such Pokemon{doubt}"));
    }
    let (count, size, species) = (selected.len(), pool.by_age.len(), by_species(&selected));
    Ok((
        selected,
        format!("{count} of {size} Pokemon from pool `{id}`: {species}"),
    ))
}

/// Such as `38 magikarp, 2 rattata (1 shiny)`.
fn by_species(items: &[&PoolItem]) -> String {
    let mut counts = BTreeMap::<&str, (usize, usize)>::new();
    for pokemon in items.iter().map(|item| item.pokemon()) {
        let (all, shiny) = counts.entry(&pokemon.species).or_default();
        (*all, *shiny) = (*all + 1, *shiny + usize::from(pokemon.shiny));
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, counts)| Reverse(*counts));
    let rest = counts.split_off(counts.len().min(MAX_SPECIES));
    let rest = rest
        .into_iter()
        .map(|(_, counts)| counts)
        .reduce(|a, b| (a.0 + b.0, a.1 + b.1));
    let parts = counts.into_iter().chain(rest.map(|rest| ("others", rest)));
    let parts = parts.map(|(species, (all, shiny))| match shiny {
        0 => format!("{all} {}", Printable(species)),
        _ => format!("{all} {} ({shiny} shiny)", Printable(species)),
    });
    Vec::from_iter(parts).join(", ")
}
