//! Finds the instructions that can compute a node.
//!
//! An integer instruction serves narrower types too, wherever the bits that matter come out the same.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tybec_ir::{Arith, Type, Value};

use crate::subject::working_type;
use crate::{Instruction, InstructionSet, Kind, Node, Operator, Pattern, Subject};

pub struct Matcher<'a> {
    by_root: FxHashMap<Operator, Vec<Program<'a>>>,
}

/// An instruction, and where it lies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Match {
    /// Its position in the set.
    pub instruction: usize,
    pub inputs: SmallVec<[Value; 4]>,
    /// The constants that its immediates stand for.
    pub immediates: SmallVec<[Value; 2]>,
    /// The nodes below the root that it computes too.
    pub inner: SmallVec<[Value; 4]>,
}

/// A pattern's parts from the left, each with the positions of its operands.
struct Program<'a> {
    position: usize,
    instruction: &'a Instruction,
    steps: Vec<Step<'a>>,
}

struct Step<'a> {
    part: &'a Pattern,
    operands: SmallVec<[usize; 3]>,
    /// Whether exchanging its first two operands can give another match.
    commutes: bool,
}

/// What must be right of a node.
#[derive(Clone, Copy)]
enum Need {
    LowBits(u32),
    Value,
}

struct Attempt<'a, 'b> {
    program: &'a Program<'a>,
    subject: &'a Subject,
    /// The instruction's type, or for one that serves every float format, the root's.
    word: Type,
    /// What each step stands for.
    bound: SmallVec<[(Value, Need); 16]>,
    found: &'b mut Match,
    visit: &'b mut dyn FnMut(&Match),
}

impl<'a> Matcher<'a> {
    /// Instructions that round once are left out unless it `may_change` results.
    pub fn new(set: &'a InstructionSet, may_change: bool) -> Matcher<'a> {
        let mut by_root = FxHashMap::<_, Vec<_>>::default();
        for (position, instruction) in set.instructions.iter().enumerate() {
            let pattern = instruction.pattern.as_ref().filter(|_| may_change || !instruction.rounds_once);
            if let Some((pattern, root)) = pattern.and_then(|pattern| Some((pattern, pattern.operator()?))) {
                let steps = steps(instruction, pattern);
                by_root.entry(root).or_default().push(Program { position, instruction, steps });
            }
        }
        Matcher { by_root }
    }

    /// Whether some instruction does this operation alone.
    pub fn has(&self, subject: &Subject, operation: (Operator, Type, &[Value])) -> bool {
        let mut has = false;
        self.each(subject, operation, |found| has |= found.inner.is_empty());
        has
    }

    /// Visits each match whose root is `operator`, of type `ty`, on `operands`. That node need not exist yet.
    pub fn each(
        &self,
        subject: &Subject,
        (operator, ty, operands): (Operator, Type, &[Value]),
        mut visit: impl FnMut(&Match),
    ) {
        let (own, mut found) = (working_type(subject, operator, ty, operands), Match::default());
        for program in self.by_root.get(&operator).into_iter().flatten() {
            let word = program.instruction.ty().unwrap_or(own);
            let suits = match program.instruction.kind {
                Kind::Integer { .. } => ty.bits() <= word.bits(),
                Kind::Float => own.is_float() && own == word,
                Kind::Only(only) => own == only,
            };
            if suits {
                found.instruction = program.position;
                let bound = SmallVec::from_elem((Value::at(0), Need::Value), program.steps.len());
                let mut attempt =
                    Attempt { program, subject, word, bound, found: &mut found, visit: &mut visit };
                attempt.descend(0, (operator, ty, operands), Need::LowBits(ty.bits()));
            }
        }
    }
}

fn steps<'a>(instruction: &Instruction, pattern: &'a Pattern) -> Vec<Step<'a>> {
    let lone_input = |part: &Pattern| match *part {
        Pattern::Input(nth) if pattern.parts().filter(|&other| other == part).count() == 1 => {
            Some(instruction.inputs[nth])
        }
        _ => None,
    };
    let step = |(position, part): (usize, &'a Pattern)| {
        let operands = part.operands().iter().scan(position + 1, |next, operand| {
            Some(std::mem::replace(next, *next + operand.parts().count()))
        });
        let commutes = part.operator().is_some_and(Operator::is_commutative) && {
            let [a, b] = [0, 1].map(|nth| lone_input(&part.operands()[nth]));
            a.is_none() || a != b
        };
        Step { part, operands: operands.collect(), commutes }
    };
    pattern.parts().enumerate().map(step).collect()
}

impl Attempt<'_, '_> {
    fn is_on_integers(&self) -> bool {
        matches!(self.program.instruction.kind, Kind::Integer { .. })
    }

    /// Matches the steps from `position` on.
    fn resume(&mut self, position: usize) {
        let Some(step) = self.program.steps.get(position) else { return self.finish() };
        let ((value, need), subject) = (self.bound[position], self.subject);
        let fits = match (step.part, subject.op(value)) {
            (Pattern::Apply(operator, _), _) => return self.enter(position, *operator, value, need),
            (&Pattern::Input(nth), _) => self.takes(nth, position),
            (&Pattern::Immediate { low, high }, Node::Constant(Some(bits))) => {
                self.reads_as(value, bits, need).any(|number| (low..=high).contains(&number))
            }
            (&Pattern::Constant(wanted), Node::Constant(Some(bits))) => {
                self.reads_as(value, bits, need).any(|number| number == wanted)
            }
            _ => false,
        };
        if fits {
            self.resume(position + 1);
        }
    }

    /// The numbers that can stand for a constant. Where only a word's bits matter, it may have either sign.
    fn reads_as(&self, value: Value, bits: i64, need: Need) -> impl Iterator<Item = i64> + use<> {
        let spare = 64u32.saturating_sub(self.subject.bits(value));
        let is_held =
            !self.is_on_integers() || matches!(need, Need::LowBits(_)) || self.holds(value, self.word);
        let is_word = self.is_on_integers() && self.subject.bits(value) == self.word.bits();
        let signed = (is_word && matches!(need, Need::LowBits(_))).then_some(bits << spare >> spare);
        is_held.then_some(bits).into_iter().chain(signed)
    }

    fn holds(&self, value: Value, port: Type) -> bool {
        match self.subject.op(value) {
            Node::Constant(Some(bits)) => port.wrap(&bits.into()) == bits.into(),
            _ => port.holds(self.subject.ty(value).as_int()),
        }
    }

    fn takes(&self, nth: usize, position: usize) -> bool {
        let ((value, need), steps) = (self.bound[position], &self.program.steps);
        let first = steps.iter().position(|step| step.part == steps[position].part);
        let (ty, bits) = (self.subject.ty(value), self.program.instruction.inputs[nth]);
        let fits = match need {
            _ if !self.is_on_integers() => ty == self.word,
            _ if ty.is_float() => false,
            Need::LowBits(needed) if needed <= bits => true,
            _ => self.holds(value, Type::int(bits, self.word.is_signed())),
        };
        fits && first.is_some_and(|first| self.bound[first].0 == value)
    }

    fn enter(&mut self, position: usize, operator: Operator, mut value: Value, mut need: Need) {
        let (subject, covered) = (self.subject, self.found.inner.len());
        while subject.op(value) == Node::Cast && self.is_on_integers() && matches!(need, Need::LowBits(_)) {
            self.found.inner.push(value);
            value = subject.operands(value)[0];
        }
        let (node, ty) = (subject.op(value), subject.ty(value));
        let is_right = match need {
            _ if !self.is_on_integers() => ty == self.word,
            Need::LowBits(needed) if needed <= ty.bits() => ty.bits() <= self.word.bits(),
            _ => {
                need = Need::Value;
                matches!(node, Node::Exact(_)) && self.word.holds(ty.as_int())
            }
        };
        if is_right && node.operator() == Some(operator) {
            self.found.inner.push(value);
            self.descend(position, (operator, ty, subject.operands(value)), need);
        }
        self.found.inner.truncate(covered);
    }

    fn descend(&mut self, position: usize, (operator, ty, operands): (Operator, Type, &[Value]), need: Need) {
        let (step, word) = (&self.program.steps[position], self.word);
        // These read any operand as the node's own type.
        let is_whole_word = operator.truncates() && ty.as_int() == word;
        let is_right = match operator {
            _ if !self.is_on_integers() => true,
            _ if ty.is_float() => false,
            Operator::High => is_whole_word,
            Operator::MixedHigh => ty.bits() == word.bits(),
            Operator::SHR => is_whole_word || ty.bits() < word.bits(),
            Operator::Arith(arith) => ty.is_int() || !is_scaled(arith),
        };
        if !is_right {
            return;
        }
        for exchange in 0..=usize::from(step.commutes && operands[0] != operands[1]) {
            for (nth, &slot) in step.operands.iter().enumerate() {
                let operand = operands[if nth < 2 { nth ^ exchange } else { nth }];
                let low_bits = match (operator, need) {
                    _ if is_whole_word && self.subject.bits(operand) == word.bits() => Some(word.bits()),
                    (Operator::MixedHigh, _) => Some(word.bits()),
                    (Operator::Arith(arith), Need::LowBits(bits)) => arith.low_bits_read(nth, bits),
                    _ => None,
                };
                let all_bits = (self.subject.ty(operand).as_int() == word).then_some(word.bits());
                self.bound[slot] = (operand, low_bits.or(all_bits).map_or(Need::Value, Need::LowBits));
            }
            self.resume(position + 1);
        }
    }

    fn finish(&mut self) {
        let Match { inputs, immediates, .. } = self.found;
        inputs.clear();
        inputs.resize(self.program.instruction.inputs.len(), Value::at(0));
        immediates.clear();
        for (step, &(value, _)) in self.program.steps.iter().zip(&self.bound) {
            match *step.part {
                Pattern::Input(nth) => inputs[nth] = value,
                Pattern::Immediate { .. } => immediates.push(value),
                _ => {}
            }
        }
        (self.visit)(self.found);
    }
}

/// Whether in fixed point it differs from the same operation on the bits.
pub fn is_scaled(arith: Arith) -> bool {
    use Arith::*;
    matches!(arith, Mul | Div | Pow | Sqrt | Rsqrt | Sin | Cos | Exp | Log | Fma)
}
