//! A table, as Markdown and as LaTeX.

use crate::experiment::Estimate;
use serde::Serialize;

const SHRINK_TO_FIT: &str = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}";

/// A table with a title and notes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// The names of the columns.
    pub header: Vec<String>,
    /// As many cells in each row as there are columns.
    pub rows: Vec<Vec<Cell>>,
    /// Sentences to go under it.
    pub notes: Vec<String>,
}

/// An entry of a [`Table`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Cell {
    /// Any text.
    Text(String),
    /// A program.
    Code(String),
    /// A whole number.
    Count(u64),
    /// A mean, with its standard error if that is known.
    Mean {
        /// The mean.
        mean: f64,
        /// Its standard error.
        standard_error: Option<f64>,
        /// The decimals to show.
        #[serde(skip)]
        decimals: usize,
    },
    /// A probability, which may be tiny.
    Chance(f64),
    /// No value.
    Empty,
}

impl Cell {
    /// A number with no standard error.
    pub fn number(value: f64, decimals: usize) -> Self {
        Self::Mean { mean: value, standard_error: None, decimals }
    }
}

impl From<Estimate> for Cell {
    fn from(estimate: Estimate) -> Self {
        if estimate.count() == 0 {
            return Self::Empty;
        }
        Self::Mean { mean: estimate.mean(), standard_error: estimate.standard_error(), decimals: 3 }
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Text(text) | Self::Code(text) => f.write_str(text),
            Self::Count(count) => write!(f, "{count}"),
            Self::Mean { mean, standard_error, decimals } => {
                write!(f, "{mean:.decimals$}")?;
                standard_error.map_or(Ok(()), |error| write!(f, " ± {error:.decimals$}"))
            }
            Self::Chance(chance) if *chance < 0.001 => write!(f, "{chance:.1e}"),
            Self::Chance(chance) => write!(f, "{chance:.3}"),
            Self::Empty => f.write_str("-"),
        }
    }
}

impl Table {
    /// A table with no rows yet.
    pub fn new(title: impl Into<String>, header: impl IntoIterator<Item: Into<String>>) -> Self {
        let header = header.into_iter().map(Into::into).collect();
        Self { title: title.into(), header, rows: Vec::new(), notes: Vec::new() }
    }

    pub(super) fn is_numeric(&self, column: usize) -> bool {
        !self.rows.iter().any(|row| matches!(row[column], Cell::Text(_) | Cell::Code(_)))
    }

    /// GitHub's Markdown, padded so that it reads well as plain text too.
    pub fn markdown(&self) -> String {
        let cell = |cell: &Cell| match cell {
            Cell::Code(program) => format!("`{program}`"),
            other => markdown_text(&other.to_string()),
        };
        let header: Vec<String> = self.header.iter().map(|name| markdown_text(name)).collect();
        let rows: Vec<Vec<String>> =
            self.rows.iter().map(|row| row.iter().map(cell).collect()).collect();
        let width = |column: usize| {
            let longest = rows.iter().chain([&header]).map(|row| row[column].chars().count()).max();
            longest.unwrap_or(0).clamp(3, 40)
        };
        let columns: Vec<_> =
            (0..header.len()).map(|column| (width(column), self.is_numeric(column))).collect();
        let line = |cells: &Vec<String>| {
            let pad = |(text, &(width, is_numeric))| {
                if is_numeric { format!("| {text:>width$} ") } else { format!("| {text:width$} ") }
            };
            cells.iter().zip(&columns).map(pad).collect::<String>() + "|\n"
        };
        let rule = |&(width, is_numeric): &(usize, bool)| {
            "-".repeat(width - 1) + if is_numeric { ":" } else { "-" }
        };
        let body: String = [&header, &columns.iter().map(rule).collect()]
            .into_iter()
            .chain(&rows)
            .map(line)
            .collect();
        let notes: String =
            self.notes.iter().map(|note| format!("\n{}\n", markdown_text(note))).collect();
        format!("## {}\n\n{body}{notes}", markdown_text(&self.title))
    }

    /// A `table`, or a `longtable` if it may not fit on a page. It needs the packages `booktabs`,
    /// `graphicx` and `longtable`.
    pub fn latex(&self) -> String {
        let has_code =
            |column: usize| self.rows.iter().any(|row| matches!(row[column], Cell::Code(_)));
        let alignment = |column| match self.is_numeric(column) {
            true => "r",
            false if has_code(column) => r"p{0.45\linewidth}",
            false => "l",
        };
        let cell = |cell: &Cell| match cell {
            Cell::Code(program) => {
                format!(r"{{\raggedright\ttfamily\scriptsize {}\par}}", latex_text(program))
            }
            Cell::Mean { .. } => format!("${}$", cell.to_string().replace('±', r"\pm")),
            other => latex_text(&other.to_string()),
        };
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let caption = [format!("{}.", self.title)]
            .iter()
            .chain(&self.notes)
            .map(|text| latex_text(text))
            .collect::<Vec<_>>();
        let caption = format!("\\caption{{{}}}", caption.join(" "));
        let columns: String = (0..self.header.len()).map(alignment).collect();
        let head = line(self.header.iter().map(|name| latex_text(name)).collect());
        let head = format!("\\toprule\n{head}\\midrule\n");
        let rows: String =
            self.rows.iter().map(|row| line(row.iter().map(cell).collect())).collect();
        if self.rows.len() > 40 || (0..self.header.len()).any(has_code) {
            return format!(
                "{{\\scriptsize\\setlength{{\\tabcolsep}}{{2pt}}\n\\begin{{longtable}}{{{columns}}}\n{caption} \\\\\n{head}\\endfirsthead\n\
                 {head}\\endhead\n{rows}\\bottomrule\n\\end{{longtable}}}}\n"
            );
        }
        format!(
            "\\begin{{table}}\n\\centering\\small\n{caption}\n\\smallskip\n\
             {SHRINK_TO_FIT}{{%\n\\begin{{tabular}}{{{columns}}}\n{head}{rows}\\bottomrule\n\
             \\end{{tabular}}}}\n\\end{{table}}\n"
        )
    }
}

fn markdown_text(text: &str) -> String {
    let escape =
        |c: char| if r"\`*_[]<>|&~#$".contains(c) { format!("\\{c}") } else { c.to_string() };
    text.chars().map(escape).collect()
}

fn latex_text(text: &str) -> String {
    let escape = |c| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => r"\textbackslash{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '<' => r"\textless{}".into(),
        '>' => r"\textgreater{}".into(),
        '|' => r"\textbar{}".into(),
        '`' => r"\textasciigrave{}".into(),
        '≥' => r"$\geq$".into(),
        '\u{fffd}' => "?".into(),
        // At the start of a row these would be read as options of the line break before it.
        '[' | ']' | '*' => format!("{{{c}}}"),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect::<String>().replace("--", "-{}-{}")
}
