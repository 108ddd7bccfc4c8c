//! A filter as an ordinary design: a split, wiring and exclusive ors, and a merge.

use tybec_ir::trace::Trace;
use tybec_ir::{Arith, Array, Builder, Design, Edge, Interface, Length, Op, Origin, Stream, Type, Value};

use crate::filter::Filter;
use crate::matrix::Form;
use crate::words::Order;

impl Filter {
    /// An endless design from `in` to `out`, whose elements have so many `bits`: 1, or whole bytes as the C has
    /// them. A nominal run has so many `periods`, or a few more to fill its elements.
    pub fn design(&self, bits: usize, order: Order, periods: usize) -> Trace {
        let (unit, ty, origin) = (self.periods_to_fill(bits), Type::unsigned(bits as u32), Origin(0));
        let (matrix, mut builder) = (self.unrolled(unit), Builder::with_capacity(0));
        let [pop, push] = [self.pop, self.push()].map(|rate| (rate * unit / bits) as u32);
        let place = |nth: usize| order.place(nth % bits, bits.min(8));
        let firings = Length::ENDLESS.over(pop).expect("rates are limited");
        builder.origin = origin;
        let whole = builder.node(Op::Read(0), ty, Length::ENDLESS, &[]);
        let input = |builder: &mut Builder, column: usize| {
            let (lane, by) = ((column / bits) as u32 % pop, (column / bits) as i32 / pop as i32);
            let mut element = if pop == 1 {
                whole
            } else {
                builder.node(Op::Split { lanes: pop, lane }, ty, firings, &[whole])
            };
            if by > 0 {
                element = builder.node(Op::Offset { by, edge: Edge::Zero }, ty, firings, &[element]);
            }
            if bits == 1 {
                element
            } else {
                builder.arith(Arith::Slice(place(column) as u16), Type::unsigned(1), &[element])
            }
        };
        let element = |rows: &[Form]| {
            let bit = |nth: usize| {
                let row = &rows[place(nth)];
                let mut terms: Vec<Value> = row.columns().map(|column| input(&mut builder, column)).collect();
                terms.extend(
                    (row.inverted || terms.is_empty())
                        .then(|| builder.constant(Type::unsigned(1), row.inverted)),
                );
                while terms.len() > 1 {
                    let pair = |pair: &[Value]| {
                        if let [only] = pair {
                            *only
                        } else {
                            builder.arith(Arith::Xor, Type::unsigned(1), pair)
                        }
                    };
                    terms = terms.chunks(2).map(pair).collect();
                }
                terms[0]
            };
            let parts: Vec<Value> = (0..bits).map(bit).collect();
            if bits == 1 { parts[0] } else { builder.arith(Arith::Concat, ty, &parts) }
        };
        let (elements, length): (Vec<Value>, _) = (
            matrix.rows.chunks(bits).map(element).collect(),
            firings.times(push).expect("rates are limited"),
        );
        let result = if push == 1 { elements[0] } else { builder.node(Op::Merge, ty, length, &elements) };
        let port = |name: &str, rate: u32, length| {
            let size = Some(rate * periods.div_ceil(unit) as u32);
            let stream =
                Stream { name: name.into(), ty, array: 0, start: 0, stride: 1, length, lanes: 1, origin };
            (vec![Array { name: name.into(), ty, size, origin }], vec![stream])
        };
        let ((inputs, reads), (outputs, writes)) =
            (port("in", pop, Length::ENDLESS), port("out", push, length));
        let design =
            Design::new(builder.finish(), Interface { inputs, outputs, reads, writes }.into(), vec![result]);
        Trace { design, steps: vec![self.name.clone()] }
    }
}
