//! The parameters of the generated functions. Each has a prefix, so no user's name can clash with C's.

use tybec_ir::{Array, Interface, names};

use crate::scalar::element_type;

/// Which function: a finite design has one, and an endless design splits its parameters between two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    Init,
    Step,
}

impl Part {
    fn takes(self, is_endless: bool) -> bool {
        self == Part::Whole || (self == Part::Step) == is_endless
    }
}

pub fn inputs(interface: &Interface, part: Part) -> impl Iterator<Item = (usize, &Array)> {
    interface
        .inputs
        .iter()
        .enumerate()
        .filter(move |&(index, _)| part.takes(interface.input_is_endless(index)))
}

pub fn outputs(interface: &Interface, part: Part) -> impl Iterator<Item = (usize, &Array)> {
    interface
        .outputs
        .iter()
        .enumerate()
        .filter(move |&(index, _)| part.takes(interface.endless_write(index).is_some()))
}

pub fn input_name(input: &Array) -> String {
    format!("in_{}", names::identifier_part(&input.name))
}

pub fn output_name(output: &Array) -> String {
    format!("out_{}", names::identifier_part(&output.name))
}

/// `restrict` is for definitions only, so that C++ can read the header.
pub fn parameters(interface: &Interface, top: &str, part: Part, restrict: bool) -> Vec<String> {
    let pointer = if restrict { "*restrict " } else { "*" };
    let state = (part != Part::Whole).then(|| format!("{top}_state {pointer}state"));
    let count = (part == Part::Step).then(|| "size_t count".to_string());
    let inputs = inputs(interface, part).map(|(_, input)| match input.size {
        Some(_) => format!("const {} {pointer}{}", element_type(input.ty, top), input_name(input)),
        None => format!("{} {}", element_type(input.ty, top), input_name(input)),
    });
    let outputs = outputs(interface, part)
        .map(|(_, output)| format!("{} {pointer}{}", element_type(output.ty, top), output_name(output)));
    state.into_iter().chain(count).chain(inputs).chain(outputs).collect()
}

pub fn comment(interface: &Interface, part: Part) -> String {
    let describe = |name: String, array: &Array| match array.size {
        Some(size) if part != Part::Step => format!("//   {name}: {size} x {}\n", array.ty),
        _ => format!("//   {name}: {}\n", array.ty),
    };
    let inputs = inputs(interface, part).map(|(_, input)| describe(input_name(input), input));
    let lines: String = inputs
        .chain(outputs(interface, part).map(|(_, output)| describe(output_name(output), output)))
        .collect();
    if lines.is_empty() { lines } else { format!("// No output may overlap another array.\n{lines}") }
}
