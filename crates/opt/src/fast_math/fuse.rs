//! Gathers sums and products into [`Chain`]s, and flushes subnormals in what is left.

use rustc_hash::FxHashMap;
use tybec_ir::{Arith, Builder, Chain, Design, Format, Op, Value};

use crate::uses;

/// A sum is a factor as it stands only if it has at most this many bits more than a significand. A binary32
/// product then takes no more DSP blocks than one of two significands does.
const SPARE_FACTOR_BITS: u32 = 11;

/// A chain whose last sum is still open.
#[derive(Default)]
struct Form {
    /// The sums before the last, their operands, and the factor that takes them into it.
    carried: Option<(Chain, Vec<Value>, Value)>,
    pairs: Vec<[Value; 2]>,
    /// Whether the source would round a product in the last sum. If not, its cancellations are exact, and
    /// only normalising keeps the benefit of that.
    is_inexact: bool,
}

pub fn fuse(design: &Design) -> Design {
    let (graph, uses) = (&design.graph, uses(design));
    // Of the old values that have one reader.
    let mut forms = FxHashMap::<Value, Form>::default();
    design.replace_some(|builder, value, operands| {
        let (Op::Arith(arith), Some(format)) = (graph.op(value), graph.ty(value).format()) else {
            return None;
        };
        let mut inner = graph.operands(value).iter().map(|operand| forms.remove(operand));
        let mut next = |nth: usize| (operands[nth], inner.next().flatten());
        let (form, is_fused) = match arith {
            Arith::Neg => (next(0).1?.negated(builder, format), false),
            Arith::Mul => product(builder, format, [next(0), next(1)]),
            Arith::Add => sum(builder, format, next(0), next(1)),
            Arith::Sub => {
                let (first, (second, form)) = (next(0), next(1));
                let negated = (
                    builder.arith(Arith::Neg, format.ty(), &[second]),
                    form.map(|form| form.negated(builder, format)),
                );
                sum(builder, format, first, negated)
            }
            Arith::Fma => {
                let (factors, addend) = ([next(0), next(1)], next(2));
                let (is_fused, rounded) =
                    (addend.1.is_some(), builder.arith(flushed(Arith::Mul)?, format.ty(), &operands[..2]));
                let (form, carries) = product(builder, format, factors);
                (sum(builder, format, (rounded, Some(form)), addend).0, is_fused || carries)
            }
            _ => return Some(builder.arith(flushed(arith)?, format.ty(), operands)),
        };
        let result = match form.closed().filter(|_| is_fused) {
            Some((chain, factors)) => builder.arith(Arith::Fused(chain), format.ty(), &factors),
            None => builder.arith(flushed(arith).unwrap_or(arith), format.ty(), operands),
        };
        forms.extend((uses[value] == 1).then_some((value, form)));
        Some(result)
    })
}

/// Only flushes subnormals.
pub fn flush(design: &Design) -> Design {
    design.replace_some(|builder, value, operands| {
        let (Op::Arith(arith), ty) = (design.graph.op(value), design.graph.ty(value)) else { return None };
        Some(builder.arith(flushed(arith).filter(|_| ty.is_float())?, ty, operands))
    })
}

fn flushed(arith: Arith) -> Option<Arith> {
    arith.rounding().map(Arith::Flushed)
}

/// A value in the new graph, and its form if its reader may take that in its place.
type Operand = (Value, Option<Form>);

/// The form of a product, and whether it takes in an operand's.
fn product(builder: &Builder, format: Format, [a, b]: [Operand; 2]) -> (Form, bool) {
    let is_exact = |factor| {
        let bits = builder.as_constant(factor).map(|constant| format.bits(constant));
        bits.is_some_and(|bits| bits.trailing_zeros() >= format.fraction)
    };
    let carry = |sum: &Operand, factor: Value| {
        let (chain, factors) = sum.1.as_ref().filter(|form| form.is_inexact)?.closed()?;
        let fits = chain.width(format) <= format.precision() + SPARE_FACTOR_BITS && chain.then(1).is_some();
        fits.then_some((chain, factors, factor))
    };
    let carried =
        [carry(&a, b.0), carry(&b, a.0)].into_iter().flatten().max_by_key(|carried| carried.1.len());
    match carried {
        Some(_) => (Form { carried, pairs: Vec::new(), is_inexact: true }, true),
        None => {
            (Form { carried, pairs: vec![[a.0, b.0]], is_inexact: !is_exact(a.0) && !is_exact(b.0) }, false)
        }
    }
}

/// The form of a sum, and whether it takes in an operand's.
fn sum(builder: &mut Builder, format: Format, mut a: Operand, mut b: Operand) -> (Form, bool) {
    let size = |operand: &Operand| {
        operand.1.as_ref().map_or((false, 1), |form| (form.carried.is_some(), form.terms()))
    };
    if size(&a) < size(&b) {
        (a, b) = (b, a);
    }
    // A chain has one sum before each, and room for so many terms.
    if size(&b).0 || size(&a).1 + size(&b).1 > Chain::MAX_TERMS {
        b.1 = None;
    }
    if size(&a).1 == Chain::MAX_TERMS {
        a.1 = None;
    }
    let (is_fused, one) = (a.1.is_some() || b.1.is_some(), builder.constant(format.ty(), format.one()));
    let [mut a, b] = [a, b]
        .map(|(value, form)| form.unwrap_or_else(|| Form { pairs: vec![[value, one]], ..Form::default() }));
    a.pairs.extend(b.pairs);
    (Form { is_inexact: a.is_inexact || b.is_inexact, ..a }, is_fused)
}

impl Form {
    fn terms(&self) -> usize {
        self.pairs.len() + usize::from(self.carried.is_some())
    }

    fn negated(mut self, builder: &mut Builder, format: Format) -> Form {
        let carried = self.carried.iter_mut().map(|carried| &mut carried.2);
        for factor in carried.chain(self.pairs.iter_mut().map(|pair| &mut pair[0])) {
            *factor = crate::simplify::simplified(builder, Arith::Neg, format.ty(), &[*factor]);
        }
        self
    }

    /// The whole chain, and its operands.
    fn closed(&self) -> Option<(Chain, Vec<Value>)> {
        let (chain, mut factors) =
            self.carried.as_ref().map_or_else(Default::default, |(chain, factors, factor)| {
                (*chain, [&factors[..], &[*factor]].concat())
            });
        factors.extend(self.pairs.as_flattened());
        Some((chain.then(self.terms())?, factors))
    }
}
