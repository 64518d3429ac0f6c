//! `wonder match`, run as an operator runs it.

use std::{fs, process::Command};

const QUEUES: &str = r#"(queues: [(
    id: "duel", teams: 2, team_size: 1, timeout_seconds: 10, ready_check_seconds: Some(5),
    skill_window: (start: 100, per_second: 0, max: 100),
    max_rtt: (start: 50, per_second: 0, max: 50),
    rtt_disparity: (start: 50, per_second: 0, max: 50),
    weights: (wait: 100),
), (
    id: "hunt", regions: ["eu"], min_team_size: 1, backfill_seconds: 60, weights: (wait: 9999),
    sides: [(name: "hunter", team_size: 1, roles: {"hunter": 1}), (name: "prey", team_size: 2, roles: {"prey": 2})],
    require: [Shared(key: "maps")],
)])"#;

struct Run {
    status: Option<i32>,
    matches: String,
    said: String,
    report: String,
}

fn replay(queue: &str, report: &str, tickets: impl AsRef<[u8]>) -> Run {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("queues.ron"), QUEUES).unwrap();
    fs::write(dir.path().join("tickets.jsonl"), tickets).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_wonder"))
        .current_dir(dir.path())
        .args([
            "match",
            "--queues",
            "queues.ron",
            "--queue",
            queue,
            "--report",
            report,
            "tickets.jsonl",
        ])
        .output()
        .unwrap();
    Run {
        status: output.status.code(),
        matches: String::from_utf8(output.stdout).unwrap(),
        said: String::from_utf8(output.stderr).unwrap(),
        report: fs::read_to_string(dir.path().join(report)).unwrap_or_default(),
    }
}

fn duel(tickets: impl AsRef<[u8]>) -> Run {
    replay("duel", "report.html", tickets)
}

fn ticket(id: &str, at: f64, mu: f64, millis: u32) -> String {
    format!(
        r#"{{"id":"{id}","at":{at},"players":[{{"id":"{id}","mu":{mu},"sigma":50,"rtts":{{"eu":{millis}}}}}]}}"#
    ) + "\n"
}

fn pair() -> String {
    ticket("a", 0.5, 1500.0, 20) + &ticket("b", 2.25, 1504.0, 30)
}

const PAIR: &str = "{\"at\":2.25,\"region\":\"eu\",\"teams\":[[\"a\"],[\"b\"]]}\n";

#[test]
fn every_ticket_is_accounted_for() {
    let run = duel(pair() + &ticket("lonely", 3.0, 2000.0, 20) + &ticket("far", 4.0, 1500.0, 90));
    assert_eq!((run.status, run.matches.as_str()), (Some(0), PAIR));
    let words = run.said.split_whitespace().collect::<Vec<_>>().join(" ");
    // Two players pay a spread of 4, one of them 1.75 s of waiting, and two pay 1,000.
    for fact in [
        "line 4 is refused: no region",
        "Tickets matched 2 of 4",
        "timed out 1",
        "refused 1",
        "Cost a player 545.75",
    ] {
        assert!(words.contains(fact), "{fact}: {words}");
    }
}

#[test]
fn a_file_may_be_saved_in_any_usual_way() {
    let windows = format!("\u{feff}{}\r\n", pair().replace('\n', "\r\n\r\n"));
    let reversed: String = pair().split_inclusive('\n').rev().collect();
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        utf16,
        windows.into_bytes(),
        pair().replace('\n', "\r").into_bytes(),
        reversed.into_bytes(),
        pair().replace("eu", "EU").into_bytes(),
    ] {
        assert_eq!(duel(bytes).matches, PAIR);
    }
}

#[test]
fn times_may_be_large_and_far_apart() {
    let run = duel(
        ticket("early", 1e9, 1500.0, 20)
            + &ticket("a", 2e9, 1500.0, 20)
            + &ticket("b", 2e9, 1500.0, 20),
    );
    assert_eq!(run.matches, PAIR.replace("2.25", "2000000000.0"));
}

#[test]
fn a_bad_line_is_named() {
    let good = ticket("c", 3.0, 1500.0, 20);
    let cases = [
        (good.replace("}]}", "}]"), "EOF"),
        (good.replace("1500", "NaN"), "expected value"),
        (good.replace("1500", "1e999"), "out of range"),
        (good.replace("sigma", "sgima"), "unknown field `sgima`"),
        (good.replace(":3,", ":-3,"), "`at` must be seconds"),
        (ticket("a", 3.0, 1500.0, 20), "line 1 has the id `a`"),
        ("[]".to_owned(), "JSON object"),
        (
            r#"{"at":3,"cancel":"c"}"#.to_owned(),
            "no ticket has the id `c`",
        ),
        (
            r#"{"at":1,"cancel":"b"}"#.to_owned(),
            "only comes later, on line 2",
        ),
        (
            r#"{"at":3,"leaves":["c"]}"#.to_owned(),
            "no ticket has the player `c`",
        ),
        (
            r#"{"at":3,"id":"c","cancel":"a"}"#.to_owned(),
            "its own line",
        ),
        (r#"{"at":3,"id":"c"}"#.to_owned(), "missing field `players`"),
        (
            good.replace(r#""sigma""#, r#""tags":{"version":18},"sigma""#),
            "a text in quotes",
        ),
    ];
    for (line, cause) in cases {
        let run = duel(pair() + "\n" + &line);
        assert_eq!((run.status, run.matches.as_str()), (Some(2), ""));
        assert!(
            run.said.contains("tickets.jsonl: line 4: ") && run.said.contains(cause),
            "{}",
            run.said
        );
    }
}

#[test]
fn an_unknown_queue_is_answered_with_the_known_ones() {
    let run = replay("dual", "report.html", pair());
    assert!(
        run.said.contains("no queue `dual`; it has: duel"),
        "{}",
        run.said
    );
}

#[test]
fn the_report_keeps_names_as_text() {
    let report = duel(pair().replace("eu", "<script>&")).report;
    assert_eq!(report.matches("<svg").count(), 9);
    assert!(report.contains("&lt;script&gt;&amp;") && !report.contains("<script"));
}

#[test]
fn a_run_without_matches_has_a_report() {
    for tickets in [String::new(), ticket("wild", 0.0, 1e300, 20)] {
        let run = duel(tickets);
        assert_eq!(run.status, Some(0), "{}", run.said);
        assert!(run.report.contains("<dt>Matches</dt><dd>0</dd>"));
    }
}

#[test]
fn the_report_does_not_overwrite_the_tickets() {
    let run = replay("duel", "./tickets.jsonl", pair());
    assert_eq!((run.status, run.report), (Some(2), pair()));
}

#[test]
fn shapes_cancels_and_leavers_are_played() {
    let ticket = |id: &str, at: u32, role: &str| {
        format!(
            r#"{{"id":"{id}","at":{at},"players":[{{"id":"{id}","mu":1500,"sigma":50,"roles":["{role}"],"tags":{{"maps":"<docks>"}}}}]}}"#
        )
    };
    let lines = [
        ticket("gone", 0, "prey"),
        r#"{"at":1,"cancel":"gone"}"#.to_owned(),
        ticket("a", 2, "hunter"),
        ticket("b", 2, "prey"),
        r#"{"at":5,"leaves":["a","gone"]}"#.to_owned(),
        ticket("c", 9, "hunter"),
    ];
    let run = replay("hunt", "report.html", lines.join("\n"));
    let expected = [
        r#"{"at":2.0,"region":"eu","teams":[["a"],["b"]],"sides":["hunter","prey"],"roles":{"a":"hunter","b":"prey"},"chosen":{"maps":"<docks>"},"empty":[{"team":1,"role":"prey"}]}"#,
        r#"{"at":9.0,"region":"eu","joins":1,"teams":[["c"],[]],"roles":{"c":"hunter"}}"#,
    ];
    assert_eq!(
        Vec::from_iter(run.matches.lines()),
        expected,
        "{}",
        run.said
    );
    let words = run.said.split_whitespace().collect::<Vec<_>>().join(" ");
    for fact in [
        "line 5: gone is in no match",
        "matched 3 of 4",
        "cancelled 1",
        "Empty seats 1",
        "Leavers 1",
        "Backfills 1",
    ] {
        assert!(words.contains(fact), "{fact}: {words}");
    }
    for fact in ["<h2>Sides</h2>", "<th>hunter<td>2", "maps: &lt;docks&gt;"] {
        assert!(run.report.contains(fact), "{fact}");
    }
}
