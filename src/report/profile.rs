//! The tables and the figure of a profile.

use super::figures::{Axis, Figure, Marks, PROFILE, Point, Series};
use super::{Cell, Table};
use crate::engine::Stage;
use crate::experiment::Measurement;
use itertools::Itertools;

pub fn tables(measurements: &[Measurement]) -> [Table; 3] {
    let table = |title, columns: &[&str], cells: fn(&Measurement) -> Vec<Cell>, note: &str| {
        let mut table =
            Table::new(title, ["Task", "Engine", "Batch"].iter().chain(columns).copied());
        for one in measurements {
            let lead = vec![
                Cell::Text(one.task.to_string()),
                Cell::Text(one.engine.clone()),
                Cell::Count(one.batch.into()),
            ];
            table.rows.push([lead, cells(one)].concat());
        }
        table.notes.push(note.into());
        table
    };
    let rate_columns = [
        "Evaluations/s",
        "Episodes/s",
        "Calls/s",
        "Episodes/evaluation",
        "Calls/evaluation",
        "Host ns/evaluation",
        "Bytes/evaluation",
        "Useful lane-steps, %",
        "Waits",
    ];
    let stage_names = Stage::ALL.map(|stage| format!("{stage:?}"));
    let stage_columns: Vec<&str> =
        ["Elapsed"].into_iter().chain(stage_names.iter().map(String::as_str)).collect();
    let mut latent = table(
        "Decoding beside scoring",
        &[
            "Decoder's vectors/s",
            "Decodes/evaluation",
            "Elapsed ms",
            "Decoding",
            "Scoring",
            "Policy",
        ],
        latent,
        "These times are by the clock. The rest goes to drawing vectors and to selection.",
    );
    latent.rows.retain(|row| row.len() == latent.header.len());
    [
        table(
            "Speed",
            &rate_columns,
            rates,
            "Evaluations are counted as a sequential search would. Episodes and calls are those really run. Waits are the host's, for a GPU.",
        ),
        table(
            "Milliseconds in each stage",
            &stage_columns,
            stages,
            "Threads, and the host and the GPU, work at the same time, so the stages may add up to more than the elapsed time.",
        ),
        latent,
    ]
}

fn latent(one: &Measurement) -> Vec<Cell> {
    let Some(work) = one.latent else { return Vec::new() };
    let times = [one.elapsed, work.decoding, work.scoring, work.policy];
    let rate = Cell::Count((work.decodes as f64 / work.decoding.as_secs_f64()) as u64);
    let lead = [rate, Cell::number(one.per_evaluation(work.decodes as f64), 2)];
    lead.into_iter().chain(times.map(|time| Cell::number(time.as_secs_f64() * 1e3, 1))).collect()
}

fn rates(one: &Measurement) -> Vec<Cell> {
    let rate = |count| Cell::Count(one.per_second(count) as u64);
    let each = |amount: f64| Cell::number(one.per_evaluation(amount), 1);
    let work = one.work;
    vec![
        rate(one.evaluations),
        rate(work.episodes),
        rate(work.calls),
        each(work.episodes as f64),
        each(work.calls as f64),
        each(one.host_time.as_nanos() as f64),
        each(work.bytes_transferred as f64),
        work.useful_share().map_or(Cell::Empty, |share| Cell::number(100.0 * share, 1)),
        Cell::Count(work.waits),
    ]
}

fn stages(one: &Measurement) -> Vec<Cell> {
    let times = [one.elapsed].into_iter().chain(one.work.stages);
    times.map(|time| Cell::number(time.as_secs_f64() * 1e3, 1)).collect()
}

pub fn figure(measurements: &[Measurement]) -> Figure {
    let panels: Vec<_> = measurements.iter().map(|one| one.task.to_string()).unique().collect();
    let series = |label: String| {
        let curve = |task: &String| {
            let measured =
                measurements.iter().filter(|one| one.engine == label && one.task.name() == task);
            measured
                .map(|one| Point {
                    x: one.batch.into(),
                    y: one.per_second(one.evaluations),
                    band: None,
                })
                .collect()
        };
        Series { marks: Marks::Line, curves: panels.iter().map(curve).collect(), label }
    };
    Figure {
        name: PROFILE,
        caption: "Evaluations a second, counted as a sequential search would, against the batch size.",
        x_label: "Batch size".into(),
        y_label: "Evaluations a second",
        x_axis: Axis::Log,
        y_axis: Axis::Log,
        columns: ["task", "batch", "evaluations_per_second"],
        series: measurements.iter().map(|one| one.engine.clone()).unique().map(series).collect(),
        panels,
    }
}
