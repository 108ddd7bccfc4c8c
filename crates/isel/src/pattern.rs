//! The tree of operations that an instruction does.

use std::fmt;

use tybec_ir::{Arith, Cond, Fault, nearest};

use crate::xml::Text;

/// Matching tries both orders at each commutative node.
const MAX_OPERATIONS: usize = 12;
pub const MAX_INPUTS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pattern {
    /// `dag N`, here counted from zero. An input may stand several times.
    Input(usize),
    /// `imm LOW HIGH`: any constant in that range. An instruction's immediates are counted from the left.
    Immediate {
        low: i64,
        high: i64,
    },
    /// `const N`.
    Constant(i64),
    Apply(Operator, Vec<Pattern>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    /// As in a design. A comparison gives 0 or 1 in the instruction's own type.
    Arith(Arith),
    /// `mulh`: the upper half of a product of two words.
    High,
    /// `mulhsu`: the same, of a signed word and an unsigned one.
    MixedHigh,
}

impl Operator {
    pub const ADD: Operator = Operator::Arith(Arith::Add);
    pub const SUB: Operator = Operator::Arith(Arith::Sub);
    pub const MUL: Operator = Operator::Arith(Arith::Mul);
    pub const SHL: Operator = Operator::Arith(Arith::Shl);
    pub const SHR: Operator = Operator::Arith(Arith::Shr);

    /// Each with its operand count.
    pub fn all() -> impl Iterator<Item = (Operator, usize)> + Clone {
        let comparisons = [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Le].map(|cond| (Arith::Cmp(cond), 2));
        let plain = Arith::PLAIN.into_iter().chain(comparisons).chain([(Arith::Select, 3)]);
        plain
            .map(|(arith, count)| (Operator::Arith(arith), count))
            .chain([(Operator::High, 2), (Operator::MixedHigh, 2)])
    }

    pub fn name(self) -> &'static str {
        match self {
            Operator::Arith(arith) => arith.name().trim_start_matches("icmp "),
            Operator::High => "mulh",
            Operator::MixedHigh => "mulhsu",
        }
    }

    /// Whether its first two operands may be exchanged.
    pub fn is_commutative(self) -> bool {
        match self {
            Operator::Arith(arith) => arith.is_commutative() || arith == Arith::Fma,
            Operator::High => true,
            Operator::MixedHigh => false,
        }
    }

    /// Whether it drops low bits.
    pub fn truncates(self) -> bool {
        matches!(self, Operator::High | Operator::MixedHigh | Operator::SHR)
    }
}

impl Pattern {
    /// Reads prefix notation, in which `dag` may count up to `inputs`.
    pub(crate) fn parse(text: &Text, inputs: usize) -> Result<Pattern, Fault> {
        let mut reader = Reader { whole: text, words: &mut text.words(), inputs, operations: 0 };
        let pattern = reader.pattern()?;
        match (reader.words.next(), &pattern) {
            (Some(extra), _) => {
                Err(extra
                    .fault("the pattern has ended before this", "an operator stands before its operands"))
            }
            (None, Pattern::Apply(..)) => Ok(pattern),
            (None, _) => {
                Err(text.fault("the pattern has no operation", "write one, as in `add dag 1 dag 2`"))
            }
        }
    }

    /// Itself and everything in it, from the left.
    pub fn parts(&self) -> impl Iterator<Item = &Pattern> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operands().iter().rev());
            Some(next)
        })
    }

    pub fn operands(&self) -> &[Pattern] {
        if let Pattern::Apply(_, operands) = self { operands } else { &[] }
    }

    pub fn operator(&self) -> Option<Operator> {
        if let Pattern::Apply(operator, _) = self { Some(*operator) } else { None }
    }

    pub fn operators(&self) -> impl Iterator<Item = Operator> {
        self.parts().filter_map(Pattern::operator)
    }

    /// The least and the greatest value of each.
    pub fn immediates(&self) -> impl Iterator<Item = (i64, i64)> {
        self.parts().filter_map(|part| match *part {
            Pattern::Immediate { low, high } => Some((low, high)),
            _ => None,
        })
    }

    pub fn inputs(&self) -> usize {
        self.parts().map(|part| if let Pattern::Input(nth) = part { nth + 1 } else { 0 }).fold(0, usize::max)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Pattern::Input(nth) => write!(f, "dag {}", nth + 1),
            Pattern::Immediate { low, high } => write!(f, "imm {low} {high}"),
            Pattern::Constant(value) => write!(f, "const {value}"),
            Pattern::Apply(operator, operands) => {
                f.write_str(operator.name())?;
                operands.iter().try_for_each(|operand| write!(f, " {operand}"))
            }
        }
    }
}

struct Reader<'a> {
    whole: &'a Text,
    words: &'a mut dyn Iterator<Item = Text>,
    inputs: usize,
    operations: usize,
}

impl Reader<'_> {
    fn pattern(&mut self) -> Result<Pattern, Fault> {
        let word = self.word("an operand")?;
        let name = word.text.to_lowercase();
        match &name[..] {
            "dag" => {
                let number = self.word("the number of an input")?;
                let nth = number.number(1..=MAX_INPUTS as u32)? as usize;
                let remedy = "add its width to `inputs`";
                let missing = || number.fault(format!("the instruction has no input {nth}"), remedy);
                (nth <= self.inputs).then_some(Pattern::Input(nth - 1)).ok_or_else(missing)
            }
            "const" => Ok(Pattern::Constant(self.integer("a constant")?)),
            "imm" => match (self.integer("the least immediate")?, self.integer("the greatest immediate")?) {
                (low, high) if low <= high => Ok(Pattern::Immediate { low, high }),
                _ => Err(word.fault("this immediate's range is empty", "write the least value first")),
            },
            _ => {
                let (operator, count) =
                    Operator::all().find(|known| known.0.name() == name).ok_or_else(|| {
                        let names =
                            Operator::all().map(|known| known.0.name()).chain(["dag", "imm", "const"]);
                        let remedy = nearest(&name, names, "docs/instructions.md lists the operators");
                        word.fault(format!("`{name:.40}` is no operator"), remedy)
                    })?;
                self.operations += 1;
                if self.operations > MAX_OPERATIONS {
                    let message = format!("a pattern has at most {MAX_OPERATIONS} operations");
                    return Err(word.fault(message, "split the instruction"));
                }
                Ok(Pattern::Apply(operator, (0..count).map(|_| self.pattern()).collect::<Result<_, _>>()?))
            }
        }
    }

    fn word(&mut self, what: &str) -> Result<Text, Fault> {
        let remedy = "give each operator its operands, as in `add dag 1 imm 0 255`";
        self.words.next().ok_or_else(|| self.whole.fault(format!("the pattern ends before {what}"), remedy))
    }

    fn integer(&mut self, what: &str) -> Result<i64, Fault> {
        let word = self.word(what)?;
        let value = match word.text.to_lowercase().strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16),
            None => word.text.parse(),
        };
        value.map_err(|_| word.fault(format!("`{:.40}` cannot be {what}", word.text), "write a whole number"))
    }
}
