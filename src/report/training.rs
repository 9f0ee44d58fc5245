//! The table and the figures of trainings.

use super::figures::{Axis, Figure, Marks, Point, Series, TRAINING_LOSSES, TRAINING_SHARES};
use super::{Cell, Table};
use crate::latent::{Epoch, TrainingLog};

type Trainings = [(String, TrainingLog)];
type Panel = (&'static str, fn(&Epoch) -> Option<f64>);

pub fn table(trainings: &Trainings) -> Table {
    let header =
        ["Training", "Epochs", "Best epoch", "Validation loss", "Exact", "Valid from N(0, I)"];
    let mut table = Table::new("The model that each training keeps", header);
    for (name, TrainingLog { epochs, .. }) in trainings {
        let best = epochs.iter().min_by(|a, b| a.validation_loss.total_cmp(&b.validation_loss));
        let cells = best.map_or([const { Cell::Empty }; 4], |best| {
            let [loss, exact, valid] = [best.validation_loss, best.exact, best.valid_prior]
                .map(|value| Cell::number(value, 4));
            [Cell::Count(best.epoch.into()), loss, exact, valid]
        });
        table.rows.push(
            [Cell::Text(name.clone()), Cell::Count(epochs.len() as u64)]
                .into_iter()
                .chain(cells)
                .collect(),
        );
    }
    table
}

pub fn figures(trainings: &Trainings) -> [Figure; 2] {
    let losses: [Panel; 5] = [
        ("Training", |epoch| Some(epoch.training_loss)),
        ("Validation", |epoch| Some(epoch.validation_loss)),
        ("Program", |epoch| Some(epoch.program_loss)),
        ("Divergence", |epoch| Some(epoch.kl)),
        ("Action", |epoch| Some(epoch.action_loss)),
    ];
    let shares: [Panel; 3] = [
        ("Exact programs", |epoch| Some(epoch.exact)),
        ("Right actions", |epoch| epoch.action_accuracy),
        ("Valid from N(0, I)", |epoch| Some(epoch.valid_prior)),
    ];
    [
        figure(trainings, TRAINING_LOSSES, ("Loss", Axis::Log), &losses),
        figure(trainings, TRAINING_SHARES, ("Share", Axis::Unit), &shares),
    ]
}

fn figure(
    trainings: &Trainings,
    name: &'static str,
    (y_label, y_axis): (&'static str, Axis),
    panels: &[Panel],
) -> Figure {
    let curve = |log: &TrainingLog, (_, value): &Panel| -> Vec<Point> {
        let point =
            |epoch: &Epoch| Some(Point { x: epoch.epoch.into(), y: value(epoch)?, band: None });
        log.epochs
            .iter()
            .filter_map(point)
            .filter(|point| y_axis != Axis::Log || point.y > 0.0)
            .collect()
    };
    let has_points =
        |panel: &&Panel| trainings.iter().any(|(_, log)| !curve(log, panel).is_empty());
    let panels: Vec<&Panel> = panels.iter().filter(has_points).collect();
    let series = |(label, log): &(String, TrainingLog)| Series {
        marks: Marks::Line,
        label: label.clone(),
        curves: panels.iter().map(|panel| curve(log, panel)).collect(),
    };
    Figure {
        name,
        caption: "After each epoch. All but the training loss are measured on the validation programs.",
        x_label: "Epoch".into(),
        y_label,
        x_axis: Axis::Counting,
        y_axis,
        columns: ["measure", "epoch", "value"],
        panels: panels.iter().map(|(name, _)| (*name).into()).collect(),
        series: trainings.iter().filter(|(_, log)| !log.epochs.is_empty()).map(series).collect(),
    }
}
