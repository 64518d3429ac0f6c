//! A trade channel where each generation trades among itself.

use wonder_guest::{Offer, Ruling};

wonder_guest::judge!(judge);

fn judge(offer: &Offer) -> Ruling {
    if offer.aspects().any(|aspect| aspect == "egg") {
        return Ruling::Refuse("Hatch it first: an egg has no generation yet.".into());
    }
    let generation = offer
        .labels()
        .find_map(|label| label.strip_prefix("gen")?.parse().ok());
    generation.map_or(Ruling::Accept, Ruling::Band)
}
