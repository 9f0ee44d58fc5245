//! Parsers for the values of options.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use karel_gpu::experiment::MAX_SEEDS;
use serde_json::Value;
use std::ops::RangeInclusive;
use std::time::Duration;
use strum::{EnumMessage, VariantArray};

/// A parser for the variants of one of the library's enums, whose doc comments are their help.
pub fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + EnumMessage + Into<&'static str> + Copy + Send + Sync,
{
    let value = |&variant: &T| {
        PossibleValue::new(variant.into()).help(variant.get_documentation().unwrap_or_default())
    };
    PossibleValuesParser::new(T::VARIANTS.iter().map(value)).map(|name| {
        let is_named = |variant: &&T| name.eq_ignore_ascii_case((**variant).into());
        *T::VARIANTS.iter().find(is_named).expect("clap has checked the name")
    })
}

/// Reads `1000000`, `1_000_000` and `1e6`.
fn whole_number(text: &str) -> Option<u64> {
    let text = text.trim().replace('_', "");
    let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else { return text.parse().ok() };
    let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let zeros = exponent.parse::<u32>().ok()?.checked_sub(decimals.len() as u32)?;
    format!("{whole}{decimals}").parse::<u64>().ok()?.checked_mul(10u64.checked_pow(zeros)?)
}

/// A parser for a whole number in `range`.
pub fn number<T: TryFrom<u64>>(
    range: RangeInclusive<u64>,
) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| {
        let number = whole_number(text).filter(|number| range.contains(number));
        number.and_then(|number| T::try_from(number).ok()).ok_or_else(|| {
            format!("expected a whole number from {} to {}", range.start(), range.end())
        })
    }
}

/// A parser for a whole number from 1 to `most`.
pub fn count<T: TryFrom<u64>>(most: u64) -> impl Fn(&str) -> Result<T, String> + Clone {
    number(1..=most)
}

/// A parser for a number in `range`.
pub fn real(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}

/// Reads `NAME=VALUE`, where the value is a number, `true`, `false` or a word.
pub fn setting(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let (name, value) = (name.trim().to_lowercase().replace('-', "_"), value.trim().to_lowercase());
    let parsed = whole_number(&value).map(Value::from).or_else(|| value.parse().ok());
    Ok((name, parsed.unwrap_or(value.into())))
}

/// Reads `90`, `90s`, `1.5m` and `2h`.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds =
        |(unit, seconds)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * seconds);
    let duration = units.into_iter().find_map(seconds).map(Duration::try_from_secs_f64);
    duration.and_then(Result::ok).ok_or("expected a time such as 90s, 15m or 2h")
}

/// The value of `--seeds`, in rising order.
#[derive(Clone)]
pub struct Seeds(pub Vec<u64>);

impl std::str::FromStr for Seeds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut seeds = std::collections::BTreeSet::new();
        for part in text.split(',') {
            let (first, last) = part.split_once("..").unwrap_or((part, part));
            match (whole_number(first), whole_number(last.trim_start_matches('='))) {
                (Some(first), Some(last)) if first <= last => {
                    seeds.extend((first..=last).take(MAX_SEEDS as usize + 1))
                }
                _ => {
                    return Err(
                        "expected a seed, a range such as 1..32, or a comma list of them".into()
                    );
                }
            }
            if seeds.len() as u64 > MAX_SEEDS {
                return Err(format!("there may be at most {MAX_SEEDS} seeds"));
            }
        }
        Ok(Self(seeds.into_iter().collect()))
    }
}
