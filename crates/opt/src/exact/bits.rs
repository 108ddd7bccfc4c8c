//! Flags: values of one bit, and what they say of wider values.

use tybec_ir::{Arith, Cond, Int, Type, Value};

use super::{EXACT, Exact, Wrap};

impl Exact<'_> {
    /// The opposite of a flag.
    pub fn not(&mut self, bit: Value) -> Value {
        match self.as_arith(bit, Arith::Not) {
            Some(&[inner]) if self.ty(inner) == Type::BIT && self.ty(bit) == Type::BIT => inner,
            _ => self.primitive(Arith::Not, &[bit], Some(Type::BIT)),
        }
    }

    pub fn and_not(&mut self, a: Value, b: Value) -> Value {
        let opposite = self.not(b);
        self.and(a, opposite)
    }

    /// Whether any of the flags is set.
    pub fn any(&mut self, flags: &[Value]) -> Value {
        let (set, zero) = (self.constant(1), self.constant(0));
        let mut fields: Vec<_> = flags.iter().filter(|&&flag| flag != zero).map(|&flag| (flag, 1)).collect();
        fields.sort_unstable();
        fields.dedup();
        match fields[..] {
            _ if flags.contains(&set) => set,
            [(a, _), (b, _)] => self.or(a, b),
            _ => {
                let all = self.concat(&fields, zero);
                self.is_nonzero(all)
            }
        }
    }

    pub fn bit(&mut self, value: Value, position: u32) -> Value {
        self.field(value, position, 1)
    }

    pub fn is_zero(&mut self, value: Value) -> Value {
        let is_nonzero = self.is_nonzero(value);
        self.not(is_nonzero)
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        self.compare_with(Cond::Ne, value, 0)
    }

    /// Whether any of so many `bits` from position `from` upward is set.
    pub fn has_bits(&mut self, value: Value, from: u32, bits: u32) -> Value {
        let field = self.field(value, from, bits);
        self.is_nonzero(field)
    }

    /// Whether all of so many `bits` from position `from` upward are set.
    pub fn has_all_bits(&mut self, value: Value, from: u32, bits: u32) -> Value {
        let field = self.field(value, from, bits);
        self.compare_with(Cond::Eq, field, (Int::ONE << bits as usize) - Int::ONE)
    }

    pub fn is_negative(&mut self, value: Value) -> Value {
        match self.range(value).can_be_negative() {
            true => self.bit(value, self.bits(value) - 1),
            false => self.constant(0),
        }
    }

    /// `value`, or zero unless `condition`.
    pub fn mask(&mut self, condition: Value, value: Value) -> Value {
        let zero = self.constant(0);
        self.select(condition, value, zero, EXACT)
    }

    /// `value`, or zero if `condition`.
    pub fn clear_if(&mut self, condition: Value, value: Value) -> Value {
        let zero = self.constant(0);
        self.select(condition, zero, value, EXACT)
    }

    /// `value`, or so many `bits` of ones if `condition`. `value` has no more bits than that.
    pub fn fill_if(&mut self, condition: Value, value: Value, bits: u32) -> Value {
        let fill = self.wrap(condition, Some(Type::signed(1)));
        self.binary(Arith::Or, value, fill, Some(Type::unsigned(bits)))
    }

    /// `value`, or `-value - 1` if `condition`.
    pub fn invert_if(&mut self, condition: Value, value: Value, into: Wrap) -> Value {
        let fill = self.wrap(condition, Some(Type::signed(1)));
        self.binary(Arith::Xor, value, fill, into)
    }

    /// Whether to add one for the nearest number, or the even one of two.
    pub fn rounds_up(&mut self, is_odd: Value, guard: Value, sticky: Value) -> Value {
        let breaks_tie = self.or(sticky, is_odd);
        self.and(guard, breaks_tie)
    }

    /// `a + b + carry` in one adder. The carry enters as an extra lowest bit of the operands.
    pub fn add_with_carry(&mut self, a: Value, b: Value, carry: Value, into: Wrap) -> Value {
        if self.as_constant(carry).is_some_and(Int::is_zero) {
            return self.add(a, b, into);
        }
        let one = self.constant(1);
        let (a, b) = (self.concat(&[(one, 1)], a), self.concat(&[(carry, 1)], b));
        let doubled = self.add(a, b, into.map(|ty| Type::int(ty.bits() + 1, ty.is_signed())));
        self.shr(doubled, 1)
    }
}
