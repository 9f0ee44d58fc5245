//! Tasks: the built-in ones, whose files are in tasks/, and those of users' files.

use super::definition::Definition;
use super::{Rules, Size, State, task_file};
use crate::error::InFile;
use crate::{Error, Result};
use std::collections::HashMap;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

/// The most bytes that a task's file may have.
pub const MAX_TASK_FILE_BYTES: usize = 1 << 20;

macro_rules! built_in {
    ($name:expr, $file:literal) => {{
        static DEFINITION: LazyLock<Definition> = LazyLock::new(|| {
            let text = include_str!(concat!("../../tasks/", $file, ".toml"));
            task_file::read($name, $name, text).expect("the built-in tasks are valid")
        });
        &*DEFINITION
    }};
}

macro_rules! tasks {
    ($($(#[$doc:meta])* $task:ident in $file:literal,)*) => {
        /// A task: initial states and a reward. `parse` takes a built-in task's name in any case, with
        /// or without `-` or `_`, and [`Task::read`] takes a file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
        #[non_exhaustive]
        pub enum Task {
            $($(#[$doc])* $task,)*
            /// A user's own.
            File(TaskFile),
        }

        impl Task {
            /// Every built-in task, RandomMap included.
            pub const ALL: &[Self] = &[$(Self::$task,)*];

            /// The task's name in its paper or in its file.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$task => stringify!($task),)*
                    Self::File(file) => &file.0.name,
                }
            }

            pub(crate) fn definition(self, rules: Rules) -> &'static Definition {
                match (self, rules) {
                    (Self::OneStroke, Rules::LlmGs) => built_in!("OneStroke", "llm-gs/one-stroke"),
                    (Self::Snake, Rules::LlmGs) => built_in!("Snake", "llm-gs/snake"),
                    $((Self::$task, _) => built_in!(stringify!($task), $file),)*
                    (Self::File(file), _) => file.0,
                }
            }
        }
    };
}

tasks! {
    /// Reach the marker without leaving the stairs.
    StairClimber in "stair-climber",
    /// Reach the marker in a maze.
    Maze in "maze",
    /// Add a marker to each one in the bottom row.
    TopOff in "top-off",
    /// Put a marker in each corner.
    FourCorners in "four-corners",
    /// Pick the marker from every cell.
    Harvester in "harvester",
    /// Pick the markers scattered in a house.
    CleanHouse in "clean-house",
    /// Pick the key, pass the door and put a marker on the goal.
    DoorKey in "door-key",
    /// Visit every cell, each only once.
    OneStroke in "one-stroke",
    /// Put one marker on every cell.
    Seeder in "seeder",
    /// Eat 20 times without running into the growing body.
    Snake in "snake",
    /// Random walls and markers, with no reward: for comparing behaviour.
    RandomMap in "random-map",
    /// Pick the markers along a path without straying from it.
    PathFollow in "path-follow",
    /// Put a marker on each cell that touches no wall.
    WallAvoider in "wall-avoider",
}

/// What the code of LEAPS, HPRL and the thesis calls our tasks, without `_` and in lower case.
const PEERS_NAMES: [(&str, Task); 4] = [
    ("mazesparse", Task::Maze),
    ("randommaze", Task::Maze),
    ("stairclimbersparse", Task::StairClimber),
    ("topoffsparse", Task::TopOff),
];

/// A task that was read from a file. Two are equal if their names and contents are, comments aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TaskFile(&'static Definition);

impl Task {
    /// The thesis's ten tasks, in its order.
    pub const BENCHMARK: &[Self] = Self::ALL.split_at(10).0;

    /// Reads a task's file, as docs/tasks.md describes it. Unless that gives a name, the task is named
    /// after the file.
    ///
    /// # Errors
    /// If the file cannot be read or makes no task. The message names the line.
    pub fn read(path: &Path) -> Result<Self> {
        let file = std::fs::File::open(path).in_file(path)?;
        let text = crate::text::read_at_most(file, MAX_TASK_FILE_BYTES).in_file(path)?;
        let name = task_file::name_from(&path.file_stem().unwrap_or_default().to_string_lossy());
        Self::load(&name, &path.display().to_string(), &text)
    }

    /// The same for a file's `text`, with the `name` that it has unless it gives one.
    ///
    /// # Errors
    /// As for [`Self::read`].
    pub fn from_toml(name: &str, text: &str) -> Result<Self> {
        Self::load(name, name, text)
    }

    /// A task stays in memory from then on, so that it can be copied freely.
    fn load(name: &str, origin: &str, text: &str) -> Result<Self> {
        static LOADED: LazyLock<Mutex<HashMap<[String; 3], Task>>> = LazyLock::new(Mutex::default);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let key = [name, origin, text].map(String::from);
        if let Some(&task) = loaded.get(&key) {
            return Ok(task);
        }
        let fault = |cause| Error::Content(format!("{origin}: {cause}"));
        let definition = task_file::read(name, origin, text).map_err(fault)?;
        Ok(*loaded.entry(key).or_insert(Self::File(TaskFile(Box::leak(Box::new(definition))))))
    }

    /// The text of its file under these `rules`.
    pub fn text(self, rules: Rules) -> &'static str {
        &self.definition(rules).text
    }

    /// What its file says that it is about.
    pub fn about(self) -> &'static str {
        &self.definition(Rules::default()).about
    }

    /// The size of the task's grid in the benchmark, or in its file.
    pub fn default_size(self) -> Size {
        self.definition(Rules::default()).default_size
    }

    /// Says whether its grid can have this `size`.
    ///
    /// # Errors
    /// If it cannot. The message names the sizes that it can have.
    pub fn check_size(self, size: Size) -> Result<()> {
        self.definition(Rules::default()).check_size(size)
    }

    /// How many initial states it has, if they are all drawn in its file.
    pub fn drawn_states(self) -> Option<u32> {
        self.definition(Rules::default()).layout.drawn_states()
    }

    /// What sets the random numbers of its searches apart from other tasks'.
    pub fn stream(self) -> u32 {
        self.definition(Rules::default()).stream
    }

    /// Initial state number `number` under the thesis's rules. For a built-in task, that is the one
    /// which the original code makes from that seed.
    ///
    /// # Errors
    /// If the task does not allow the size, or its layout cannot be placed on it.
    pub fn state(self, size: Size, number: u32) -> Result<State> {
        self.definition(Rules::default()).state(self, size, number)
    }
}

impl std::fmt::Display for Task {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.name())
    }
}

impl std::str::FromStr for Task {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().replace(['-', '_'], "");
        let mut names = Self::ALL.iter().map(|&task| (task.name(), task)).chain(PEERS_NAMES);
        names.find(|(known, _)| known.eq_ignore_ascii_case(&name)).map(|(_, task)| task).ok_or_else(
            || {
                let known: Vec<_> = Self::ALL.iter().map(|task| task.name()).collect();
                let known = known.join(", ");
                Error::Invalid(format!(
                    "unknown task {text:?}; the tasks are {known}, and files that end in .toml"
                ))
            },
        )
    }
}
