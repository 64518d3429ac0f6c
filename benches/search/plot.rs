//! Draws how the time of a pass grows with the tickets that wait.

use std::{error::Error, time::Duration};

use plotters::prelude::*;

use crate::{ROUNDS, TICKETS, time_pass, time_sort, workload::Workload};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/growth.svg");
const SIZES: [usize; 7] = [1_000, 3_000, 10_000, 30_000, 100_000, 300_000, TICKETS];
const COLOURS: [RGBColor; 5] = [
    RGBColor(0xb4, 0x53, 0x09),
    RGBColor(0xf5, 0x9e, 0x0b),
    RGBColor(0x1e, 0x40, 0xaf),
    RGBColor(0x60, 0xa5, 0xfa),
    RGBColor(0x6b, 0x72, 0x80),
];

pub fn draw() -> Result<(), Box<dyn Error>> {
    let lines = [
        ("5v5, 16 regions", passes(Workload::SixteenRegions, 5)),
        ("5v5, one region", passes(Workload::OneRegion, 5)),
        ("1v1, 16 regions", passes(Workload::SixteenRegions, 1)),
        ("1v1, one region", passes(Workload::OneRegion, 1)),
        ("sorting the ratings", points(time_sort)),
    ];
    let page = SVGBackend::new(FILE, (680, 420)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .margin(16)
        .margin_right(32)
        .x_label_area_size(44)
        .y_label_area_size(60)
        .build_cartesian_2d((1e3..1e6).log_scale(), (1e-2..1e4).log_scale())?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 15))
        .x_label_formatter(&|tickets| format!("{tickets:.0}"))
        .y_label_formatter(&|millis| format!("{}", *millis as f32))
        .x_desc("Waiting tickets")
        .y_desc("Milliseconds a pass")
        .draw()?;
    for ((name, points), colour) in lines.into_iter().zip(COLOURS) {
        let stroke = colour.filled().stroke_width(2);
        chart
            .draw_series(LineSeries::new(points, stroke).point_size(3))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], stroke));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerRight)
        .label_font(("sans-serif", 15))
        .background_style(WHITE)
        .draw()?;
    Ok(page.present()?)
}

fn passes(workload: Workload, team_size: usize) -> [(f64, f64); SIZES.len()] {
    let (queue, parties) = (
        workload.queue(team_size),
        workload.parties(TICKETS, team_size),
    );
    points(|size| time_pass(&queue, &parties[..size]).0)
}

/// Each size, with the milliseconds of its fastest round.
fn points(time: impl Fn(usize) -> Duration) -> [(f64, f64); SIZES.len()] {
    SIZES.map(|size| {
        let rounds = (0..ROUNDS).map(|_| time(size).as_secs_f64() * 1e3);
        (size as f64, rounds.fold(f64::MAX, f64::min))
    })
}
