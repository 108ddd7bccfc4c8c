//! Why a sketch has no completion.

use super::solve::Stage;
use crate::language::syntax::Span;
use crate::{Error, Kind};

#[derive(Clone)]
pub struct Conflict {
    pub stage: usize,
    pub bits: Vec<usize>,
    pub cause: Cause,
    /// Otherwise the solver gave up.
    pub is_proven: bool,
}

#[derive(Clone)]
pub enum Cause {
    /// No other bit is in the way. These are the ends of the first.
    Unreachable {
        from: usize,
        to: usize,
    },
    Collision(usize),
    Disagreement(Span),
    Unsettled,
}

pub fn explain(
    Conflict { stage, mut bits, cause, is_proven }: Conflict,
    name: &str,
    stages: &[Stage],
) -> Error {
    bits.sort_unstable();
    let (number, mut at) = (stage + 1, stages[stage].at.clone());
    let more = if bits.len() > 12 { format!(" and {} more", bits.len() - 12) } else { String::new() };
    let listed: Vec<String> = bits.iter().take(12).map(|bit| (bit + 1).to_string()).collect();
    let bits = match &listed[..] {
        [only] => format!("bit {only}"),
        [first, second] => format!("bits {first} and {second}"),
        _ => format!("bits {}{more}", listed.join(", ")),
    };
    let (what, remedy) = match cause {
        Cause::Unreachable { from, to } => (
            format!("stage {number} cannot take {bits} to the right place"),
            format!(
                "bit {} must end as bit {}, a shift by {} in all: allow other amounts, or add a stage",
                from + 1,
                to + 1,
                from as i64 - to as i64
            ),
        ),
        Cause::Collision(position) => (
            format!("after stage {number}, {bits} both need place {}", position + 1),
            "let one of them move otherwise, or put the stages in another order".into(),
        ),
        Cause::Disagreement(rule) => {
            at = rule;
            (format!("in stage {number}, {bits} cannot shift by one amount"), "give them a `?` each".into())
        }
        Cause::Unsettled => {
            (format!("stage {number} leaves too much open for {bits}"), "constrain it more".into())
        }
    };
    let message = match is_proven {
        true => format!("the sketch has no completion for `{name}`: {what}"),
        false => format!("the solver reached its limit on `{name}`: {what}"),
    };
    Error::new(at, message, remedy).of(if is_proven { Kind::Other } else { Kind::Limit })
}
