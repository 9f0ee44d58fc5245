//! The reference interpreter: docs/rules.md as code, against which the engines are tested.
//!
//! It walks the syntax tree and compares states in full, with no bytecode and no shortcut.

use super::breach::Breach;
use super::grid::{Board, Grid, Heading, MAX_MARKERS, Pose, Robot};
use super::judge::{Effect, Judge, MarkerLog, Performed, Reward, WithJudge};
use super::revisits::Revisits;
use super::table::{self, Case};
use super::{Outcome, Problem, Scene, State};
use crate::lang::{Action, Condition, Perception, Program, Statement};

/// Why an episode ended. Where several reasons hold at once, the first of these is given.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::VariantArray,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ending {
    /// An action broke the task's rules, for a reward of -1, or the return fell to -1.
    Failed,
    /// The return reached 1.
    Solved,
    /// An action was invalid in a crashable world.
    Crashed,
    /// The call limit was passed.
    CallLimit,
    /// A `WHILE` met a state for the second time.
    Revisit,
    /// The last statement finished.
    ProgramEnded,
}

impl Ending {
    /// Whether the later programs of a composed policy do not run after it.
    pub(crate) fn is_final(self) -> bool {
        matches!(self, Self::Failed | Self::Solved | Self::Crashed)
    }
}

/// The reason, as words that can follow "because".
impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Failed => "an action broke the task's rules",
            Self::Solved => "the task is solved",
            Self::Crashed => "the robot crashed",
            Self::CallLimit => "the call limit was passed",
            Self::Revisit => "a WHILE met a state again",
            Self::ProgramEnded => "the program finished",
        })
    }
}

/// The record of an episode.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The return and the number of actions.
    pub outcome: Outcome,
    /// Why the episode ended.
    pub ending: Ending,
    /// The actions, in order.
    pub steps: Vec<TraceStep>,
    pub(super) breach: Option<Breach>,
}

/// An action and what followed from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TraceStep {
    /// The action.
    pub action: Action,
    /// The robot afterwards.
    pub robot: Pose,
    /// The markers on the robot's cell afterwards.
    pub markers: u8,
    /// The action's reward, in parts of the outcome's denominator.
    pub points: i32,
}

/// Runs `program` from `state`, with the problem's call limit, crashes and revisit rule. The state may be from
/// another problem. It always has the reward of its own task.
pub fn trace(problem: &Problem, program: &Program, state: &State) -> Trace {
    trace_composed(problem, std::slice::from_ref(program), state)
}

/// Runs `programs` one after another in one world. The call limit or a revisit ends just the
/// program that meets it, and each starts with no calls made and no states seen.
pub fn trace_composed(problem: &Problem, programs: &[Program], state: &State) -> Trace {
    let bodies: Vec<_> = programs.iter().map(Program::statements).collect();
    run(problem, &bodies, state, &mut |_| {}).0
}

pub(crate) enum Event<'a> {
    /// The world at the start, with no statement, and after each action.
    Scene(Option<&'a Statement>, Scene<'a>),
    /// A condition, and whether it held.
    Test(&'a Condition, bool),
}

type Watch<'a> = &'a mut dyn FnMut(Event);

/// Also returns the statement that ended the episode, unless the last program finished.
pub(crate) fn run<'a>(
    problem: &'a Problem,
    bodies: &'a [Vec<Statement>],
    state: &'a State,
    watch: Watch<'a>,
) -> (Trace, Option<*const Statement>) {
    state.definition.with_judge(Job { problem, bodies, state, watch })
}

struct Job<'a> {
    problem: &'a Problem,
    bodies: &'a [Vec<Statement>],
    state: &'a State,
    watch: Watch<'a>,
}

impl WithJudge for Job<'_> {
    type Output = (Trace, Option<*const Statement>);

    fn call<J: Judge>(self) -> Self::Output {
        let Job { bodies, state, .. } = self;
        let mut episode = Episode {
            job: self,
            judge: J::new(state),
            grid: state.grid.clone(),
            robot: state.robot,
            calls: 0,
            points: 0,
            revisits: Revisits::default(),
            steps: Vec::new(),
            ended_by: None,
            breach: None,
        };
        episode.show(None);
        let mut ending = Ending::ProgramEnded;
        for body in bodies {
            (episode.calls, episode.ended_by) = (0, None);
            episode.revisits = Revisits::default();
            ending = episode.block(body).err().unwrap_or(Ending::ProgramEnded);
            if ending.is_final() {
                break;
            }
        }
        let Episode { points, steps, ended_by, breach, .. } = episode;
        let outcome =
            Outcome { points, denominator: state.denominator, actions: steps.len() as u32 };
        (Trace { outcome, ending, steps, breach }, ended_by)
    }
}

struct Episode<'a, J> {
    job: Job<'a>,
    judge: J,
    grid: Grid,
    robot: Robot,
    calls: u32,
    points: i32,
    revisits: Revisits,
    steps: Vec<TraceStep>,
    ended_by: Option<*const Statement>,
    breach: Option<Breach>,
}

impl<J: Judge> Episode<'_, J> {
    fn block(&mut self, block: &[Statement]) -> Result<(), Ending> {
        for statement in block {
            if let Err(ending) = self.statement(statement) {
                self.ended_by.get_or_insert(statement);
                return Err(ending);
            }
        }
        Ok(())
    }

    fn show(&mut self, statement: Option<&Statement>) {
        let food = self.judge.food(self.job.state);
        (self.job.watch)(Event::Scene(
            statement,
            Scene {
                grid: &self.grid,
                robot: self.robot,
                food,
                classes: &self.job.state.definition.classes,
            },
        ));
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Ending> {
        match statement {
            Statement::Action(action) => {
                let goes_on = self.act(*action);
                self.show(Some(statement));
                goes_on?;
            }
            Statement::While(condition, body) => {
                while self.holds(condition)? {
                    let cell =
                        self.job.problem.rules().revisit_cell(self.grid.size(), self.robot.cell);
                    if !self.revisits.is_new(statement, Robot { cell, ..self.robot }) {
                        return Err(Ending::Revisit);
                    }
                    self.block(body)?;
                }
            }
            Statement::Repeat(count, body) => {
                for _ in 0..*count {
                    let calls_before = self.calls;
                    self.block(body)?;
                    // A round without a call changed nothing, and neither would the rest.
                    if self.calls == calls_before {
                        break;
                    }
                }
            }
            Statement::If(condition, then) => {
                if self.holds(condition)? {
                    self.block(then)?;
                }
            }
            Statement::IfElse(condition, then, otherwise) => {
                let branch = if self.holds(condition)? { then } else { otherwise };
                self.block(branch)?;
            }
        }
        Ok(())
    }

    /// Counts a call, and says whether it is past the limit.
    fn call(&mut self) -> bool {
        self.calls += 1;
        self.calls > self.job.problem.max_calls()
    }

    fn holds(&mut self, condition: &Condition) -> Result<bool, Ending> {
        if self.call() {
            return Err(Ending::CallLimit);
        }
        let sensed = match condition.perception {
            Perception::FrontIsClear => self.grid.is_clear(self.robot, 0),
            Perception::LeftIsClear => self.grid.is_clear(self.robot, Heading::LEFT),
            Perception::RightIsClear => self.grid.is_clear(self.robot, Heading::RIGHT),
            Perception::MarkersPresent => self.grid.markers(self.robot.cell) > 0,
            Perception::NoMarkersPresent => self.grid.markers(self.robot.cell) == 0,
        };
        let held = sensed != condition.is_negated();
        (self.job.watch)(Event::Test(condition, held));
        Ok(held)
    }

    fn act(&mut self, action: Action) -> Result<(), Ending> {
        let past_limit = self.call();
        let markers = self.grid.markers(self.robot.cell);
        let valid = match action {
            Action::Move => self.grid.is_clear(self.robot, 0),
            Action::TurnLeft | Action::TurnRight => true,
            Action::PickMarker => markers > 0,
            Action::PutMarker => markers < MAX_MARKERS,
        };
        let effect = match action {
            Action::Move if valid && !past_limit => self.advance(),
            Action::Move => self.turn(Heading::AROUND),
            Action::TurnLeft => self.turn(Heading::LEFT),
            Action::TurnRight => self.turn(Heading::RIGHT),
            Action::PickMarker if valid => {
                self.revisits.take(&mut self.grid, self.robot.cell, markers);
                Effect::Picked
            }
            Action::PutMarker if valid => {
                self.revisits.add(&mut self.grid, self.robot.cell, markers);
                Effect::Put
            }
            Action::PickMarker | Action::PutMarker => Effect::None,
        };

        let step = Performed { effect, robot: self.robot };
        let reward = self.judge.judge(step, &mut self.grid, &mut self.revisits, self.job.state);
        let before = self.points;
        let ending = reward.settle(&mut self.points, self.job.state.denominator as i32);
        let (robot, after) = (self.grid.pose(self.robot), self.grid.markers(self.robot.cell));
        self.steps.push(TraceStep { action, robot, markers: after, points: self.points - before });

        if let Some(ending) = ending {
            self.breach = match reward {
                Reward::Fail => Some(self.forbidden(effect, markers, after)),
                _ => (ending == Ending::Failed).then_some(Breach::Losses),
            };
            Err(ending)
        } else if (!valid || matches!(reward, Reward::Invalid(_))) && self.job.problem.crashable() {
            self.breach = Some(if valid { Breach::NoRoom } else { Breach::Invalid(action) });
            Err(Ending::Crashed)
        } else if past_limit {
            Err(Ending::CallLimit)
        } else {
            Ok(())
        }
    }

    /// For an action that has failed, and has had so many markers under the robot `before` and `after` it.
    fn forbidden(&self, effect: Effect, before: u8, after: u8) -> Breach {
        let (event, before) = match effect {
            Effect::Picked => (table::Event::Pick, before),
            Effect::Put => (table::Event::Put, before),
            _ => (table::Event::Move, after),
        };
        let class = self.grid.class(self.robot.cell);
        let rule = |stage| Breach::Rule(Case { stage, event, class, before, after });
        self.judge.stage(self.job.state).map_or(Breach::Body, rule)
    }

    fn advance(&mut self) -> Effect {
        let from = self.robot.cell;
        self.robot.cell = self.grid.beside(from, self.robot.heading);
        Effect::Advanced { from }
    }

    fn turn(&mut self, quarters: usize) -> Effect {
        self.robot.heading = self.robot.heading.turned(quarters);
        Effect::None
    }
}
