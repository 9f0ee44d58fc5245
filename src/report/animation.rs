//! An episode as an animated GIF.

use super::drawing_error;
use super::raster::{FONT, render};
use crate::Result;
use crate::files::replace;
use crate::world::{Frame, Heading, Replay, Size, Tile};
use resvg::tiny_skia::{Color, IntRect, Pixmap, PixmapPaint, PremultipliedColorU8, Transform};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::time::Duration;

/// A longer episode is shown at even intervals, in about this many frames.
pub const MAX_GIF_FRAMES: usize = 600;

// In pixels.
const GRID_SIDE: usize = 440;
const LEAST_TILE: usize = 8;
const LEAST_WIDTH: usize = 440;
const CAPTION_HEIGHT: usize = 52;

const LAST_FRAME: Duration = Duration::from_secs(3);

/// Writes `replay` to `path` as a looping GIF with `delay` between frames.
///
/// # Errors
/// If the file cannot be written.
pub fn write_gif(replay: &Replay, path: &Path, delay: Duration) -> Result<()> {
    let bytes = gif(replay, delay)?;
    replace(path, |file| file.write_all(&bytes))
}

/// The bytes of that GIF.
///
/// # Errors
/// If the grid is too large to be drawn.
pub fn gif(replay: &Replay, delay: Duration) -> Result<Vec<u8>> {
    let actions = replay.trace().steps.len();
    let stride = actions.div_ceil(MAX_GIF_FRAMES).max(1);
    let mut canvas = Canvas::new(replay.size())?;
    let (width, height) = (canvas.pixels.width() as u16, canvas.pixels.height() as u16);
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[]).map_err(drawing_error)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(drawing_error)?;

    replay.play(|frame| {
        let is_last = frame.number == actions;
        if frame.number % stride != 0 && !is_last {
            return Ok(());
        }
        let action = frame.step.map_or("start", |step| step.action.name());
        let status = format!("Action {} of {actions}, return {:.3}", frame.number, frame.total);
        let detail =
            if is_last { format!("Ended: {}", replay.trace().ending) } else { action.into() };
        let before = canvas.pixels.clone();
        let changes = [canvas.draw_grid(&frame)?, Some(canvas.draw_caption([&status, &detail])?)];
        let changed = changes.into_iter().flatten().reduce(join).expect("the caption is redrawn");
        let changed = if frame.number == 0 { canvas.whole() } else { changed };

        let mut part = canvas.pixels.clone_rect(changed).expect("it lies on the canvas");
        if frame.number > 0 {
            // Unchanged pixels are left transparent, which makes the file far smaller.
            let before = before.clone_rect(changed).expect("it lies on the canvas");
            let same = part.pixels_mut().iter_mut().zip(before.pixels()).filter(|(a, b)| *a == *b);
            same.for_each(|(pixel, _)| *pixel = PremultipliedColorU8::TRANSPARENT);
        }
        let (width, height) = (part.width() as u16, part.height() as u16);
        let mut image = gif::Frame::from_rgba_speed(width, height, part.data_mut(), 10);
        (image.left, image.top) = (changed.x() as u16, changed.y() as u16);
        // In hundredths of a second. Browsers slow anything below 2 down to 10.
        let shown = if is_last { LAST_FRAME.max(delay) } else { delay };
        image.delay = (shown.as_millis() / 10).clamp(2, u16::MAX.into()) as u16;
        encoder.write_frame(&image).map_err(drawing_error)
    })?;
    encoder.into_inner().map_err(drawing_error)
}

fn join(a: IntRect, b: IntRect) -> IntRect {
    let (left, top) = (a.left().min(b.left()), a.top().min(b.top()));
    IntRect::from_ltrb(left, top, a.right().max(b.right()), a.bottom().max(b.bottom())).unwrap_or(a)
}

/// A cell's contents, with the robot's heading if it is there.
type Look = (Tile, Option<Heading>);

/// The picture so far. Only cells that have changed are drawn again.
struct Canvas {
    size: Size,
    tile: usize,
    pixels: Pixmap,
    shown: Vec<Option<Look>>,
    stamps: HashMap<Look, Pixmap>,
}

impl Canvas {
    fn new(size: Size) -> Result<Self> {
        let tile = (GRID_SIDE / size.width.max(size.height)).max(LEAST_TILE);
        let (width, height) =
            ((tile * size.width).max(LEAST_WIDTH), tile * size.height + CAPTION_HEIGHT);
        let mut pixels = Pixmap::new(width as u32, height as u32)
            .ok_or_else(|| drawing_error("it is too large"))?;
        pixels.fill(Color::WHITE);
        Ok(Self { size, tile, pixels, shown: vec![None; size.cells()], stamps: HashMap::new() })
    }

    fn whole(&self) -> IntRect {
        rectangle(&self.pixels, 0, 0)
    }

    /// Returns the area that changed.
    fn draw_grid(&mut self, frame: &Frame) -> Result<Option<IntRect>> {
        let robot = frame.scene.robot();
        let margin = (self.pixels.width() as usize - self.tile * self.size.width) / 2;
        let mut changed = None;
        for (cell, shown) in self.shown.iter_mut().enumerate() {
            let (row, column) = (cell / self.size.width, cell % self.size.width);
            let heading = ((row, column) == (robot.row, robot.column)).then_some(robot.heading);
            let look = (frame.scene.tile(row, column), heading);
            if shown.replace(look) == Some(look) {
                continue;
            }
            let stamp = match self.stamps.entry(look) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(render(&tile_svg(look, self.tile), 1.0)?),
            };
            let area = paste(&mut self.pixels, stamp, margin + column * self.tile, row * self.tile);
            changed = Some(changed.map_or(area, |changed| join(changed, area)));
        }
        Ok(changed)
    }

    fn draw_caption(&mut self, [first, second]: [&str; 2]) -> Result<IntRect> {
        let width = self.pixels.width();
        let svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{CAPTION_HEIGHT}"
                font-family="{FONT}" font-size="16"><rect width="100%" height="100%" fill="white"/>
                <text x="8" y="21">{first}</text><text x="8" y="43">{second}</text></svg>"#
        );
        Ok(paste(&mut self.pixels, &render(&svg, 1.0)?, 0, self.tile * self.size.height))
    }
}

fn rectangle(picture: &Pixmap, x: usize, y: usize) -> IntRect {
    IntRect::from_xywh(x as i32, y as i32, picture.width(), picture.height())
        .expect("it is not empty")
}

fn paste(canvas: &mut Pixmap, picture: &Pixmap, x: usize, y: usize) -> IntRect {
    let (paint, transform) = (PixmapPaint::default(), Transform::identity());
    canvas.draw_pixmap(x as i32, y as i32, picture.as_ref(), &paint, transform, None);
    rectangle(picture, x, y)
}

/// Each kind of thing has its own shape as well as its own colour.
fn tile_svg((tile, heading): Look, side: usize) -> String {
    let ground = if tile.wall {
        "#4d4d4d"
    } else if tile.special {
        "#cfe8f8"
    } else {
        "#ffffff"
    };
    let mut shapes =
        format!(r##"<rect width="40" height="40" fill="{ground}" stroke="#c8c8c8"/>"##);
    if let Some(symbol) = tile.symbol {
        // As a number, since a symbol may be `&`.
        let (code, colour) = (u32::from(symbol), if tile.wall { "white" } else { "black" });
        shapes += &format!(r#"<text x="3" y="14" font-size="14" fill="{colour}">&#{code};</text>"#);
    }
    if tile.markers > 0 && !tile.wall {
        shapes += r##"<circle cx="20" cy="20" r="13" fill="#e69f00"/>"##;
    }
    if tile.food {
        shapes += r##"<path d="M20 8L32 20L20 32L8 20Z" fill="#009e73"/>"##;
    }
    if let Some(heading) = heading {
        let angle = 90 * heading as usize;
        shapes += &format!(
            r##"<path d="M20 4L33 34L20 27L7 34Z" transform="rotate({angle} 20 20)" fill="#0072b2" stroke="white"/>"##
        );
    }
    if tile.markers > 1 && !tile.wall {
        let (x, y, size) = if heading.is_some() { (34, 10, 10) } else { (20, 25, 14) };
        shapes += &format!(
            r#"<text x="{x}" y="{y}" text-anchor="middle" font-size="{size}">{}</text>"#,
            tile.markers
        );
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{side}" height="{side}" viewBox="0 0 40 40" font-family="{FONT}">{shapes}</svg>"#
    )
}
