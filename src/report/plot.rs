//! Draws a figure as SVG.

use super::drawing_error;
use super::figures::{Axis, Figure, Marks, Point};
use super::raster::FONT;
use crate::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// PNG pixels to one of the SVG's.
pub const PNG_SCALE: f32 = 2.5;

/// Plotters rounds to whole units, so it draws this many to a pixel and curves stay smooth.
const FINE: i32 = 10;

// In pixels.
const TEXT: i32 = 14;
const LEGEND_ROW: i32 = 24;
const LEGEND_LINE: i32 = 32;
const LABEL_BAND: i32 = 26;
const MAX_COLUMNS: usize = 5;

/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
/// Lengths of dash and gap, so that the lines differ in grey print too.
const DASHES: [Option<(i32, i32)>; 4] = [None, Some((7, 3)), Some((2, 2)), Some((13, 4))];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

fn font(pixels: i32) -> TextStyle<'static> {
    // The SVG backend divides sizes by 1.24.
    (FONT, f64::from(pixels * FINE) * 1.24).into_font().color(&BLACK)
}

fn text(area: &Area, text: &str, style: TextStyle, along: HPos, (x, y): (i32, i32)) -> Drawn {
    area.draw_text(text, &style.pos(Pos::new(along, VPos::Center)), (x * FINE, y * FINE))
}

pub fn draw(figure: &Figure) -> Result<String> {
    let rows = figure.panels.len().div_ceil(MAX_COLUMNS);
    let columns = figure.panels.len().div_ceil(rows);
    let (panel_width, panel_height) = if columns > 2 { (215, 200) } else { (340, 270) };
    let widest_entry = figure.series.iter().map(|series| entry_width(&series.label)).max();
    let width = (LABEL_BAND + columns as i32 * panel_width).max(widest_entry.unwrap_or(0));
    let legend = lay_out_legend(figure, width);
    let top = legend.last().map_or(0, |&(_, y)| y + LEGEND_ROW / 2);
    let height = top + rows as i32 * panel_height + LABEL_BAND;

    let mut svg = String::new();
    let size = ((width * FINE) as u32, (height * FINE) as u32);
    let paint = |root: Area| -> Drawn {
        root.fill(&WHITE)?;
        for (index, (series, &(x, y))) in figure.series.iter().zip(&legend).enumerate() {
            let at = |along: i32| ((x + along) * FINE, y * FINE);
            match series.marks {
                Marks::Beside(other) => draw_ring(&root, other, at(LEGEND_LINE - 6))?,
                _ => draw_line(&root, index, vec![at(0), at(LEGEND_LINE)])?,
            }
            text(&root, &series.label, font(TEXT), HPos::Left, (x + LEGEND_LINE + 6, y))?;
        }
        let x_place = ((width + LABEL_BAND + 24) / 2, height - LABEL_BAND / 2 - 2);
        text(&root, &figure.x_label, font(TEXT + 1), HPos::Center, x_place)?;
        let upright = font(TEXT + 1).transform(FontTransform::Rotate270);
        text(
            &root,
            figure.y_label,
            upright,
            HPos::Center,
            (LABEL_BAND / 2, (top + height - LABEL_BAND) / 2),
        )?;
        let panels = root.margin(top * FINE, LABEL_BAND * FINE, LABEL_BAND * FINE, 0);
        for (panel, area) in (0..figure.panels.len()).zip(panels.split_evenly((rows, columns))) {
            draw_panel(&area, figure, panel)?;
        }
        root.present()
    };
    paint(SVGBackend::with_string(&mut svg, size).into_drawing_area()).map_err(drawing_error)?;
    let fine_size = format!(r#"width="{}" height="{}""#, size.0, size.1);
    Ok(svg.replacen(
        &fine_size,
        &format!(r#"width="{width}" height="{height}" stroke-linejoin="round""#),
        1,
    ))
}

/// A generous guess, since the viewer's font is unknown.
fn entry_width(label: &str) -> i32 {
    let tenths = |c: char| {
        if c.is_ascii_lowercase() || " .,-".contains(c) {
            6
        } else if c.is_ascii() {
            8
        } else {
            11
        }
    };
    LEGEND_LINE + 30 + label.chars().map(tenths).sum::<i32>() * TEXT / 10
}

/// Where each entry starts, in centred rows.
fn lay_out_legend(figure: &Figure, width: i32) -> Vec<(i32, i32)> {
    let mut rows: Vec<Vec<i32>> = vec![Vec::new()];
    for entry in figure.series.iter().map(|series| entry_width(&series.label)) {
        match rows.last_mut() {
            Some(row) if row.iter().sum::<i32>() + entry <= width => row.push(entry),
            _ => rows.push(vec![entry]),
        }
    }
    let mut places = Vec::new();
    for (number, row) in (0..).zip(rows) {
        let mut x = (width - row.iter().sum::<i32>()) / 2 + 12;
        for entry in row {
            places.push((x, 4 + LEGEND_ROW / 2 + number * LEGEND_ROW));
            x += entry;
        }
    }
    places
}

fn draw_ring(root: &Area, series: usize, centre: (i32, i32)) -> Drawn {
    root.draw(&Circle::new(centre, 3 * FINE, WHITE.filled()))?;
    root.draw(&Circle::new(
        centre,
        3 * FINE,
        COLOURS[series % COLOURS.len()].stroke_width(12 * FINE as u32 / 10),
    ))
}

fn draw_line(root: &Area, series: usize, points: Vec<(i32, i32)>) -> Drawn {
    let style = COLOURS[series % COLOURS.len()].stroke_width(18 * FINE as u32 / 10);
    match (DASHES[series % DASHES.len()], &points[..]) {
        (_, &[only]) => root.draw(&Circle::new(only, 3 * FINE, style.filled())),
        (None, _) => root.draw(&PathElement::new(points, style)),
        (Some((dash, gap)), _) => root.draw(&plotters::element::DashedPathElement::new(
            points,
            dash * FINE,
            gap * FINE,
            style,
        )),
    }
}

/// An axis that spans the data of all panels, in plotted units.
struct Scale {
    axis: Axis,
    start: f64,
    end: f64,
}

impl Scale {
    fn new(axis: Axis, values: impl Iterator<Item = f64> + Clone) -> Self {
        let (least, most) =
            (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        let (start, end) = match axis {
            // Below 0 only as far as a mean goes.
            Axis::Unit => ((least.min(0.0) * 4.0).floor() / 4.0, 1.0),
            Axis::Counting => (1.0, most),
            Axis::Linear if least < most => return Self { axis, start: least, end: most },
            Axis::Linear => (least, most),
            Axis::Log => (least.log10().floor(), most.log10()),
        };
        Self { axis, start, end: end.max(start + 1.0) }
    }

    fn plotted(&self, value: f64) -> f64 {
        if self.axis == Axis::Log { value.log10() } else { value }.clamp(self.start, self.end)
    }

    fn labels(&self, most: usize) -> usize {
        most.min(match self.axis {
            Axis::Unit => 8,
            Axis::Linear => 5,
            Axis::Counting | Axis::Log => (self.end - self.start) as usize + 1,
        })
    }

    fn label(&self, plotted: f64) -> String {
        match self.axis {
            Axis::Unit => format!("{plotted:.1}").replace("-0.0", "0.0").replace('-', "−"),
            // Narrowing drops the last digits, which adding up the steps has spoilt.
            Axis::Linear => (plotted as f32).to_string().replace('-', "−"),
            _ if plotted.fract().abs() > 1e-9 => String::new(),
            Axis::Counting => format!("{plotted:.0}"),
            Axis::Log => power_of_ten(plotted.round() as i32),
        }
    }
}

fn draw_panel(area: &Area, figure: &Figure, panel: usize) -> Drawn {
    let points = figure.series.iter().flat_map(|series| series.curves.iter().flatten());
    let across = Scale::new(figure.x_axis, points.clone().map(|point| point.x));
    let mut up = Scale::new(figure.y_axis, points.map(|point| point.y));
    up.end = up.end.ceil();
    let plotted = |x, y| (across.plotted(x), up.plotted(y));
    let margin = (up.end - up.start) / 50.0;

    let (area_width, _) = area.dim_in_pixel();
    text(
        area,
        &figure.panels[panel],
        font(TEXT + 1),
        HPos::Center,
        ((area_width as i32 / FINE + 24) / 2, 14),
    )?;
    let mut chart = ChartBuilder::on(area)
        .margin_top(27 * FINE)
        .margin_right(14 * FINE)
        .x_label_area_size(26 * FINE)
        .y_label_area_size(38 * FINE)
        .build_cartesian_2d(across.start..across.end, up.start - margin..up.end + margin)?;
    chart
        .configure_mesh()
        .x_labels(across.labels(if area_width > 300 * FINE as u32 { 10 } else { 7 }))
        .y_labels(up.labels(8))
        .max_light_lines(0)
        .bold_line_style(RGBColor(226, 226, 226).stroke_width(FINE as u32 * 7 / 10))
        .axis_style(BLACK.stroke_width(FINE as u32))
        .set_all_tick_mark_size(3 * FINE)
        .label_style(font(TEXT - 1))
        .x_label_formatter(&|&x| across.label(x))
        .y_label_formatter(&|&y| up.label(y))
        .draw()?;

    // Many bands on top of each other must not hide the curves.
    let opacity = (0.6 / figure.series.len() as f64).min(0.2);
    let curves =
        || figure.series.iter().map(|series| (series.marks, &series.curves[panel])).enumerate();
    for (index, (_, curve)) in curves().filter(|(_, (marks, _))| !matches!(marks, Marks::Beside(_)))
    {
        let edge =
            |point: &Point, side: fn((f64, f64)) -> f64| Some(plotted(point.x, side(point.band?)));
        let upper = curve.iter().filter_map(|point| edge(point, |band| band.1));
        let outline: Vec<_> = upper
            .chain(curve.iter().rev().filter_map(|point| edge(point, |band| band.0)))
            .collect();
        chart.draw_series([Polygon::new(outline, COLOURS[index % COLOURS.len()].mix(opacity))])?;
    }
    let (left, top) = area.get_base_pixel();
    let pixel = |x, y| {
        let (x, y) = chart.backend_coord(&plotted(x, y));
        (x - left, y - top)
    };
    for (index, (marks, curve)) in curves().filter(|(_, (_, curve))| !curve.is_empty()) {
        let mut pixels = curve.iter().map(|point| pixel(point.x, point.y));
        if let Marks::Beside(other) = marks {
            for (x, (low, high)) in curve.iter().filter_map(|point| Some((point.x, point.band?))) {
                let style = COLOURS[other % COLOURS.len()].stroke_width(FINE as u32);
                area.draw(&PathElement::new([pixel(x, low), pixel(x, high)], style))?;
            }
            pixels.try_for_each(|centre| draw_ring(area, other, centre))?;
            continue;
        }
        draw_line(area, index, pixels.clone().collect())?;
        pixels
            .filter(|_| marks == Marks::Dotted)
            .try_for_each(|dot| draw_line(area, index, vec![dot]))?;
    }
    Ok(())
}

fn power_of_ten(power: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let digits = power
        .abs()
        .to_string()
        .bytes()
        .map(|digit| RAISED[usize::from(digit - b'0')])
        .collect::<String>();
    format!("10{}{digits}", if power < 0 { "⁻" } else { "" })
}
