//! Gmsh's text format, versions 2.2 and 4.1.

use std::ops::Range;

use crate::text::{Fault, Line, Lines, Result};

const TRIANGLE: usize = 2;
const TETRAHEDRON: usize = 4;
const SAVE_AS: &str = "save it with `gmsh MESH -save -format msh41`";

#[derive(Default)]
pub struct File {
    pub nodes: Vec<Node>,
    /// Those of the highest dimension. The others only mark boundaries.
    pub elements: Vec<Element>,
    dimension: usize,
}

pub struct Node {
    pub tag: usize,
    pub position: [f64; 3],
    pub bytes: Range<usize>,
}

pub struct Element {
    pub tag: usize,
    /// The tags of its nodes, if it is a linear triangle or tetrahedron.
    pub corners: Option<Vec<usize>>,
    pub bytes: Range<usize>,
}

pub fn parse(text: &str) -> Result<File> {
    let (mut lines, mut file) = (Lines::new(text), File::default());
    if !lines.any(|mut line| line.takes("$MeshFormat")) {
        return Err(Fault::new(0..0, "this is not a Gmsh mesh: it has no `$MeshFormat`", SAVE_AS));
    }
    let mut format = lines.expect("the format's version")?;
    let has_blocks = match format.real("the format's version")? {
        2.0..=2.2 => false,
        4.1 => true,
        version => {
            return Err(format.fault(format!("version {version} of the format cannot be read"), SAVE_AS));
        }
    };
    if format.whole("the file's type")? != 0 {
        return Err(format.fault("the mesh is saved as binary, and only text can be read", SAVE_AS));
    }
    while let Some(mut line) = lines.next() {
        let end = if line.takes("$Nodes") {
            file.read_nodes(&mut lines, has_blocks)?;
            "$EndNodes"
        } else if line.takes("$Elements") {
            file.read_elements(&mut lines, has_blocks)?;
            "$EndElements"
        } else {
            continue;
        };
        let mut last = lines.expect(&format!("`{end}`"))?;
        if !last.takes(end) {
            return Err(
                last.fault(format!("`{end}` should be here"), "correct the count at the section's start")
            );
        }
    }
    if file.dimension < 2 {
        let remedy =
            "mesh it with `gmsh -2` or `-3`; if it has physical groups, one must hold the whole domain";
        return Err(format.fault("the mesh has no triangles or tetrahedra", remedy));
    }
    Ok(file)
}

impl File {
    fn read_nodes(&mut self, lines: &mut Lines, has_blocks: bool) -> Result<()> {
        let count = lines.expect("the nodes")?.whole("a count")?;
        let position = |line: &mut Line| {
            Ok([line.real("a node's x")?, line.real("a node's y")?, line.real("a node's z")?])
        };
        for _ in 0..count {
            let mut line = lines.expect("its last node")?;
            if !has_blocks {
                let (tag, position) = (line.whole("a node's number")?, position(&mut line)?);
                line.finish("the node's position")?;
                self.nodes.push(Node { tag, position, bytes: line.bytes });
                continue;
            }
            let (first, [.., size]) = (self.nodes.len(), block(&mut line)?);
            for _ in 0..size {
                let mut line = lines.expect("its last node")?;
                self.nodes.push(Node {
                    tag: line.whole("a node's number")?,
                    position: [0.0; 3],
                    bytes: line.bytes,
                });
            }
            for node in &mut self.nodes[first..] {
                node.position = position(&mut lines.expect("its last node")?)?;
            }
        }
        Ok(())
    }

    fn read_elements(&mut self, lines: &mut Lines, has_blocks: bool) -> Result<()> {
        for _ in 0..lines.expect("the elements")?.whole("a count")? {
            let mut line = lines.expect("its last element")?;
            if has_blocks {
                let [dimension, _, kind, size] = block(&mut line)?;
                for _ in 0..size {
                    let mut line = lines.expect("its last element")?;
                    self.add(line.whole("an element's number")?, kind, dimension, line)?;
                }
                continue;
            }
            let (tag, kind) = (line.whole("an element's number")?, line.whole("an element's type")?);
            for _ in 0..line.whole("the number of an element's tags")? {
                line.real("an element's tag")?;
            }
            self.add(tag, kind, dimension_of(kind), line)?;
        }
        Ok(())
    }

    fn add(&mut self, tag: usize, kind: usize, dimension: usize, mut line: Line) -> Result<()> {
        if dimension > self.dimension {
            (self.dimension, self.elements) = (dimension, Vec::new());
        }
        if dimension == self.dimension {
            let corners = [(TRIANGLE, 3), (TETRAHEDRON, 4)].into_iter().find(|linear| linear.0 == kind).map(
                |(_, count)| {
                    let corners =
                        (0..count).map(|_| line.whole("an element's node")).collect::<Result<_>>()?;
                    line.finish("the element's nodes").map(|()| corners)
                },
            );
            self.elements.push(Element { tag, corners: corners.transpose()?, bytes: line.bytes });
        }
        Ok(())
    }
}

/// A block's dimension, entity, kind and size.
fn block(line: &mut Line) -> Result<[usize; 4]> {
    let mut next = || line.whole("part of a block's heading");
    Ok([next()?, next()?, next()?, next()?])
}

/// Of the element types of version 2.2.
fn dimension_of(kind: usize) -> usize {
    match kind {
        15 => 0,
        1 | 8 | 26..=28 | 62..=66 => 1,
        2 | 3 | 9 | 10 | 16 | 20..=25 | 36..=61 => 2,
        _ => 3,
    }
}
