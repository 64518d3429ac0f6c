//! Finds the settings of a queue that work, but are unlikely to be meant.

use super::{InvalidQueue, Queue, RatingScale, Weights, search::Affordable};

/// A part of the skill window this small may be out of reach without a warning.
const TOLERANCE: f32 = 0.1;
/// A rating scale that is this many times wider or narrower than the usual needs its own limits.
const OTHER_SCALE: f64 = 5.0;

pub(super) fn warnings(queue: &Queue) -> Vec<InvalidQueue> {
    let affordable = Affordable::new(queue);
    let mut warnings = Vec::from_iter(scale(queue).or_else(|| window(&affordable)));
    let mut warn = |is_doubtful: bool, key: &str, message: &str| {
        warnings.extend(is_doubtful.then(|| InvalidQueue::new(key, message)));
    };
    let teams = queue.team_shapes().count();
    let has_short_teams = queue.team_shapes().any(|team| team.min_size < team.size);
    let may_be_short = has_short_teams || queue.fewest_teams() < teams;
    warn(
        may_be_short && queue.short_after_seconds >= queue.timeout_seconds,
        "short_after_seconds",
        "is not below timeout_seconds, so no match is ever short; lower it",
    );
    warn(
        !may_be_short && queue.short_after_seconds > 0.0,
        "short_after_seconds",
        "has no effect, as no match can be short; set min_team_size or min_teams",
    );
    warn(
        may_be_short && !affordable.has_smallest_match(),
        "weights.empty",
        "makes the smallest match cost more than timing out; lower it, or raise weights.unmatched",
    );
    warn(
        queue.max_size_gap.is_some() && !has_short_teams && queue.backfill_seconds.is_none(),
        "max_size_gap",
        "has no effect, as every team is full; set min_team_size",
    );
    for (key, is_set) in [
        ("max_team_gap", queue.max_team_gap.is_some()),
        ("weights.team_gap", queue.weights.team_gap > 0.0),
        ("weights.rematch", queue.weights.rematch > 0.0),
    ] {
        warn(
            is_set && teams == 1,
            key,
            "has no effect with one team; remove it",
        );
    }
    warn(
        queue
            .max_team_gap
            .is_some_and(|gap| teams > 1 && gap.after(queue.timeout()) == 0.0),
        "max_team_gap",
        "is 0, so only teams with exactly equal means can meet; raise it",
    );
    warn(
        !queue.role_names().is_empty()
            && queue.weights.off_role >= queue.weights.unmatched * queue.players() as f64,
        "weights.off_role",
        "costs more than a whole match's time-outs, so nobody gets a second role; lower it",
    );
    for (index, requirement) in queue.require.iter().enumerate() {
        let (key, until) = (
            |field| format!("require.{index}.{field}"),
            requirement.lapse(),
        );
        warn(
            until.is_some_and(|at| at >= queue.timeout_seconds),
            &key("until_seconds"),
            "is not below timeout_seconds, so the requirement is never dropped; lower it, or remove it",
        );
        warn(
            until == Some(0.0),
            &key("until_seconds"),
            "is 0, so the requirement never applies; raise it",
        );
        warn(
            requirement.cost() == Some(0.0),
            &key("weight"),
            "is 0, so the requirement has no effect; raise it, or remove it for a hard rule",
        );
    }
    warnings
}

/// Warns of limits and weights that are left as they are for ratings around 1,500.
fn scale(queue: &Queue) -> Option<InvalidQueue> {
    let ratio = queue.rating.beta / RatingScale::default().beta;
    if (1.0 / OTHER_SCALE..OTHER_SCALE).contains(&ratio) {
        return None;
    }
    let (usual, beta) = (
        Queue::new(queue.id.clone(), 2, 1).skill_window,
        queue.rating.beta,
    );
    // Three digits are enough for advice.
    let scaled = |number: f64| format!("{number:.2e}").parse().unwrap_or(number);
    let [start, per_second, max] =
        [usual.start, usual.per_second, usual.max].map(|it| scaled(it * ratio));
    let skill = scaled(Weights::default().skill / ratio);
    if queue.skill_window == usual {
        let fix = format!(
            "does not fit ratings with a beta of {beta}; set it to about (start: {start}, per_second: \
             {per_second}, max: {max}), and weights.skill to about {skill}"
        );
        return Some(InvalidQueue::new("skill_window", fix));
    }
    let fix = format!("does not fit ratings with a beta of {beta}; set it to about {skill}");
    (queue.weights.skill == Weights::default().skill)
        .then(|| InvalidQueue::new("weights.skill", fix))
}

/// Warns of a skill window whose widest matches cost more than timing out.
fn window(affordable: &Affordable) -> Option<InvalidQueue> {
    let (widest, reached) = (affordable.widest_window(), affordable.widest_spread());
    let unmatched = (affordable.unmatched_for_whole_window() * (1.0 + TOLERANCE)).ceil();
    let fix = format!(
        "widens to {widest:.0}, but a match whose ratings are over {reached:.0} apart costs more than timing out \
         and is never made; raise weights.unmatched to {unmatched}, or narrow the window"
    );
    (reached < (1.0 - TOLERANCE) * widest).then(|| InvalidQueue::new("skill_window", fix))
}
