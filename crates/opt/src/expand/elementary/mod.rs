//! Builds an elementary function's recipe as nodes.

mod processor;

use std::cell::RefCell;

use tybec_ir::elementary::{Integer, Num, Recipe, Table};
use tybec_ir::{Arith, Type, Value, bits_for};

use super::{float, multiply, saturate, shift};
use crate::exact::{EXACT, Exact};

#[derive(Clone, Copy)]
struct Node<'a, 't> {
    exact: &'a RefCell<Exact<'t>>,
    value: Value,
}

pub fn apply(exact: &mut Exact, arith: Arith, ty: Type, operands: &[Value]) -> Value {
    // A recipe's operators share the builder, so it moves into a cell for the while.
    let shared = RefCell::new(std::mem::replace(exact, Exact::new(None, 0)));
    let operands = [operands[0], operands[operands.len() - 1]].map(|value| Node { exact: &shared, value });
    let result = Recipe::of(arith, ty).apply(operands).value;
    *exact = shared.into_inner();
    result
}

impl Node<'_, '_> {
    fn bits(self) -> u32 {
        self.exact.borrow().bits(self.value)
    }

    fn is_for_processor(self) -> bool {
        self.exact.borrow().target.is_none()
    }

    fn then(self, build: impl FnOnce(&mut Exact, Value) -> Value) -> Self {
        Node { value: build(&mut self.exact.borrow_mut(), self.value), ..self }
    }
}

impl Integer for Node<'_, '_> {
    fn constant(self, value: i128) -> Self {
        self.then(|exact, _| exact.constant(value))
    }

    fn binary(self, arith: Arith, other: Self) -> Self {
        self.then(|exact, value| match arith {
            Arith::Mul => multiply::multiply(exact, value, other.value, EXACT),
            _ => exact.binary(arith, value, other.value, EXACT),
        })
    }

    fn shl(self, count: u32) -> Self {
        self.then(|exact, value| exact.shl(value, count, EXACT))
    }

    fn shr(self, count: u32) -> Self {
        self.then(|exact, value| exact.shr(value, count))
    }

    fn shr_by(self, count: Self) -> Self {
        if self.is_for_processor() {
            return processor::shr_by(Num(self), Num(count)).0;
        }
        let no = self.constant(0);
        self.then(|exact, value| shift::align(exact, value, count.value, no.value).0)
    }

    fn wrap(self, bits: u32, is_signed: bool) -> Self {
        self.then(|exact, value| exact.wrap(value, Some(Type::int(bits, is_signed))))
    }

    fn saturate(self, ty: Type) -> Self {
        self.then(|exact, value| saturate(exact, value, ty))
    }

    fn is_zero(self) -> Self {
        if self.is_for_processor() {
            return processor::is_zero(Num(self)).0;
        }
        self.then(|exact, value| exact.is_zero(value))
    }

    fn is_negative(self) -> Self {
        self.then(|exact, value| exact.is_negative(value))
    }

    fn choose(self, yes: Self, no: Self) -> Self {
        self.then(|exact, flag| exact.select(flag, yes.value, no.value, EXACT))
    }

    fn entry(self, table: &Table) -> Self {
        self.then(|exact, index| exact.entry(table.entries(), index))
    }

    fn normalize(self, width: u32, most: u32, keep: u32) -> (Self, Self) {
        if self.is_for_processor() && most > 0 {
            let [kept, count] = processor::normalize(Num(self), width, bits_for(most.into()), keep);
            return (kept.0, count.0);
        }
        let normal = float::normalize(&mut self.exact.borrow_mut(), (self.value, width), most, keep, None);
        (Node { value: normal.kept, ..self }, Node { value: normal.shift, ..self })
    }
}
