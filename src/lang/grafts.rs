//! The neighbourhood that a library of programs induces (Moraes et al., InnateCoder, 2025).

use super::grower::Grower;
use super::neighbourhood::{Neighbourhood, Site};
use super::node::{Node, Place, Reader, Slot};
use super::{Program, Sampler};
use crate::random::{below, chance};
use rand::Rng;
use serde::{Deserialize, Serialize};

/// A program's tree after grafts. A sequence may be the first child of another, which decides where later
/// grafts can go and whether they fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<Node>", into = "Vec<Node>")]
pub(crate) struct Tree(Program);

impl From<Program> for Tree {
    fn from(program: Program) -> Self {
        Self(program)
    }
}

impl From<Vec<Node>> for Tree {
    fn from(nodes: Vec<Node>) -> Self {
        Self(Program { nodes })
    }
}

impl From<Tree> for Vec<Node> {
    fn from(tree: Tree) -> Self {
        tree.0.nodes
    }
}

impl Tree {
    /// The program with the same text.
    pub fn program(&self) -> Program {
        let mut nodes = Vec::with_capacity(self.0.nodes.len());
        copy_block(&mut Reader(&self.0.nodes), &mut nodes);
        Program { nodes }
    }
}

/// Copies a block with its sequences nested to the right.
fn copy_block(reader: &mut Reader, nodes: &mut Vec<Node>) {
    let mut due = 1;
    while due > 0 {
        let node = reader.node();
        if node == Node::Sequence {
            due += 1;
            continue;
        }
        due -= 1;
        nodes.extend((due > 0).then_some(Node::Sequence));
        nodes.push(node);
        for slot in node.slots() {
            match slot {
                Slot::Block | Slot::Statement => copy_block(reader, nodes),
                Slot::Condition | Slot::Perception | Slot::Count => nodes.extend(reader.subtree()),
            }
        }
    }
}

/// Every subtree of a library's programs, repeats included.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Grafts {
    /// The trees, end to end.
    nodes: Vec<Node>,
    /// Where the statements, the conditions and the counts begin.
    starts: [Vec<usize>; 3],
}

fn kind_of(node: Node) -> usize {
    match node {
        Node::Not | Node::Perception(_) => 1,
        Node::Count(_) => 2,
        _ => 0,
    }
}

impl Grafts {
    pub fn add(&mut self, tree: &Tree) {
        for &node in &tree.0.nodes {
            self.starts[kind_of(node)].push(self.nodes.len());
            self.nodes.push(node);
        }
    }

    /// Neighbours of `parent`, of which the share `mutated` have a subtree grown anew in place of a graft.
    pub fn neighbours<'a>(
        &'a self,
        sampler: &'a Sampler,
        parent: &'a Tree,
        mutated: f64,
        rng: &'a mut impl Rng,
    ) -> impl Iterator<Item = Tree> {
        let (neighbourhood, mut grower) = (sampler.neighbourhood(&parent.0), Grower::default());
        let attempt = move || {
            let site = neighbourhood.draw_site(rng);
            let subtree = match chance(rng, mutated) {
                true => neighbourhood.grow_at(site, rng, &mut grower).then(|| grower.subtree())?,
                false => self.graft(&neighbourhood, site, rng)?,
            };
            Some(site.parts(&parent.0.nodes, subtree).concat().into())
        };
        std::iter::repeat_with(attempt).flatten()
    }

    /// A subtree for the `site`, unless the one that is drawn does not fit. If the library has none of the
    /// kind, it is the site's own.
    fn graft<'a>(
        &'a self,
        around: &Neighbourhood<'a>,
        site: &Site,
        rng: &mut impl Rng,
    ) -> Option<&'a [Node]> {
        let old = &around.parent.nodes[site.start..];
        let starts = &self.starts[kind_of(old[0])];
        let drawn = starts.get(below(rng, starts.len() as u32) as usize);
        let nodes = drawn.map_or(old, |&start| &self.nodes[start..]);

        let (mut places, mut room): (Vec<Place>, _) = (vec![site.place], site.room);
        for (index, &node) in nodes.iter().enumerate() {
            let inside = places.pop()?.inside(node);
            room = room
                .checked_sub(node.tokens())
                .filter(|_| around.sampler.grammar.limits.allow(inside))?;
            places.extend(node.slots().iter().map(|_| inside));
            if places.is_empty() {
                return Some(&nodes[..=index]);
            }
        }
        None
    }
}
