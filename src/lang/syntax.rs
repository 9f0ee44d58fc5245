//! The syntax tree.

/// Something that the robot does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Action {
    /// Goes one cell ahead, or turns around at a wall.
    Move,
    /// Turns a quarter anticlockwise.
    TurnLeft,
    /// Turns a quarter clockwise.
    TurnRight,
    /// Takes a marker from the robot's cell.
    PickMarker,
    /// Adds a marker to the robot's cell.
    PutMarker,
}

impl Action {
    /// Every action, in the grammar's order.
    pub const ALL: [Self; 5] =
        [Self::Move, Self::TurnLeft, Self::TurnRight, Self::PickMarker, Self::PutMarker];

    /// The action's token.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Move => "move",
            Self::TurnLeft => "turnLeft",
            Self::TurnRight => "turnRight",
            Self::PickMarker => "pickMarker",
            Self::PutMarker => "putMarker",
        }
    }
}

/// Something that the robot senses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Perception {
    /// The cell ahead is no wall.
    FrontIsClear,
    /// The cell to the left is no wall.
    LeftIsClear,
    /// The cell to the right is no wall.
    RightIsClear,
    /// The robot's cell holds a marker.
    MarkersPresent,
    /// The robot's cell holds no marker.
    NoMarkersPresent,
}

impl Perception {
    /// Every perception, in the grammar's order.
    pub const ALL: [Self; 5] = [
        Self::FrontIsClear,
        Self::LeftIsClear,
        Self::RightIsClear,
        Self::MarkersPresent,
        Self::NoMarkersPresent,
    ];

    /// The perception's token.
    pub const fn name(self) -> &'static str {
        match self {
            Self::FrontIsClear => "frontIsClear",
            Self::LeftIsClear => "leftIsClear",
            Self::RightIsClear => "rightIsClear",
            Self::MarkersPresent => "markersPresent",
            Self::NoMarkersPresent => "noMarkersPresent",
        }
    }
}

/// A perception inside any number of `not`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    /// What is sensed.
    pub perception: Perception,
    /// How many `not`s surround it.
    pub negations: u16,
}

impl Condition {
    /// Whether the condition is the opposite of its perception.
    pub fn is_negated(self) -> bool {
        self.negations % 2 == 1
    }
}

/// A statement. In a [`Program`](super::Program) no block is empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Statement {
    /// One action.
    Action(Action),
    /// `WHILE`: a condition and the block that runs as long as it holds.
    While(Condition, Vec<Statement>),
    /// `REPEAT`: a count and the block that runs so many times.
    Repeat(u32, Vec<Statement>),
    /// `IF`: a condition and the block that runs if it holds.
    If(Condition, Vec<Statement>),
    /// `IFELSE`: a condition, the block that runs if it holds, and the one that runs if not.
    IfElse(Condition, Vec<Statement>, Vec<Statement>),
}
