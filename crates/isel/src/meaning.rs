//! What an instruction computes, as nodes of a design.

use std::slice::Iter;

use tybec_ir::{Arith, Builder, Int, Type, Value};

use crate::{Instruction, Operator, Pattern};

impl Instruction {
    /// Builds the result, of type `ty`: that of the instruction, or for one that serves every float format, any.
    ///
    /// An input may have any integer type, and is read as the instruction's own. An immediate is a node of type
    /// `ty`, within its range.
    ///
    /// # Panics
    /// If the instruction has no pattern.
    pub fn build(&self, builder: &mut Builder, ty: Type, inputs: &[Value], immediates: &[Value]) -> Value {
        let pattern = self.pattern.as_ref().expect("only a pattern gives a meaning");
        let read = |(&input, &bits): (&Value, &u32)| {
            let port = if ty.is_int() { Type::int(bits, ty.is_signed()) } else { ty };
            let narrow = cast(builder, input, port);
            cast(builder, narrow, ty)
        };
        let inputs = &inputs.iter().zip(&self.inputs).map(read).collect::<Vec<_>>();
        let mut meaning = Meaning { builder, ty, inputs, immediates: immediates.iter() };
        match self.rounds_once {
            false => meaning.stepwise(pattern),
            true if ty.is_float() => meaning.fused(pattern),
            true => {
                let places = most_places(pattern, ty.bits());
                let wide = Type::int(ty.bits() + places, ty.is_signed());
                let exact = meaning.exact(pattern, wide);
                let floor = shift(meaning.builder, Arith::Shr, exact, places);
                cast(builder, floor, ty)
            }
        }
    }
}

/// The same bits as a value of `ty`, extended by their own sign.
pub fn cast(builder: &mut Builder, value: Value, ty: Type) -> Value {
    let from = builder.ty(value);
    let mut step = |value: Value, arith, ty| match builder.ty(value) == ty {
        true => value,
        false => builder.arith(arith, ty, &[value]),
    };
    if from.bits() == ty.bits() {
        return step(value, Arith::Bitcast, ty);
    }
    let whole = step(value, Arith::Bitcast, from.as_int());
    let resized = step(whole, Arith::CONVERT, ty.as_int());
    step(resized, Arith::Bitcast, ty)
}

/// The bits of the number `value` in `ty`. For integers and fixed point a pattern gives the bits themselves.
pub fn literal(ty: Type, value: i64) -> Int {
    ty.format().map_or_else(|| ty.wrap(&value.into()), |format| format.element(format.nearest(value as f64)))
}

/// Why a pattern can have no meaning in this instruction, and what to do about it.
pub fn check(instruction: &Instruction, pattern: &Pattern) -> Result<(), (String, &'static str)> {
    let ty = instruction.ty().unwrap_or(tybec_ir::Format::BINARY32.ty());
    let is_meaningless = |operator: &Operator| match *operator {
        Operator::Arith(Arith::Cmp(_) | Arith::Select | Arith::Shl | Arith::Shr) => !ty.is_int(),
        Operator::Arith(arith) => !arith.accepts(ty),
        Operator::High | Operator::MixedHigh => !ty.is_int() || 2 * ty.bits() > Type::MAX_SOURCE_BITS,
    };
    if let Some(operator) = pattern.operators().find(is_meaningless) {
        return Err((format!("a pattern of type `{ty}` cannot have `{}`", operator.name()), "change `type`"));
    }
    match instruction.rounds_once {
        true if ty.is_float() && product_and_addend(pattern).is_none() => Err((
            "of floats, only a multiply-add can round once".into(),
            "write `add` or `sub` of an input and a `mul` of two inputs",
        )),
        true if !(ty.is_float() || (ty.is_int() && is_sum_of_truncations(pattern, false))) => Err((
            "this pattern cannot round once".into(),
            "on integers, add or subtract inputs, `mulh` of inputs, and shifts of those by an immediate",
        )),
        true if ty.is_int() && ty.bits() + most_places(pattern, ty.bits()) > Type::MAX_SOURCE_BITS => {
            Err(("rounding this once needs over 128 bits".into(), "narrow the words or the shifts"))
        }
        _ => Ok(()),
    }
}

/// Which operand of a sum or a difference is the product, its factors, and the other operand.
fn product_and_addend(pattern: &Pattern) -> Option<(usize, [usize; 3])> {
    let Pattern::Apply(Operator::ADD | Operator::SUB, terms) = pattern else { return None };
    let side = terms.iter().position(|term| term.operator() == Some(Operator::MUL))?;
    match (terms[side].operands(), &terms[1 - side]) {
        (&[Pattern::Input(a), Pattern::Input(b)], &Pattern::Input(c)) => Some((side, [a, b, c])),
        _ => None,
    }
}

/// Nothing that may wrap stands below a truncation, where it would matter that it no longer does.
fn is_sum_of_truncations(pattern: &Pattern, is_truncated: bool) -> bool {
    match pattern {
        Pattern::Apply(Operator::ADD | Operator::SUB, terms) if !is_truncated => {
            terms.iter().all(|term| is_sum_of_truncations(term, false))
        }
        Pattern::Apply(Operator::High, factors) => factors.iter().all(|factor| factor.operator().is_none()),
        Pattern::Apply(Operator::SHR, operands) => {
            greatest_count(&operands[1]).is_some() && is_sum_of_truncations(&operands[0], true)
        }
        Pattern::Apply(Operator::SHL, operands) if !is_truncated => {
            greatest_count(&operands[1]).is_some() && operands[0].operator().is_none()
        }
        Pattern::Apply(..) => false,
        _ => true,
    }
}

fn greatest_count(count: &Pattern) -> Option<u32> {
    match *count {
        Pattern::Immediate { low: 0.., high } | Pattern::Constant(high) => {
            u8::try_from(high).ok().map(u32::from)
        }
        _ => None,
    }
}

/// The bits below the result's last that its exact value can have.
fn most_places(pattern: &Pattern, word_bits: u32) -> u32 {
    let below = pattern.operands().iter().map(|operand| most_places(operand, word_bits)).fold(0, u32::max);
    match pattern {
        Pattern::Apply(Operator::High, _) => word_bits,
        Pattern::Apply(Operator::SHR, operands) => below + greatest_count(&operands[1]).unwrap_or(0),
        _ => below,
    }
}

fn shift(builder: &mut Builder, arith: Arith, value: Value, count: u32) -> Value {
    if count == 0 {
        return value;
    }
    let ty = builder.ty(value);
    let count = builder.constant(ty, count);
    builder.arith(arith, ty, &[value, count])
}

struct Meaning<'a> {
    builder: &'a mut Builder,
    ty: Type,
    inputs: &'a [Value],
    immediates: Iter<'a, Value>,
}

impl Meaning<'_> {
    fn stepwise(&mut self, pattern: &Pattern) -> Value {
        let (operator, operands) = match pattern {
            Pattern::Input(nth) => return self.inputs[*nth],
            Pattern::Immediate { .. } => return *self.immediates.next().expect("each immediate is given"),
            Pattern::Constant(value) => return self.builder.constant(self.ty, literal(self.ty, *value)),
            Pattern::Apply(operator, operands) => (*operator, operands),
        };
        let operands: Vec<Value> = operands.iter().map(|operand| self.stepwise(operand)).collect();
        let (builder, ty) = (&mut *self.builder, self.ty);
        let signs = match operator {
            Operator::Arith(arith) => return builder.arith(arith, ty, &operands),
            Operator::High => [ty.is_signed(); 2],
            Operator::MixedHigh => [true, false],
        };
        let wide = Type::int(2 * ty.bits(), signs[0]);
        let factors = [0, 1].map(|nth| {
            let word = cast(builder, operands[nth], Type::int(ty.bits(), signs[nth]));
            cast(builder, word, wide)
        });
        let product = builder.arith(Arith::Mul, wide, &factors);
        let high = shift(builder, Arith::Shr, product, ty.bits());
        cast(builder, high, ty)
    }

    /// The value with nothing dropped, modulo the size of `wide`, whose bits past a word's are places.
    fn exact(&mut self, pattern: &Pattern, wide: Type) -> Value {
        let places = wide.bits() - self.ty.bits();
        let (arith, operands) = match pattern {
            Pattern::Apply(Operator::ADD, terms) => {
                (Arith::Add, [0, 1].map(|nth| self.exact(&terms[nth], wide)))
            }
            Pattern::Apply(Operator::SUB, terms) => {
                (Arith::Sub, [0, 1].map(|nth| self.exact(&terms[nth], wide)))
            }
            Pattern::Apply(Operator::Arith(shift), operands) => {
                (*shift, [self.exact(&operands[0], wide), self.widened(&operands[1], wide)])
            }
            Pattern::Apply(_, factors) => {
                let factors = [0, 1].map(|nth| self.widened(&factors[nth], wide));
                let product = self.builder.arith(Arith::Mul, wide, &factors);
                return shift(self.builder, Arith::Shl, product, places - self.ty.bits());
            }
            _ => {
                let leaf = self.widened(pattern, wide);
                return shift(self.builder, Arith::Shl, leaf, places);
            }
        };
        self.builder.arith(arith, wide, &operands)
    }

    fn widened(&mut self, leaf: &Pattern, wide: Type) -> Value {
        let word = self.stepwise(leaf);
        cast(self.builder, word, wide)
    }

    fn fused(&mut self, pattern: &Pattern) -> Value {
        let (side, inputs) = product_and_addend(pattern).expect("the pattern was checked");
        let mut parts = inputs.map(|nth| self.inputs[nth]);
        if pattern.operator() == Some(Operator::SUB) {
            let negated = if side == 1 { 1 } else { 2 };
            parts[negated] = self.builder.arith(Arith::Neg, self.ty, &[parts[negated]]);
        }
        self.builder.arith(Arith::Fma, self.ty, &parts)
    }
}
