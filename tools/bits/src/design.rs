//! A filter as an ordinary design: a split, wiring and exclusive ors, and a merge.

use tybec_ir::trace::Trace;
use tybec_ir::{Arith, Array, Builder, Design, Edge, Interface, Length, Op, Origin, Stream, Type, Value};

use crate::filter::Filter;
use crate::matrix::Form;
use crate::words::Order;

const ORIGIN: Origin = Origin(0);

/// It uses only operations that TyTra-IR has, so that the design can be printed and read again.
struct Wiring {
    builder: Builder,
    /// Of an element.
    ty: Type,
    order: Order,
    input: Value,
    /// The elements that a firing pops, and the length of a stream of firings.
    pop: u32,
    firings: Length,
}

impl Filter {
    /// An endless design from `in` to `out`, whose elements have so many `bits`: 1, or whole bytes as the C has
    /// them. A nominal run has so many `periods`, or a few more to fill its elements.
    pub fn design(&self, bits: usize, order: Order, periods: usize) -> Trace {
        let (unit, ty) = (self.periods_to_fill(bits), Type::unsigned(bits as u32));
        let [pop, push] = [self.pop, self.push()].map(|rate| (rate * unit / bits) as u32);
        let firings = Length::ENDLESS.over(pop).expect("rates are limited");
        let (length, mut builder) =
            (firings.times(push).expect("rates are limited"), Builder::with_capacity(0));
        builder.origin = ORIGIN;
        let input = builder.node(Op::Read(0), ty, Length::ENDLESS, &[]);
        let mut wiring = Wiring { builder, ty, order, input, pop, firings };
        let elements: Vec<Value> =
            self.unrolled(unit).rows.chunks(bits).map(|rows| wiring.element(rows)).collect();
        let result =
            if push == 1 { elements[0] } else { wiring.builder.node(Op::Merge, ty, length, &elements) };
        let port = |name: &str, rate: u32, length| {
            let (size, origin) = (Some(rate * periods.div_ceil(unit) as u32), ORIGIN);
            let stream =
                Stream { name: name.into(), ty, array: 0, start: 0, stride: 1, length, lanes: 1, origin };
            (vec![Array { name: name.into(), ty, size, origin }], vec![stream])
        };
        let ((inputs, reads), (outputs, writes)) =
            (port("in", pop, Length::ENDLESS), port("out", push, length));
        let interface = Interface { inputs, outputs, reads, writes };
        Trace {
            design: Design::new(wiring.builder.finish(), interface.into(), vec![result]),
            steps: vec![self.name.clone()],
        }
    }
}

impl Wiring {
    fn element(&mut self, rows: &[Form]) -> Value {
        let placed = |(nth, row): (usize, &Form)| {
            let mut terms: Vec<Value> = row.columns().map(|column| self.bit(column)).collect();
            terms.extend(
                (row.inverted || terms.is_empty()).then(|| self.builder.constant(Type::BIT, row.inverted)),
            );
            let sum = self.tree(Arith::Xor, terms);
            let widened = self.converted(sum, self.ty);
            self.shifted(Arith::Shl, widened, nth)
        };
        let bits = rows.iter().enumerate().map(placed).collect();
        self.tree(Arith::Or, bits)
    }

    fn bit(&mut self, column: usize) -> Value {
        let (bits, lanes, mut element) = (self.ty.bits() as usize, self.pop, self.input);
        let (index, nth) = ((column / bits) as u32, column % bits);
        if lanes > 1 {
            element = self.builder.node(
                Op::Split { lanes, lane: index % lanes },
                self.ty,
                self.firings,
                &[element],
            );
        }
        if index >= lanes {
            let ahead = Op::Offset { by: (index / lanes) as i32, edge: Edge::Zero };
            element = self.builder.node(ahead, self.ty, self.firings, &[element]);
        }
        let lowered = self.shifted(Arith::Shr, element, nth);
        self.converted(lowered, Type::BIT)
    }

    /// Between the lowest bit of an element and the one that holds the `nth` of the stream.
    fn shifted(&mut self, shift: Arith, element: Value, nth: usize) -> Value {
        let by = self.order.place(nth, self.ty.bits().min(8) as usize);
        if by == 0 {
            return element;
        }
        let by = self.builder.constant(self.ty, by);
        self.builder.arith(shift, self.ty, &[element, by])
    }

    fn converted(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.ty(value) == ty { value } else { self.builder.arith(Arith::CONVERT, ty, &[value]) }
    }

    fn tree(&mut self, arith: Arith, mut terms: Vec<Value>) -> Value {
        let ty = self.builder.ty(terms[0]);
        while terms.len() > 1 {
            let join =
                |pair: &[Value]| if let [only] = pair { *only } else { self.builder.arith(arith, ty, pair) };
            terms = terms.chunks(2).map(join).collect();
        }
        terms[0]
    }
}
