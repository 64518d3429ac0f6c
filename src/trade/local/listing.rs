//! Decides when this node reads the listed offers from the store.

use bevy_ecs::prelude::*;

use super::worklist::Worklist;
use crate::{
    store::StoreStatus,
    trade::{ActiveRules, TradeLink, protocol::Question},
};

/// Reads them for each new config, which says what is listed and how species are told apart, and after
/// events were missed. A server that has never had wishes reads nothing.
pub(in crate::trade) fn ask_for_listed_offers(
    rules: If<Res<ActiveRules>>,
    status: Res<StoreStatus>,
    mut worklist: ResMut<Worklist>,
    mut link: ResMut<TradeLink>,
    mut has_had_wishes: Local<bool>,
) {
    if rules.is_changed() {
        *has_had_wishes |= rules.0.0.config.channels.iter().any(|it| it.wishes);
        worklist.listed_offers_due = true;
    }
    if worklist.listed_offers_due && *has_had_wishes && *status == StoreStatus::Ready {
        worklist.listed_offers_due = false;
        link.ask(Question::ListedOffers(rules.0.0.clone()));
    }
}
