//! A connected mesh of linear triangles or tetrahedra, as a network of conductances.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::gmsh;
use crate::text::{Fault, Result};

/// An element is flat if its height is below this share of its longest side.
const FLATNESS: f64 = 1e-12;

type Vector = [f64; 3];

/// Nodes that no element has are left out. The others count from 0, in the file's order.
pub struct Mesh {
    /// The file's number for each node, and for each element.
    pub(crate) node_tags: Vec<usize>,
    pub(crate) element_tags: Vec<usize>,
    nodes: FxHashMap<usize, usize>,
    pub(crate) edges: Vec<Edge>,
}

pub struct Edge {
    pub ends: [usize; 2],
    /// Each element along it, and what that adds to the stiffness matrix here for a conductivity of 1.
    pub stiffness: Vec<(usize, f64)>,
}

impl Mesh {
    pub fn parse(text: &str) -> Result<Mesh> {
        let gmsh::File { nodes: listed, elements, .. } = gmsh::parse(text)?;
        let corners = corners(&listed, &elements)?;
        let mut is_used = vec![false; listed.len()];
        corners.iter().flatten().for_each(|&corner| is_used[corner] = true);
        let node_tags: Vec<usize> =
            listed.iter().zip(is_used).filter(|node| node.1).map(|node| node.0.tag).collect();
        let nodes: FxHashMap<usize, usize> = node_tags.iter().copied().zip(0..).collect();

        let (mut edges, mut seen) = (BTreeMap::<[usize; 2], Vec<_>>::new(), FxHashMap::default());
        for (index, (element, corners)) in elements.iter().zip(&corners).enumerate() {
            let fault = |what: &str, remedy| {
                Fault::new(element.bytes.clone(), format!("element {} {what}", element.tag), remedy)
            };
            if let Some(earlier) = seen.insert(corners, element) {
                let remedy =
                    "remove one; version 2.2 repeats an element for each physical group that it is in";
                return Err(fault("is a copy of another", remedy).with(earlier.bytes.clone(), "the other"));
            }
            let positions: Vec<Vector> = corners.iter().map(|&corner| listed[corner].position).collect();
            let (normals, scale) = normals(&positions).ok_or_else(|| {
                fault(
                    if corners.len() == 3 { "is flat: it has no area" } else { "is flat: it has no volume" },
                    "move its nodes apart, or mesh again",
                )
            })?;
            for (a, b) in (0..corners.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
                let ends = [a, b].map(|corner| nodes[&listed[corners[corner]].tag]);
                edges.entry(ends).or_default().push((index, dot(normals[a], normals[b]) / scale));
            }
        }
        let edges = edges.into_iter().map(|(ends, stiffness)| Edge { ends, stiffness }).collect();
        let mesh = Mesh {
            node_tags,
            element_tags: elements.iter().map(|element| element.tag).collect(),
            nodes,
            edges,
        };
        let Some(apart) = mesh.element_apart().map(|index| &elements[index]) else { return Ok(mesh) };
        let message = format!(
            "the mesh is not connected: nothing joins element {} to element {}",
            apart.tag, elements[0].tag
        );
        let remedy = "merge nodes that coincide, as Gmsh's `Coherence Mesh` does, or remove the loose part";
        Err(Fault::new(apart.bytes.clone(), message, remedy)
            .with(elements[0].bytes.clone(), "the first element"))
    }

    /// The node that the file numbers so, if an element has it.
    pub fn node(&self, tag: usize) -> Option<usize> {
        self.nodes.get(&tag).copied()
    }

    /// The first element that no path joins to the very first.
    fn element_apart(&self) -> Option<usize> {
        let mut sets = crate::elimination::Sets::new(self.node_tags.len());
        self.edges.iter().for_each(|edge| sets.join(edge.ends[0], edge.ends[1]));
        let first = |edge: &&Edge| edge.stiffness[0].0;
        let main = sets.find(self.edges.iter().min_by_key(first)?.ends[0]);
        self.edges.iter().filter(|edge| sets.find(edge.ends[0]) != main).map(|edge| first(&edge)).min()
    }
}

/// Each element's corners, as ascending positions among the `nodes`.
fn corners(nodes: &[gmsh::Node], elements: &[gmsh::Element]) -> Result<Vec<Vec<usize>>> {
    let mut positions = FxHashMap::default();
    for (position, node) in nodes.iter().enumerate() {
        if let Some(earlier) = positions.insert(node.tag, position) {
            let fault =
                Fault::new(node.bytes.clone(), format!("there are two nodes {}", node.tag), "renumber one");
            return Err(fault.with(nodes[earlier].bytes.clone(), "the other"));
        }
    }
    let resolve = |gmsh::Element { tag, corners, bytes }: &gmsh::Element| {
        let fault = |what: &str, remedy| Fault::new(bytes.clone(), format!("element {tag} {what}"), remedy);
        let corners = corners.as_ref().ok_or_else(|| {
            fault(
                "is neither a linear triangle nor a linear tetrahedron",
                "mesh with `-order 1`, and do not recombine",
            )
        })?;
        let find = |corner| {
            let missing =
                || fault(&format!("has the node {corner}, which is not in the file"), "check `$Nodes`");
            positions.get(corner).copied().ok_or_else(missing)
        };
        let mut found = corners.iter().map(find).collect::<Result<Vec<_>>>()?;
        found.sort_unstable();
        Ok(found)
    };
    elements.iter().map(resolve).collect()
}

/// A vector for each corner, whose dot products over the scale are the element's stiffness matrix: the opposite
/// side of a triangle, or the normal of a tetrahedron's opposite face. `None` if the element is flat.
fn normals(corners: &[Vector]) -> Option<(Vec<Vector>, f64)> {
    let side = |from: usize, to: usize| [0, 1, 2].map(|axis| corners[to][axis] - corners[from][axis]);
    let length = |vector: Vector| dot(vector, vector).sqrt();
    let longest = (1..corners.len()).map(|corner| length(side(0, corner))).fold(0.0, f64::max);
    let base = cross(side(0, 1), side(0, 2));
    let (normals, measure, factor) = if corners.len() == 3 {
        (vec![side(1, 2), side(2, 0), side(0, 1)], length(base), 2.0)
    } else {
        let faces = [
            cross(side(1, 3), side(1, 2)),
            cross(side(0, 2), side(0, 3)),
            cross(side(0, 3), side(0, 1)),
            base,
        ];
        (faces.to_vec(), dot(base, side(0, 3)).abs(), 6.0)
    };
    (measure > FLATNESS * longest.powi(corners.len() as i32 - 1)).then_some((normals, factor * measure))
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
