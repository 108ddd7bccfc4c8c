//! Partial evaluation: an algorithm that is written once, for any [`Scalar`], runs on `f64` or builds a design.
//!
//! Whatever is known is computed at once, so loops, indices and structural zeros leave nothing behind.
//!
//! ```
//! use tybec_ir::Format;
//! use tybec_ir::trace::{Scalar, Tracer};
//!
//! /// The length of `matrix * vector`.
//! fn stretch<S: Scalar>(matrix: &[[f64; 3]], vector: &[S]) -> S {
//!     let rows = matrix.iter().map(|row| row.iter().zip(vector).map(|(&a, &x)| S::from(a) * x).sum::<S>());
//!     rows.map(|y| y * y).sum::<S>().sqrt()
//! }
//!
//! let matrix = [[3.0, 0.0, 0.0], [0.0, 1.0, 1.0]];
//! assert_eq!(stretch(&matrix, &[1.0, 2.0, 2.0]), 5.0);
//!
//! let tracer = Tracer::new(Format::BINARY32, 1000);
//! tracer.output("length", &[stretch(&matrix, &tracer.input("vector", 3))]);
//! // 3x, y + z, two squares, their sum and its root.
//! assert_eq!(tracer.finish().design.operations_and_critical_path(), (6, 4));
//! ```

use std::cell::RefCell;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use crate::{Arith, Array, Builder, Design, Format, Interface, Length, Op, Origin, Stream, Value};

/// A real number, known or not. It cannot be compared, as no branch may depend on an unknown.
pub trait Scalar:
    Copy
    + From<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + Sum
{
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
}

/// Records what is done to its inputs.
pub struct Tracer {
    format: Format,
    count: u32,
    builder: RefCell<Builder>,
    ports: RefCell<(Interface, Vec<Value>)>,
    steps: RefCell<Vec<String>>,
}

/// A known number, or a node of a [`Tracer`]'s graph.
///
/// Known numbers combine as `f64`, and are rounded once where they meet an unknown. A known zero is a hole in a
/// sparse matrix: it annuls any factor, even an infinite one, and adds nothing.
#[derive(Clone, Copy)]
pub struct Traced<'t>(State<'t>);

#[derive(Clone, Copy)]
enum State<'t> {
    Known(f64),
    Unknown(&'t Tracer, Value),
}

/// A design that no text describes.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub design: Design,
    /// The name of each origin.
    pub steps: Vec<String>,
}

impl Tracer {
    /// A run of the design solves `count` independent problems, whose data lie one after another.
    pub fn new(format: Format, count: u32) -> Tracer {
        let (builder, ports, steps) =
            (Builder::with_capacity(0).into(), RefCell::default(), RefCell::default());
        Tracer { format, count, builder, ports, steps }
    }

    /// Names the operations from here on, for reports.
    pub fn step(&self, name: &str) {
        let mut steps = self.steps.borrow_mut();
        self.builder.borrow_mut().origin = Origin(steps.len() as u32);
        steps.push(name.into());
    }

    /// The `size` unknowns that each problem takes from the memory `name`.
    ///
    /// # Panics
    /// Unless the memory has from 1 to `u32::MAX` elements in all. The same goes for an output.
    pub fn input(&self, name: &str, size: usize) -> Vec<Traced<'_>> {
        let (interface, _) = &mut *self.ports.borrow_mut();
        let index = interface.inputs.len();
        let (array, stream) = self.port(name, size, index);
        let (mut builder, ty, lanes) = (self.builder.borrow_mut(), array.ty, size as u32);
        let whole = builder.node(Op::Read(index as u32), ty, stream.length, &[]);
        interface.inputs.push(array);
        interface.reads.push(stream);
        let mut part = |lane| match lanes {
            1 => whole,
            _ => builder.node(Op::Split { lanes, lane }, ty, Length::finite(self.count), &[whole]),
        };
        (0..lanes).map(|lane| Traced(State::Unknown(self, part(lane)))).collect()
    }

    pub fn output(&self, name: &str, numbers: &[Traced]) {
        let (interface, results) = &mut *self.ports.borrow_mut();
        let (array, stream) = self.port(name, numbers.len(), interface.outputs.len());
        results.push(match numbers.iter().map(|&number| self.value(number)).collect::<Vec<_>>()[..] {
            [only] => only,
            ref parts => self.builder.borrow_mut().node(Op::Merge, array.ty, stream.length, parts),
        });
        interface.outputs.push(array);
        interface.writes.push(stream);
    }

    pub fn finish(self) -> Trace {
        let (graph, (interface, results)) = (self.builder.into_inner().finish(), self.ports.into_inner());
        let design = Design::new(graph, interface.into(), results);
        Trace { design, steps: self.steps.into_inner() }
    }

    fn port(&self, name: &str, size: usize, array: usize) -> (Array, Stream) {
        let elements = u32::try_from(size).ok().and_then(|size| size.checked_mul(self.count));
        let length = Length::finite(elements.expect("a memory has fewer than 2^32 elements"));
        let (ty, origin) = (self.format.ty(), self.builder.borrow().origin);
        (
            Array { name: name.into(), ty, size: elements, origin },
            Stream { name: name.into(), ty, array, start: 0, stride: 1, length, lanes: 1, origin },
        )
    }

    fn value(&self, number: Traced) -> Value {
        match number.0 {
            State::Known(real) => {
                self.builder.borrow_mut().constant(self.format.ty(), self.format.nearest(real))
            }
            State::Unknown(tracer, value) => {
                assert!(std::ptr::eq(self, tracer), "the number belongs to another tracer");
                value
            }
        }
    }
}

impl<'t> Traced<'t> {
    fn known(self) -> Option<f64> {
        if let State::Known(real) = self.0 { Some(real) } else { None }
    }

    fn apply<const N: usize>(arith: Arith, operands: [Self; N], on_known: impl Fn([f64; N]) -> f64) -> Self {
        let tracer =
            |operand: &Self| if let State::Unknown(tracer, _) = operand.0 { Some(tracer) } else { None };
        let Some(tracer) = operands.iter().find_map(tracer) else {
            return on_known(operands.map(|operand| operand.known().unwrap_or_default())).into();
        };
        let values = operands.map(|operand| tracer.value(operand));
        Traced(State::Unknown(tracer, tracer.builder.borrow_mut().arith(arith, tracer.format.ty(), &values)))
    }
}

impl From<f64> for Traced<'_> {
    fn from(real: f64) -> Self {
        Traced(State::Known(real))
    }
}

impl Neg for Traced<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Traced::apply(Arith::Neg, [self], |[a]| -a)
    }
}

impl Add for Traced<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(0.0), None) => other,
            (None, Some(0.0)) => self,
            _ => Traced::apply(Arith::Add, [self, other], |[a, b]| a + b),
        }
    }
}

impl Sub for Traced<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(0.0), None) => -other,
            (None, Some(0.0)) => self,
            _ => Traced::apply(Arith::Sub, [self, other], |[a, b]| a - b),
        }
    }
}

impl Mul for Traced<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(_), None) => other.mul(self),
            (None, Some(0.0)) => other,
            (None, Some(1.0)) => self,
            (None, Some(-1.0)) => -self,
            _ => Traced::apply(Arith::Mul, [self, other], |[a, b]| a * b),
        }
    }
}

impl Div for Traced<'_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(0.0), None) | (None, Some(1.0)) => self,
            _ => Traced::apply(Arith::Div, [self, other], |[a, b]| a / b),
        }
    }
}

impl AddAssign for Traced<'_> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Traced<'_> {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Traced<'_> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(0.0.into(), Add::add)
    }
}

impl Scalar for Traced<'_> {
    fn sqrt(self) -> Self {
        Traced::apply(Arith::Sqrt, [self], |[a]| a.sqrt())
    }

    fn abs(self) -> Self {
        Traced::apply(Arith::Abs, [self], |[a]| a.abs())
    }

    fn min(self, other: Self) -> Self {
        Traced::apply(Arith::Min, [self, other], |[a, b]| a.min(b))
    }

    fn max(self, other: Self) -> Self {
        Traced::apply(Arith::Max, [self, other], |[a, b]| a.max(b))
    }
}

impl Scalar for f64 {
    fn sqrt(self) -> f64 {
        f64::sqrt(self)
    }

    fn abs(self) -> f64 {
        f64::abs(self)
    }

    fn min(self, other: f64) -> f64 {
        f64::min(self, other)
    }

    fn max(self, other: f64) -> f64 {
        f64::max(self, other)
    }
}
