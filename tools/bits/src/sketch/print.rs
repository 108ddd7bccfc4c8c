//! A decomposition, as a sketch that gives it again.

use std::collections::BTreeMap;

use crate::decomposition::{Part, Sketch, Split};
use crate::language::syntax::Transform;

const LINE: usize = 100;

impl Sketch {
    pub(crate) fn text(&self) -> String {
        let (mut text, mut pending) =
            (format!("Unroll[{}](filter);\n", self.periods), vec![(Vec::new(), &self.whole)]);
        while let Some((path, part)) = pending.pop() {
            match part.split {
                Some(Split::Stages) => {
                    text += &format!("PermutFactor({}) {{\n{}}}\n", name(&path), stages(part))
                }
                Some(Split::By(transform, [inputs, outputs])) => {
                    let takes_two = transform == Transform::RateSplit || inputs != outputs;
                    let sizes = if takes_two { format!("{inputs}, {outputs}") } else { inputs.to_string() };
                    text += &format!("{transform:?}[{sizes}]({});\n", name(&path));
                }
                None => {}
            }
            pending.extend(
                part.parts.iter().enumerate().rev().map(|(nth, part)| ([&path[..], &[nth]].concat(), part)),
            );
        }
        text
    }
}

pub fn name(path: &[usize]) -> String {
    path.iter().fold("filter".into(), |name, nth| format!("{name}[{}]", nth + 1))
}

fn stages(whole: &Part) -> String {
    let routes = |part: &Part| part.matrix.routes().expect("a stage only moves bits");
    let [starts, _] = routes(whole);
    let (mut places, mut text) = (starts.clone(), String::new());
    for [from, to] in whole.parts.iter().map(routes) {
        let mut by_amount = BTreeMap::<i64, Vec<usize>>::new();
        for (start, place) in starts.iter().zip(&mut places) {
            let next = to[from.binary_search(place).expect("no stage but the first drops a bit")];
            by_amount.entry(std::mem::replace(place, next) as i64 - next as i64).or_default().push(start + 1);
        }
        text += "  stage {\n";
        for (amount, bits) in by_amount {
            let mut lines = vec![String::new()];
            for range in ranges(&bits) {
                match lines.last_mut() {
                    Some(line) if line.is_empty() => *line = range,
                    Some(line) if line.len() + range.len() < LINE - 20 => *line += &format!(", {range}"),
                    _ => lines.push(range),
                }
            }
            text += &format!("    shift({} by {amount});\n", lines.join(",\n          "));
        }
        text += "  }\n";
    }
    text
}

fn ranges(mut bits: &[usize]) -> Vec<String> {
    let mut ranges = Vec::new();
    while let [first, rest @ ..] = bits {
        let step = rest.first().map_or(1, |second| second - first);
        let more = bits.windows(2).take_while(|pair| pair[1] - pair[0] == step).count();
        let (range, taken) = match (step, more) {
            (1, 1..) => (format!("{first}:{}", bits[more]), more + 1),
            (_, 2..) => (format!("{first}:{step}:{}", bits[more]), more + 1),
            _ => (first.to_string(), 1),
        };
        ranges.push(range);
        bits = &bits[taken..];
    }
    ranges
}
