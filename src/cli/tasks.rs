//! `karel-gpu tasks`.

use super::output;
use super::values::choice;
use anyhow::Result;
use karel_gpu::world::{Rules, Task};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Args {
    /// Print this task's file, as a start for your own; given a file, check it and print it
    #[arg(value_name = "NAME", value_parser = Task::open)]
    task: Option<Task>,
    /// Whose version of the tasks
    #[arg(long, value_parser = choice::<Rules>(), default_value = "thesis", ignore_case = true)]
    rules: Rules,
}

pub fn run(&Args { task, rules }: &Args, json: bool) -> Result<()> {
    let fields = |task: Task| -> Value {
        json!({
            "task": task,
            "rules": rules,
            "size": task.default_size(),
            "in_all": rules.tasks().contains(&task),
            "about": task.about(),
            "text": task.text(rules),
        })
    };
    match (task, json) {
        (Some(task), true) => output::json_line(&fields(task)),
        (Some(task), false) => output::line(task.text(rules).trim_end()),
        (None, true) => Task::ALL.iter().try_for_each(|&task| output::json_line(&fields(task))),
        (None, false) => {
            output::rules(rules)?;
            let row = |[name, size, all, about]: [&str; 4]| {
                output::line(format_args!("{name:12} {size:>5}  {all:6}  {about}"))
            };
            row(["task", "size", "in all", "about"])?;
            Task::ALL.iter().try_for_each(|task| {
                let in_all = if rules.tasks().contains(task) { "yes" } else { "no" };
                row([task.name(), &task.default_size().to_string(), in_all, task.about()])
            })
        }
    }
}
