//! The report as one HTML page that needs no other file.

use super::figures::Figure;
use super::{Cell, Named, Table};
use maud::{DOCTYPE, Markup, PreEscaped, html};

const GENERATOR: &str = "karel-gpu report";

const STYLE: &str = "
body { font: 15px/1.45 system-ui, sans-serif; color: #111; background: #fff; max-width: 1140px; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.1em; margin: 2em 0 .5em }
figure { margin: 2em 0 }
svg { max-width: 100%; height: auto }
.wide { overflow-x: auto }
table { border-collapse: collapse; border-block: 2px solid #111 }
th { border-bottom: 1px solid #111 }
th, td { padding: .2em .7em; text-align: left; vertical-align: top }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
tbody tr:nth-child(even) { background: #f4f4f4 }
code { font-size: .85em }
";

pub fn is_ours(page: &str) -> bool {
    page.contains(&format!(r#"<meta name="generator" content="{GENERATOR}">"#))
}

/// `figures` come with their SVG, whose text is escaped already.
pub fn render<'a>(
    runs: &[Named],
    tables: &[Table],
    figures: impl Iterator<Item = (&'a Figure, &'a String)>,
) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="generator" content=(GENERATOR);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (GENERATOR) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { (GENERATOR) }
                @for (figure, svg) in figures {
                    figure { (PreEscaped(svg)) figcaption { (figure.caption) } }
                }
                @for table in tables { (render_table(table)) }
                @if !runs.is_empty() { h2 { "Parameters" } }
                @for named in runs {
                    details {
                        summary { (named.name) }
                        @for (name, value) in named.run.experiment.parameters() {
                            div { code { b { (name) } ": " (value) } }
                        }
                    }
                }
            }
        }
    };
    page.into_string()
}

fn render_table(table: &Table) -> Markup {
    let numeric: Vec<bool> =
        (0..table.header.len()).map(|column| table.is_numeric(column)).collect();
    html! {
        h2 { (table.title) }
        div.wide {
            table {
                thead { tr { @for (name, &is_numeric) in table.header.iter().zip(&numeric) { th.number[is_numeric] { (name) } } } }
                tbody {
                    @for row in &table.rows {
                        tr {
                            @for (cell, &is_numeric) in row.iter().zip(&numeric) {
                                td.number[is_numeric] {
                                    @if let Cell::Code(program) = cell { code { (program) } } @else { (cell) }
                                }
                            }
                        }
                    }
                }
            }
        }
        @for note in &table.notes { p { (note) } }
    }
}
