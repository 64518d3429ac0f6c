//! The body with which a caller asks for a match.

use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    PlayerId,
    gateway::{
        caller::Caller,
        player_token::PlayerClaims,
        problem::Problem,
        schema::{Id, Name},
    },
    matchmaking::{
        Attributes, InputDevice, Member, Party, Platform, QueueId, Roles, RoundTrips, SubmitTicket,
        Tags, Ticket, TicketId,
    },
};

/// A party that looks for a match: a line of a ticket file, with `queue` in place of `id` and `at`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "queue": "duel",
    "players": [{"id": "ash", "rtts": {"eu-west-1": 24, "us-east-1": 95}}],
})))]
pub(super) struct TicketBody {
    #[schema(value_type = Name)]
    queue: QueueId,
    /// More queues to wait in at the same time. The ticket gets one match.
    #[schema(value_type = Option<Vec<Name>>, max_items = 7)]
    also_in: Option<Vec<QueueId>>,
    /// The players, who stay on one team.
    #[schema(min_items = 1, max_items = 256)]
    players: Vec<TicketPlayer>,
    /// Players who may not be in the match. The three lists can have 256 names in all.
    #[schema(value_type = Option<Vec<Id>>)]
    avoid: Option<Box<[PlayerId]>>,
    /// Players who may be in the match only at a cost.
    #[schema(value_type = Option<Vec<Id>>)]
    avoid_softly: Option<Box<[PlayerId]>>,
    /// Players who may be only on another team.
    #[schema(value_type = Option<Vec<Id>>)]
    avoid_as_teammates: Option<Box<[PlayerId]>>,
    /// The most players that another party in the match may have.
    #[schema(minimum = 1, maximum = 255)]
    max_party_size: Option<u8>,
    /// Whether everyone in the match must have the same `input`.
    same_input_only: Option<bool>,
    /// Whether everyone in the match must have the same `platform`.
    same_platform_only: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TicketPlayer {
    #[schema(value_type = Id)]
    id: PlayerId,
    /// The rating, which needs `sigma` beside it. Without it, the player has their stored rating.
    #[schema(minimum = -1e6, maximum = 1e6)]
    mu: Option<f64>,
    /// The rating's uncertainty.
    #[schema(minimum = 0, maximum = 1e6)]
    sigma: Option<f64>,
    /// The games behind the rating.
    #[schema(maximum = 4294967295_u32, format = Int64)]
    games: Option<u32>,
    /// The rating in each role where it is not `mu`.
    #[schema(value_type = Option<BTreeMap<Name, RoleRating>>)]
    role_mus: Option<Attributes>,
    /// The roles that the player will play, best first.
    #[schema(value_type = Option<Vec<Name>>)]
    roles: Option<Roles>,
    /// The connection to each of up to 64 regions.
    #[schema(value_type = Option<BTreeMap<Name, RoundTrip>>)]
    rtts: Option<RoundTrips>,
    /// In place of `rtts`, the ping vector that the player's device has signed, in Base64.
    #[schema(
        pattern = "^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/][AQgw]==|[A-Za-z0-9+/]{2}[AEIMQUYcgkosw048]=)?$"
    )]
    signed_pings: Option<String>,
    #[schema(value_type = Option<Name>)]
    platform: Option<Platform>,
    #[schema(value_type = Option<Name>)]
    input: Option<InputDevice>,
    /// The game's own numbers, for the queue's requirements and rules.
    #[schema(value_type = Option<BTreeMap<Id, f64>>)]
    attributes: Option<Attributes>,
    /// The game's own texts, for the same.
    #[schema(value_type = Option<BTreeMap<Id, TagValues>>)]
    tags: Option<Tags>,
}

/// Milliseconds, alone or with the jitter in milliseconds and the share of packets lost.
#[derive(Deserialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum RoundTrip {
    Steady(Millis),
    Unsteady(UnsteadyRoundTrip),
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
struct UnsteadyRoundTrip {
    rtt: Millis,
    #[schema(nullable = false)]
    jitter: Option<Millis>,
    #[schema(minimum = 0, maximum = 1, nullable = false)]
    loss: Option<f64>,
}

/// Milliseconds. More than 6,500 count as 6,500.
#[derive(Deserialize, ToSchema)]
#[schema(minimum = 0, maximum = 3.4e38)]
#[expect(dead_code, reason = "only its schema is used")]
struct Millis(f64);

#[derive(ToSchema)]
#[schema(minimum = -1e6, maximum = 1e6)]
#[expect(dead_code, reason = "only its schema is used")]
struct RoleRating(f64);

/// One text, or several.
#[derive(Deserialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) enum TagValues {
    #[schema(value_type = Id)]
    One(String),
    #[schema(value_type = Vec<Id>)]
    Several(Vec<String>),
}

impl TicketBody {
    pub fn into_request(mut self, id: TicketId, caller: &Caller) -> Result<SubmitTicket, Problem> {
        if let Caller::Player { claims, .. } = caller {
            match self.players.as_mut_slice() {
                [own] if own.id == claims.player => own.take_claims(claims)?,
                _ => {
                    return Err(Problem::forbidden(
                        "a player token can queue only its own player",
                    ));
                }
            }
        }
        let signed =
            |player: &mut TicketPlayer| Some((player.signed_pings.take()?, player.id.clone()));
        let signed = Vec::from_iter(self.players.iter_mut().filter_map(signed));
        let members = self.players.into_iter().map(TicketPlayer::into_member);
        let party = Party {
            players: members.collect::<Result<_, _>>()?,
            avoid: self.avoid.unwrap_or_default(),
            avoid_softly: self.avoid_softly.unwrap_or_default(),
            avoid_as_teammates: self.avoid_as_teammates.unwrap_or_default(),
            max_party_size: self.max_party_size,
            same_input_only: self.same_input_only == Some(true),
            same_platform_only: self.same_platform_only == Some(true),
        };
        party.check_form().map_err(Problem::invalid)?;
        let also_in = self.also_in.unwrap_or_default();
        if also_in.len() >= Ticket::MAX_QUEUES {
            let detail = format!("a ticket can wait in {} queues", Ticket::MAX_QUEUES);
            return Err(Problem::invalid(detail));
        }
        let request = SubmitTicket::new(id, self.queue, party).also_in(also_in);
        (signed.iter()).try_fold(request, |request, it| {
            add_signed_pings(request, &it.1, &it.0)
        })
    }
}

impl TicketPlayer {
    /// A client can lie, so what the queue must be able to trust comes from the token or not at all.
    fn take_claims(&mut self, claims: &PlayerClaims) -> Result<(), Problem> {
        let has_rating = self.mu.or(self.sigma).is_some() || self.games.is_some();
        if has_rating || self.role_mus.is_some() || self.attributes.is_some() {
            let detail = "a player token can state neither a rating nor attributes";
            return Err(Problem::forbidden(detail));
        }
        self.attributes = claims.attributes.clone();
        // Of two tags with one name, the later is kept.
        let tags = self.tags.iter().chain(&claims.tags).flat_map(Tags::iter);
        self.tags = Some(tags.collect());
        Ok(())
    }

    fn into_member(self) -> Result<Member, Problem> {
        let rated = match (self.mu, self.sigma) {
            (Some(mu), Some(sigma)) => Member::new(self.id, mu, sigma),
            (None, _) => Member::with_stored_rating(self.id),
            (Some(_), None) => {
                let detail = format!("{} has `mu` but no `sigma`", self.id);
                return Err(Problem::conflict("party", detail));
            }
        };
        let role_mus = self.role_mus.iter().flat_map(Attributes::iter);
        Ok(Member {
            sigma: self.sigma.unwrap_or_default(),
            games: self.games.unwrap_or_default(),
            platform: self.platform,
            input: self.input,
            rtts: self.rtts.unwrap_or(rated.rtts),
            attributes: self.attributes.unwrap_or_default(),
            roles: self.roles.unwrap_or_default(),
            role_mus: role_mus
                .map(|it| (it.0.trim().to_lowercase(), it.1))
                .collect(),
            tags: self.tags.unwrap_or_default(),
            ..rated
        })
    }
}

#[cfg(feature = "signed_pings")]
fn add_signed_pings(
    request: SubmitTicket,
    player: &PlayerId,
    base64: &str,
) -> Result<SubmitTicket, Problem> {
    use base64::prelude::*;

    let bytes = (BASE64_STANDARD.decode(base64))
        .map_err(|error| Problem::invalid(format!("`signed_pings` is not Base64: {error}")))?;
    Ok(request.with_signed_pings(player, bytes))
}

#[cfg(not(feature = "signed_pings"))]
fn add_signed_pings(_: SubmitTicket, _: &PlayerId, _: &str) -> Result<SubmitTicket, Problem> {
    let refusal = crate::matchmaking::TicketRefusal::NoPingVerifier;
    Err(Problem::conflict(refusal.code(), refusal))
}
