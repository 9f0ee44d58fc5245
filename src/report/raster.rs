//! Turns SVG into pixels or PDF, with a built-in font so that any machine gives the same picture.

use super::drawing_error;
use crate::Result;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree, fontdb};

pub const FONT: &str = "DejaVu Sans, Verdana, Arial, sans-serif";

thread_local! {
    static FONTS: FontdbResolver = FontdbResolver::new(|| {
        let mut fonts = fontdb::Database::new();
        fonts.load_font_data(dejavu::sans::regular().to_vec());
        fonts
    });
}

pub fn render(svg: &str, scale: f32) -> Result<Pixmap> {
    let parse = |font: &FontdbResolver| {
        Tree::from_str(svg, &Options::default(), &Resolvers { font, ..Resolvers::default() })
    };
    let tree = FONTS.with(parse).map_err(drawing_error)?;
    let size = tree.size().to_int_size().scale_by(scale);
    let mut pixmap = size
        .and_then(|size| Pixmap::new(size.width(), size.height()))
        .ok_or_else(|| drawing_error("it is too large"))?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    Ok(pixmap)
}

/// A page of just the drawing's size, with the font embedded.
pub fn pdf(svg: &str) -> Result<Vec<u8>> {
    let mut options = svg2pdf::usvg::Options::default();
    options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
    let tree = svg2pdf::usvg::Tree::from_str(svg, &options).map_err(drawing_error)?;
    svg2pdf::to_pdf(&tree, Default::default(), Default::default()).map_err(drawing_error)
}
