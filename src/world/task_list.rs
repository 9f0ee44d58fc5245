//! Tasks as a user names them.

use super::{Rules, Task};
use crate::{Error, Result};
use itertools::Itertools;
use std::path::Path;

/// Tasks whose names may include `all`, which has its meaning only under some rules. `parse` reads a comma
/// list of names and files.
#[derive(Clone, Debug)]
pub struct TaskList(Vec<Option<Task>>);

impl TaskList {
    /// From names, paths of files, and `all`.
    ///
    /// # Errors
    /// If one is none of these, or a file is no task.
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let read =
            |name: &str| (!name.trim().eq_ignore_ascii_case("all")).then(|| Task::open(name));
        names.into_iter().map(|name| read(name).transpose()).try_collect().map(Self)
    }

    /// The tasks in order, each once.
    pub fn under(&self, rules: Rules) -> Vec<Task> {
        let expand = |task: &Option<Task>| task.map_or_else(|| rules.tasks(), |task| vec![task]);
        self.0.iter().flat_map(expand).unique().collect()
    }
}

impl FromIterator<Task> for TaskList {
    fn from_iter<I: IntoIterator<Item = Task>>(tasks: I) -> Self {
        Self(tasks.into_iter().map(Some).collect())
    }
}

impl From<Task> for TaskList {
    fn from(task: Task) -> Self {
        Self(vec![Some(task)])
    }
}

impl std::str::FromStr for TaskList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A file's name may hold a comma.
        if Path::new(text).is_file() { Self::new([text]) } else { Self::new(text.split(',')) }
    }
}

impl Task {
    /// The built-in task with this name, or else the task in the file with this path.
    ///
    /// # Errors
    /// If it is neither, or the file is no task.
    pub fn open(name: &str) -> Result<Self> {
        let path = Path::new(name.trim());
        let is_toml =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        name.parse().or_else(|unknown| {
            if is_toml || path.is_file() { Self::read(path) } else { Err(unknown) }
        })
    }
}
