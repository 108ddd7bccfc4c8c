//! Operations that only move bits. Slices look through other wiring, so none of it piles up.

use smallvec::SmallVec;
use tybec_ir::{Arith, Int, Op, Range, Type, Value};

use super::{EXACT, Exact, Wrap};

type Parts = SmallVec<[Value; 6]>;

impl Exact<'_> {
    /// How many of the lowest bits are always zero.
    pub fn low_zeros(&self, value: Value) -> u32 {
        let of_constant = |constant: &Int| constant.trailing_zeros().map_or(u32::MAX, |zeros| zeros as u32);
        match self.as_arith(value, Arith::Concat) {
            Some(parts) => {
                self.as_constant(parts[0]).map_or(0, |low| of_constant(low).min(self.bits(parts[0])))
            }
            None => self.as_constant(value).map_or(0, of_constant),
        }
    }

    pub fn wrap(&mut self, value: Value, into: Wrap) -> Value {
        self.slice(value, 0, into)
    }

    /// Rounds down.
    pub fn shr(&mut self, value: Value, count: u32) -> Value {
        self.slice(value, count, EXACT)
    }

    /// So many `bits` from position `from` upward, as an unsigned number.
    pub fn field(&mut self, value: Value, from: u32, bits: u32) -> Value {
        if bits == 0 { self.constant(0) } else { self.slice(value, from, Some(Type::unsigned(bits))) }
    }

    pub fn shl(&mut self, value: Value, count: u32, into: Wrap) -> Value {
        let zero = self.constant(0);
        self.above(zero, count, into, |exact, into| exact.wrap(value, into))
    }

    /// The low `bits` of `low`, under what `high` builds. `high` is told what its part wraps into.
    pub fn above(
        &mut self,
        low: Value,
        bits: u32,
        into: Wrap,
        high: impl FnOnce(&mut Self, Wrap) -> Value,
    ) -> Value {
        match into {
            Some(ty) if ty.bits() <= bits => self.wrap(low, into),
            _ => {
                let high = high(self, into.map(|ty| Type::int(ty.bits() - bits, ty.is_signed())));
                self.concat(&[(low, bits)], high)
            }
        }
    }

    /// The given low bits of each of `fields`, lowest first, and all of `top` above them.
    pub fn concat(&mut self, fields: &[(Value, u32)], top: Value) -> Value {
        let mut parts = Parts::new();
        for &(value, bits) in fields.iter().filter(|field| field.1 > 0) {
            let field = self.field(value, 0, bits);
            let own = self.parts(field);
            let padding = bits.saturating_sub(own.iter().map(|&part| self.bits(part)).sum());
            own.into_iter().for_each(|part| self.append(&mut parts, part));
            if padding > 0 {
                let zeros = self.raw(|builder| builder.constant(Type::unsigned(padding), 0));
                self.append(&mut parts, zeros);
            }
        }
        self.parts(top).into_iter().for_each(|part| self.append(&mut parts, part));
        self.join(parts)
    }

    pub fn slice(&mut self, value: Value, from: u32, into: Wrap) -> Value {
        if self.as_constant(value).is_some() {
            return self.primitive(Arith::Slice(from.min(self.bits(value)) as u16), &[value], into);
        }
        if from == 0 && into.is_none_or(|into| into.holds(self.ty(value))) {
            return value;
        }
        // Past the top there are only copies of the sign.
        let from = from.min(self.bits(value) - u32::from(self.ty(value).is_signed()));
        let end = into.map_or(u32::MAX, |into| from + into.bits());
        match (self.op(value), self.operands(value)) {
            (Op::Arith(Arith::Slice(earlier)), &[source]) => {
                let kept_all = self.ty(value).holds(self.exact_range(Arith::Slice(earlier), &[source]).ty());
                if kept_all || end <= self.bits(value) {
                    return self.slice(source, from + u32::from(earlier), into);
                }
            }
            (Op::Arith(Arith::Concat), _) => return self.slice_parts(self.parts(value), from, end, into),
            _ => {}
        }
        self.primitive(Arith::Slice(from as u16), &[value], into)
    }

    fn slice_parts(&mut self, parts: Parts, from: u32, end: u32, into: Wrap) -> Value {
        let (mut fields, mut start) = (SmallVec::<[_; 6]>::new(), 0);
        for (position, &part) in parts.iter().enumerate() {
            let (skip, next) = (from.saturating_sub(start), start + self.bits(part));
            if position + 1 == parts.len() || next >= end {
                let rest = into.map(|into| Type::int(end - start.max(from), into.is_signed()));
                let top = self.slice(part, skip, rest);
                return self.concat(&fields, top);
            }
            if next > from {
                fields.push((self.shr(part, skip), self.bits(part) - skip));
            }
            start = next;
        }
        unreachable!("the last part ends the loop")
    }

    /// A concatenation's parts, of which all but the last are unsigned; or else the value alone.
    fn parts(&self, value: Value) -> Parts {
        self.as_arith(value, Arith::Concat).map_or_else(|| Parts::from_slice(&[value]), Parts::from_slice)
    }

    /// Adds a part, merging it with the one below if both are constants.
    fn append(&mut self, parts: &mut Parts, mut part: Value) {
        if self.as_constant(part).is_some()
            && let Some(&low) = parts.last().filter(|&&low| self.as_constant(low).is_some())
        {
            parts.pop();
            let ty = Type::int(self.bits(low) + self.bits(part), self.ty(part).is_signed());
            part = self.raw(|builder| builder.arith(Arith::Concat, ty, &[low, part]));
        }
        parts.push(part);
    }

    fn join(&mut self, mut parts: Parts) -> Value {
        let top = parts.pop().expect("a concatenation has parts");
        let top = match self.as_constant(top).cloned() {
            Some(constant) if constant.is_zero() && !parts.is_empty() => return self.join(parts),
            Some(constant) => self.constant(constant),
            None => top,
        };
        if parts.is_empty() {
            return top;
        }
        let mut range = self.range(top).clone();
        for &part in parts.iter().rev() {
            let (bits, low) = (self.bits(part) as usize, self.range(part));
            range = Range::new((range.low << bits) + &low.low, (range.high << bits) + &low.high);
        }
        // Parts are spliced into other concatenations by their types, so the whole is as wide as they are.
        parts.push(top);
        let ty = Type::int(parts.iter().map(|&part| self.bits(part)).sum(), self.ty(top).is_signed());
        self.record(|builder| builder.arith(Arith::Concat, ty, &parts), Some(range))
    }
}
