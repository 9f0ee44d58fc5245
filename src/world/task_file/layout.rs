//! A file's `[layout]`.

use super::{OneOrMore, Reader, Result};
use crate::world::definition::Class;
use crate::world::grid::{Heading, MAX_MARKERS};
use crate::world::layouts::{Amount, Base, Content, GENERATORS, Item, Layout, Placement};
use crate::world::maps::is_free_symbol;
use crate::world::{Maps, Size};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use toml::Spanned;

const MAX_PLACEMENTS: usize = 64;
const MAX_MAPS: usize = 4096;
const ROOM_SIZE: Size = Size::new(8, 8);
/// All but the border.
const INSIDE: [i32; 2] = [1, -2];

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Section {
    built_in: Option<Spanned<String>>,
    maps: Option<Spanned<String>>,
    /// Each is a class's name or a [`Symbol`].
    #[serde(default)]
    symbols: BTreeMap<String, Spanned<toml::Value>>,
    #[serde(default)]
    place: Vec<Spanned<Place>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Symbol {
    cell: Option<String>,
    markers: Option<u8>,
    wall: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Place {
    cell: Option<String>,
    markers: Option<u8>,
    wall: Option<bool>,
    robot: Option<String>,
    count: Option<OneOrMore<u16>>,
    share: Option<f64>,
    rows: Option<OneOrMore<i16>>,
    columns: Option<OneOrMore<i16>>,
}

/// The section of a file that has none.
pub(super) fn empty_room() -> Spanned<Section> {
    Spanned::new(0..0, Section::default())
}

/// The layout and its default size.
pub(super) fn read(
    reader: &mut Reader,
    section: &Spanned<Section>,
    size: Option<&Spanned<Size>>,
) -> Result<(Layout, Size)> {
    let Section { built_in, maps, symbols, place } = section.get_ref();
    let mut layout =
        Layout { base: Base::Room, symbols: BTreeMap::new(), placements: Vec::new(), deadly: 0 };
    let mut default_size = ROOM_SIZE;
    if let Some(name) = built_in {
        let plain = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        let Some(generator) =
            GENERATORS.into_iter().find(|generator| plain(generator.name) == plain(name.get_ref()))
        else {
            let known = GENERATORS.iter().map(|generator| generator.name).join(", ");
            return Err(reader.fault(name, format!("the built-in layouts are {known}")));
        };
        generator.classes.iter().try_for_each(|class| reader.declare(class).map(drop))?;
        (layout.base, default_size) = (Base::Generated(generator), generator.default_size);
    }
    for (symbol, meaning) in symbols {
        let (symbol, content) = read_symbol(reader, symbol, meaning.get_ref())
            .map_err(|cause| reader.fault(meaning, cause))?;
        layout.symbols.insert(symbol, content);
    }
    if let Some(text) = maps {
        let maps = read_maps(reader, text)?;
        layout.draw(&maps).map_err(|error| error.to_string())?;
        default_size = maps.size();
    }

    if let Some(extra) = place.get(MAX_PLACEMENTS) {
        return Err(
            reader.fault(extra, format!("there may be at most {MAX_PLACEMENTS} placements"))
        );
    }
    for entry in place {
        let placement = read_placement(reader, entry.get_ref(), reader.line(entry));
        layout.placements.push(placement.map_err(|cause| reader.fault(entry, cause))?);
    }
    let places_robot = layout.placements.iter().any(|entry| matches!(entry.item, Item::Robot(_)));
    if matches!(layout.base, Base::Room) && !places_robot {
        let (item, amount, line) =
            (Item::Robot(Some(Heading::East)), Amount::Between(1, 1), reader.line(section));
        layout.placements.push(Placement { item, amount, rows: INSIDE, columns: INSIDE, line });
    }

    if let Some(size) = size.filter(|size| !layout.sizes().contains(*size.get_ref())) {
        return Err(reader.fault(size, format!("the layout needs {}", layout.sizes())));
    }
    Ok((layout, size.map_or(default_size, |size| *size.get_ref())))
}

fn read_maps(reader: &Reader, text: &Spanned<String>) -> Result<Maps> {
    // With the lines above them, the maps' lines are numbered as the file's. TOML drops a line break
    // right after the opening quotes.
    let starts_below =
        reader.text[text.span()].trim_start_matches(['"', '\'']).starts_with(['\r', '\n']);
    let above = "\n".repeat(reader.line(text) - 1 + usize::from(starts_below));
    let maps: Maps = (above + text.get_ref()).parse().map_err(|error: crate::Error| match error
        .to_string()
    {
        message if message.starts_with("line ") => message,
        message => reader.fault(text, message),
    })?;
    match maps.0.len() <= MAX_MAPS {
        true => Ok(maps),
        false => Err(reader.fault(text, format!("a task's file may have at most {MAX_MAPS} maps"))),
    }
}

fn read_symbol(
    reader: &mut Reader,
    symbol: &str,
    meaning: &toml::Value,
) -> Result<(char, Content)> {
    let Some(symbol) = symbol.chars().exactly_one().ok().filter(|&letter| is_free_symbol(letter))
    else {
        return Err(
            r#"a symbol is one ASCII letter or sign, and none of # . ^ > v V < d " / ,"#.into()
        );
    };
    let meaning = match meaning.as_str() {
        Some(class) => Symbol { cell: Some(class.into()), markers: None, wall: None },
        None => meaning
            .clone()
            .try_into()
            .map_err(|error: toml::de::Error| error.message().to_owned())?,
    };
    Ok((symbol, read_content(reader, meaning)?))
}

fn read_content(reader: &mut Reader, Symbol { cell, markers, wall }: Symbol) -> Result<Content> {
    let class = cell.map_or(Ok(0), |name| reader.declare(&name))?;
    let (markers, is_wall) = (markers.unwrap_or(0), wall.unwrap_or(false));
    if markers > if is_wall { 0 } else { MAX_MARKERS } {
        return Err(format!("a cell holds at most {MAX_MARKERS} markers, and a wall none"));
    }
    Ok(Content { class, markers, is_wall })
}

fn read_placement(reader: &mut Reader, place: &Place, line: usize) -> Result<Placement> {
    let Place { cell, markers, wall, robot, count, share, rows, columns } = place;
    let has_content = cell.is_some() || markers.is_some() || wall.is_some();
    let item = match robot {
        None if has_content => Item::Content(read_content(
            reader,
            Symbol { cell: cell.clone(), markers: *markers, wall: *wall },
        )?),
        Some(way) if !has_content && count.is_none() && share.is_none() => {
            let heading =
                Heading::ALL.into_iter().find(|heading| heading.letter().eq_ignore_ascii_case(way));
            if heading.is_none() && way != "any" {
                return Err(
                    r#"`robot` is the way that it faces: "N", "E", "S", "W" or "any""#.into()
                );
            }
            Item::Robot(heading)
        }
        _ => return Err(
            "a placement has `cell`, `markers` or `wall`, or else `robot` with no number of cells"
                .into(),
        ),
    };
    let amount =
        match (count.as_ref().map(|given| &given.0[..]), share) {
            (None, None) => Amount::Between(1, 1),
            (Some(&[least @ most] | &[least, most]), None) if least <= most => {
                Amount::Between(least.into(), most.into())
            }
            (None, &Some(share)) if (0.0..=1.0).contains(&share) => Amount::Share(share),
            _ => return Err(
                "give either `count`, as a number or as [least, most], or a `share` from 0 to 1"
                    .into(),
            ),
        };
    let span = |ends: &Option<OneOrMore<i16>>| match ends.as_ref().map(|given| &given.0[..]) {
        None => Ok(INSIDE),
        Some(&[first @ last] | &[first, last]) => Ok([first.into(), last.into()]),
        Some(_) => Err("`rows` and `columns` are each a number or [first, last]"),
    };
    Ok(Placement { item, amount, rows: span(rows)?, columns: span(columns)?, line })
}

/// A class that is not the built-in layout's is shown by its symbol, or else by its first letter.
pub(super) fn give_symbols(classes: &mut [Class], layout: &Layout) {
    let built_in =
        if let Base::Generated(generator) = layout.base { generator.classes.len() } else { 0 };
    for (number, class) in
        (0..).zip(classes).skip(1 + built_in).filter(|(_, class)| class.name != "body")
    {
        let drawn = layout
            .symbols
            .iter()
            .find(|(_, content)| content.class == number)
            .map(|known| *known.0);
        let letter = class.name.chars().next().map(|first| first.to_ascii_uppercase());
        class.symbol = drawn.or(letter.filter(|&letter| is_free_symbol(letter) && letter != 'X'));
    }
}
