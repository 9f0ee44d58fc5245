//! Writing to the standard streams. `println!` is of no use here: it panics on a closed pipe.

use anyhow::{Context, Result};
use karel_gpu::report::Table;
use karel_gpu::world::{Rules, Task};
use std::fmt::Display;
use std::io::Write;

/// Writes a line of results to standard output.
pub fn line(text: impl Display) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").context("cannot write to standard output")
}

/// Writes whole lines of results to standard output.
pub fn lines(text: &[u8]) -> Result<()> {
    std::io::stdout().write_all(text).context("cannot write to standard output")
}

/// Writes a JSON line to standard output.
pub fn json_line(value: &impl serde::Serialize) -> Result<()> {
    line(serde_json::to_string(value)?)
}

/// Writes a line to standard error. If that fails there is nowhere left to say so.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Says that the call limit has ended `which` episodes, whose returns may so be too low.
pub fn note_call_limit(task: Task, which: impl Display) {
    note(format_args!(
        "note: on {task}, the call limit ended {which}; a higher --max-calls may change the returns"
    ));
}

/// Names the `rules` above a table.
pub fn rules(rules: Rules) -> Result<()> {
    rules.unless_default().map_or(Ok(()), |rules| line(format_args!("rules: {rules}")))
}

/// `text` after `lead`, with its later lines under its first.
pub fn hanging(lead: &str, text: &str) -> String {
    format!("{lead}{}", text.replace('\n', &format!("\n{:1$}", "", lead.chars().count())))
}

/// Prints a table as Markdown, or as a JSON line for each row.
pub fn table(table: &Table, json: bool) -> Result<()> {
    if !json {
        return line(table.markdown());
    }
    for row in &table.rows {
        json_line(
            &serde_json::json!({ "table": table.title, "columns": table.header, "row": row }),
        )?;
    }
    table.notes.iter().for_each(note);
    Ok(())
}

/// Treats a closed pipe as no fault, for a command that still has files to write.
pub fn unless_closed(printed: Result<()>) -> Result<()> {
    printed.or_else(|error| if super::is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}
