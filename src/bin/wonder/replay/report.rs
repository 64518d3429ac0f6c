//! Renders a run, or a comparison of two, as one self-contained HTML page.

use std::{collections::BTreeMap, fmt::Write, path::Path};

use bevy_wonder::matchmaking::{Party, Queue};

use super::{
    charts,
    comparison::{Comparison, LETTERS},
    summary::{MEASURES, MatchedPlayer, Sample, Summary, Total},
};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #111827; background: #fff; max-width: 1080px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin: 1.6em 0 0; font-size: 1.2em }
p { margin: .3em 0; color: #4b5563 }
dl { display: flex; flex-wrap: wrap; gap: 1em 3em }
dt { color: #4b5563 }
dd { margin: 0; font-size: 1.4em }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2em 1em; text-align: right; border-bottom: 1px solid #e5e7eb }
th:first-child { text-align: left; padding-left: 0 }
tbody th { font-weight: normal }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 0 2em }
.pair > * { min-width: 0 }
.median { color: #2563eb }
.high { color: #b45309 }
</style>
"#;

pub fn render(queue: &Queue, tickets: &Path, summary: &Summary) -> anyhow::Result<String> {
    let mut page = HEAD.to_owned();
    let (id, file) = (
        escape(queue.id.as_str()),
        escape(&tickets.file_name().unwrap_or_default().to_string_lossy()),
    );
    writeln!(page, "<title>Queue {id}</title>\n<h1>Queue {id}</h1>")?;
    let sides = queue
        .sides
        .iter()
        .map(|it| format!("{} of {} as {}", it.teams, it.team_size, it.name));
    let teams = match (queue.teams, &*queue.sides) {
        (1, []) => format!("One team of {}", queue.team_size),
        (teams, []) => format!("{teams} teams of {}", queue.team_size),
        _ => format!("Teams: {}", escape(&Vec::from_iter(sides).join(", "))),
    };
    writeln!(page, "<p>{teams}, with the tickets of {file}.</p>\n<dl>")?;
    for total in summary.totals().into_iter().filter(Total::is_shown) {
        writeln!(page, "<div><dt>{}</dt><dd>{total}</dd></div>", total.name)?;
    }
    writeln!(page, "</dl>")?;
    write_charts(&mut page, summary)?;
    write_table(&mut page, summary, ("Regions", "Region"), |it| {
        vec![it.game.region.to_string()]
    })?;
    write_table(&mut page, summary, ("Sides", "Side"), |player| {
        Vec::from_iter(
            player.game.teams[player.team]
                .side
                .iter()
                .map(ToString::to_string),
        )
    })?;
    write_table(
        &mut page,
        summary,
        ("Roles", "Role"),
        |player| match &player.role {
            Some((role, false)) => vec![role.to_string()],
            Some((role, true)) => vec![format!("{role}, not as first role")],
            None => Vec::new(),
        },
    )?;
    write_table(&mut page, summary, ("Chosen values", "Value"), |player| {
        Vec::from_iter(
            player
                .game
                .chosen
                .iter()
                .map(|(key, value)| format!("{key}: {value}")),
        )
    })?;
    writeln!(page, "<h2>Settings</h2>\n{}\n</html>", settings(queue)?)?;
    Ok(page)
}

pub fn render_comparison(comparison: &Comparison, tickets: &Path) -> anyhow::Result<String> {
    let mut page = HEAD.to_owned();
    let file = escape(&tickets.file_name().unwrap_or_default().to_string_lossy());
    let title = format!("Two configs on {file}");
    writeln!(page, "<title>{title}</title>\n<h1>{title}</h1>")?;
    for (letter, name) in LETTERS.iter().zip(comparison.names) {
        writeln!(page, "<p><b>{letter}</b>: {}</p>", escape(name))?;
    }
    let header = Comparison::HEADER.join("<th>");
    writeln!(page, "<table>\n<thead><tr><th>{header}\n<tbody>")?;
    for row in comparison.rows() {
        writeln!(page, "<tr><th>{}", row.join("<td>"))?;
    }
    writeln!(page, "</table>\n<div class=\"pair\">")?;
    for (index, letter) in LETTERS.iter().enumerate() {
        writeln!(page, "<section>\n<h1>{letter}</h1>")?;
        write_charts(&mut page, &comparison.summaries[index])?;
        let settings = settings(comparison.queues[index])?;
        writeln!(page, "<h2>Settings</h2>\n{settings}\n</section>")?;
    }
    writeln!(page, "</div>\n</html>")?;
    Ok(page)
}

fn settings(queue: &Queue) -> anyhow::Result<String> {
    let text = ron::ser::to_string_pretty(queue, ron::ser::PrettyConfig::new().depth_limit(1))?;
    Ok(format!(
        "<pre style=\"white-space: pre-wrap\">{}</pre>",
        escape(&text)
    ))
}

fn write_charts(page: &mut String, summary: &Summary) -> anyhow::Result<()> {
    let matched = summary
        .matched_players
        .iter()
        .map(|player| (player.rating, false));
    // A refused ticket's rating can be any number, so it is clamped to keep the axis finite.
    let unmatched = summary
        .unmatched
        .iter()
        .map(|rating| (rating.clamp(-Party::MAX_RATING, Party::MAX_RATING), true));
    let everyone = matched.chain(unmatched);
    let Some(ratings) = Sample::new(everyone.clone().map(|player| player.0)) else {
        return Ok(());
    };
    for measure in MEASURES {
        let Some(sample) = Sample::new(summary.matched_players.iter().map(measure.of)) else {
            break;
        };
        let [mean, median, high] = [sample.mean(), sample.quantile(0.5), sample.quantile(0.95)];
        let points = summary
            .matched_players
            .iter()
            .map(|player| (player.rating, (measure.of)(player)));
        writeln!(page, "<h2>{}</h2>", measure.name)?;
        writeln!(
            page,
            r#"<p>Mean {mean:.1}, <b class="median">median</b> {median:.1}, <b class="high">95th percentile</b> {high:.1}.</p>"#
        )?;
        *page += &charts::histogram(measure.name, &sample)?;
        *page += &charts::by_rating(measure.name, &ratings, points)?;
    }
    writeln!(
        page,
        "<h2>Players without a match</h2>\n<p>Those who timed out or were refused.</p>"
    )?;
    *page += &charts::share_by_rating("Unmatched (%)", &ratings, everyone)?;
    Ok(())
}

/// Writes a table with a row for each name that `rows_of` gives to some player, if there is any.
fn write_table(
    page: &mut String,
    summary: &Summary,
    (title, heading): (&str, &str),
    rows_of: impl Fn(&MatchedPlayer) -> Vec<String>,
) -> anyhow::Result<()> {
    let mut rows = BTreeMap::<_, Vec<&MatchedPlayer>>::new();
    for player in &summary.matched_players {
        for name in rows_of(player) {
            rows.entry(name).or_default().push(player);
        }
    }
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(
        page,
        "<h2>{title}</h2>\n<p>Means over the players of each.</p>"
    )?;
    write!(page, "<table>\n<thead><tr><th>{heading}<th>Players")?;
    for measure in MEASURES {
        write!(page, "<th>{}", measure.name)?;
    }
    write!(page, "\n<tbody>")?;
    for (name, matched_players) in rows {
        write!(
            page,
            "\n<tr><th>{}<td>{}",
            escape(&name),
            matched_players.len()
        )?;
        for measure in MEASURES {
            let total: f64 = matched_players.iter().copied().map(measure.of).sum();
            write!(page, "<td>{:.1}", total / matched_players.len() as f64)?;
        }
    }
    Ok(writeln!(page, "\n</table>")?)
}

/// Escapes text for use between tags. Quotes are left, as no user's text goes into an attribute.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
