//! Keeps any number of policies in bounded memory, in a form that is quicker to read again than their text.

use super::node::Node;
use super::{Action, Composition, Perception, Program};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use tempfile::SpooledTempFile;

/// More go to a temporary file.
const BYTES_IN_MEMORY: usize = 1 << 26;

// A node is a byte: its place in `NODES`, or `COUNT` and then the count's digits and a space.
const COUNT: u8 = 16;
const END_OF_PROGRAM: u8 = 17;
const END_OF_POLICY: u8 = 18;

const NODES: [Node; COUNT as usize] = {
    let mut nodes = [Node::Sequence; _];
    [nodes[11], nodes[12], nodes[13], nodes[14], nodes[15]] =
        [Node::While, Node::Repeat, Node::If, Node::IfElse, Node::Not];
    let mut index = 0;
    while index < 5 {
        (nodes[index], nodes[5 + index]) =
            (Node::Action(Action::ALL[index]), Node::Perception(Perception::ALL[index]));
        index += 1;
    }
    nodes
};

/// Policies that wait for their turn, in memory or else in a temporary file.
#[derive(Debug)]
pub struct Spool(BufWriter<SpooledTempFile>);

impl Default for Spool {
    fn default() -> Self {
        Self(BufWriter::new(tempfile::spooled_tempfile(BYTES_IN_MEMORY)))
    }
}

impl Spool {
    /// Adds a policy.
    ///
    /// # Errors
    /// If the temporary file cannot be written.
    pub fn push(&mut self, policy: &Composition) -> io::Result<()> {
        for program in policy.iter() {
            for &node in &program.nodes {
                self.0.write_all(&[byte_of(node)])?;
                if let Node::Count(count) = node {
                    write!(self.0, "{count} ")?;
                }
            }
            self.0.write_all(&[END_OF_PROGRAM])?;
        }
        self.0.write_all(&[END_OF_POLICY])
    }

    /// The policies, in the order in which they came.
    ///
    /// # Errors
    /// If the temporary file cannot be written or read.
    pub fn policies(self) -> io::Result<impl Iterator<Item = io::Result<Composition>>> {
        let mut file = self.0.into_inner().map_err(|error| error.into_error())?;
        file.rewind()?;
        let (mut file, mut bytes) = (BufReader::new(file), Vec::new());
        let mut next = move || {
            bytes.clear();
            file.read_until(END_OF_POLICY, &mut bytes)?;
            bytes.pop();
            // At the end there is no program.
            let programs = bytes.split_inclusive(|&byte| byte == END_OF_PROGRAM).map(program);
            Ok(Composition::new(programs.collect()).ok())
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }
}

fn byte_of(node: Node) -> u8 {
    let action = if let Node::Action(action) = node { action as u8 } else { 0 };
    let perception = if let Node::Perception(perception) = node { perception as u8 } else { 0 };
    // One `match` for the kind and the operand would be a jump, which is predicted badly.
    action
        + perception
        + match node {
            Node::Action(_) => 0,
            Node::Perception(_) => 5,
            Node::Sequence => 10,
            Node::While => 11,
            Node::Repeat => 12,
            Node::If => 13,
            Node::IfElse => 14,
            Node::Not => 15,
            Node::Count(_) => COUNT,
        }
}

fn program(bytes: &[u8]) -> Program {
    let (mut nodes, mut bytes) = (Vec::with_capacity(bytes.len()), bytes.iter());
    while let Some(&byte) = bytes.next().filter(|&&byte| byte != END_OF_PROGRAM) {
        nodes.push(NODES.get(usize::from(byte)).copied().unwrap_or_else(|| {
            let digits = bytes.by_ref().take_while(|byte| byte.is_ascii_digit());
            Node::Count(digits.fold(0, |count, digit| 10 * count + u32::from(digit - b'0')))
        }));
    }
    Program { nodes }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_back_what_it_was_given() {
        let texts = [
            "DEF run m( move turnLeft turnRight pickMarker putMarker m) DEF run m( REPEAT R=0 r( move r) m)",
            "DEF run m( REPEAT R=4294967295 r( WHILE c( not c( frontIsClear c) c) w( move w) r) m)",
            "DEF run m( IFELSE c( leftIsClear c) i( IF c( rightIsClear c) i( move i) i) ELSE e( move e) m)",
            "DEF run m( IF c( markersPresent c) i( IF c( noMarkersPresent c) i( move i) i) m)",
        ];
        let (policies, mut spool) = (texts.map(|text| text.parse().unwrap()), Spool::default());
        policies.iter().for_each(|policy| spool.push(policy).unwrap());
        assert_eq!(spool.policies().unwrap().map(Result::unwrap).collect::<Vec<_>>(), policies);
    }
}
