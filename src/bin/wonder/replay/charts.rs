//! The report's plots, as SVG. No text from a user's file goes into them.

use std::ops::Range;

use plotters::{coord::types::RangedCoordf64, prelude::*};

use super::summary::Sample;

const SIZE: (u32, u32) = (520, 260);
const BARS: usize = 40;
const RATING_BANDS: usize = 16;
const BLUE: RGBColor = RGBColor(0x25, 0x63, 0xeb);
const ORANGE: RGBColor = RGBColor(0xd9, 0x77, 0x06);
const GRID: RGBColor = RGBColor(0xe5, 0xe7, 0xeb);

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// The share of the players at each value. The last bar holds the highest half percent too.
pub fn histogram(name: &str, sample: &Sample) -> anyhow::Result<String> {
    let bins = Bins::covering(0.0..sample.quantile(0.995), BARS);
    let mut shares = vec![0.0; bins.count];
    for &number in sample.numbers() {
        shares[bins.index(number)] += 100.0 / sample.numbers().len() as f64;
    }
    bars([name, "Players (%)"], &bins, &shares)
}

/// The median and the 95th percentile in each band of ratings.
pub fn by_rating(
    name: &str,
    ratings: &Sample,
    points: impl Iterator<Item = (f64, f64)>,
) -> anyhow::Result<String> {
    let bins = Bins::of_ratings(ratings);
    let bands = bins.group(points);
    let line = |share: f64| -> Vec<_> {
        let bands = bands.iter().enumerate();
        bands
            .filter_map(|(index, band)| {
                Some((
                    bins.edge(index) + bins.width / 2.0,
                    band.as_ref()?.quantile(share),
                ))
            })
            .collect()
    };
    let lines = [(line(0.95), ORANGE), (line(0.5), BLUE)];
    let top = lines[0].0.iter().map(|point| point.1).fold(0.0, f64::max);
    draw(["Rating", name], &bins, top, |chart| {
        for (points, colour) in lines {
            chart.draw_series(
                LineSeries::new(points, colour.filled().stroke_width(2)).point_size(2),
            )?;
        }
        Ok(())
    })
}

/// The share of the players in each band of ratings for whom the flag is set.
pub fn share_by_rating(
    name: &str,
    ratings: &Sample,
    points: impl Iterator<Item = (f64, bool)>,
) -> anyhow::Result<String> {
    let bins = Bins::of_ratings(ratings);
    let bands = bins.group(points.map(|(rating, flag)| (rating, 100.0 * f64::from(flag))));
    let shares: Vec<_> = bands
        .iter()
        .map(|band| band.as_ref().map_or(0.0, Sample::mean))
        .collect();
    bars(["Rating", name], &bins, &shares)
}

fn bars(axes: [&str; 2], bins: &Bins, heights: &[f64]) -> anyhow::Result<String> {
    draw(
        axes,
        bins,
        heights.iter().copied().fold(0.0, f64::max),
        |chart| {
            let bar = |(index, &height): (usize, &f64)| {
                let left = bins.edge(index);
                Rectangle::new(
                    [(left, 0.0), (left + 0.9 * bins.width, height)],
                    BLUE.filled(),
                )
            };
            chart.draw_series(heights.iter().enumerate().map(bar))?;
            Ok(())
        },
    )
}

fn draw(
    [x_name, y_name]: [&str; 2],
    bins: &Bins,
    top: f64,
    series: impl FnOnce(&mut Chart) -> anyhow::Result<()>,
) -> anyhow::Result<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        let top = if top > 1e-3 { 1.05 * top } else { 1.0 };
        let mut chart = ChartBuilder::on(&area)
            .margin(14)
            .x_label_area_size(40)
            .y_label_area_size(52)
            .build_cartesian_2d(bins.edge(0)..bins.edge(bins.count), 0.0..top)?;
        let plain = |number: &f64| ((number * 1e4).round() / 1e4).to_string();
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(("sans-serif", 15))
            .x_labels(9)
            .y_labels(6)
            .x_label_formatter(&plain)
            .y_label_formatter(&plain)
            .x_desc(x_name)
            .y_desc(y_name)
            .draw()?;
        series(&mut chart)?;
        area.present()?;
    }
    Ok(svg)
}

/// Equal steps of a round width along an axis.
struct Bins {
    start: f64,
    width: f64,
    count: usize,
}

impl Bins {
    /// About `most` bins or fewer. A round width keeps whole numbers from falling unevenly.
    fn covering(range: Range<f64>, most: usize) -> Self {
        let least_width = ((range.end - range.start) / most as f64).max(0.01);
        let power = 10_f64.powf(least_width.log10().floor());
        let widths = [1.0, 2.0, 5.0].map(|step| step * power);
        let width = widths
            .into_iter()
            .find(|&width| width >= least_width)
            .unwrap_or(10.0 * power);
        let start = (range.start / width).floor() * width;
        Self {
            start,
            width,
            count: ((range.end - start) / width) as usize + 1,
        }
    }

    /// The few most extreme ratings join the outer bands, so that they do not squeeze the rest.
    fn of_ratings(ratings: &Sample) -> Self {
        Self::covering(
            ratings.quantile(0.002)..ratings.quantile(0.998),
            RATING_BANDS,
        )
    }

    fn edge(&self, index: usize) -> f64 {
        self.start + self.width * index as f64
    }

    fn index(&self, number: f64) -> usize {
        (((number - self.start) / self.width) as usize).min(self.count - 1)
    }

    /// Groups the y values of the points by the bin of their x values.
    fn group(&self, points: impl Iterator<Item = (f64, f64)>) -> Vec<Option<Sample>> {
        let mut bins = vec![Vec::new(); self.count];
        for (place, number) in points {
            bins[self.index(place)].push(number);
        }
        bins.into_iter()
            .map(|bin| Sample::new(bin.into_iter()))
            .collect()
    }
}
