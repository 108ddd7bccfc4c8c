//! Moves products and sums out of recurrences, by the distributive law.
//!
//! However many sums and products lie between two carried values, the later is `scale * earlier + rest`,
//! and neither `scale` nor `rest` need wait for the loop. This can take more multipliers, so it is for
//! loops that are too slow.

use rustc_hash::FxHashMap;
use tybec_ir::{Arith, Builder, Design, Op, Type, Value};

use crate::balance::carried;
use crate::simplify::simplified;

/// `scale * base + rest`, in the new graph.
#[derive(Clone, Copy)]
struct Affine {
    base: Value,
    scale: Value,
    rest: Value,
}

pub fn hoist(design: &Design) -> Design {
    let (graph, carried) = (&design.graph, carried(design));
    let mut forms = FxHashMap::<Value, Affine>::default();
    design.replace_some(|builder, value, operands| {
        let ty = graph.ty(value);
        let (Op::Arith(arith), (1.., _), true) = (graph.op(value), carried[value], ty.is_int()) else {
            return None;
        };
        // Only the operands that the loop holds most tightly count as carried.
        let form_of = |(&old, &new): (&Value, &Value)| {
            let plain = Affine { base: new, scale: builder.constant(ty, 1), rest: builder.constant(ty, 0) };
            (carried[old] == carried[value]).then(|| forms.get(&old).copied().unwrap_or(plain))
        };
        let inner: Vec<Option<Affine>> = graph.operands(value).iter().zip(operands).map(form_of).collect();
        let form = extend(builder, arith, ty, &inner, operands)?;
        forms.insert(value, form);
        Some(simplified(builder, Arith::Fma, ty, &[form.base, form.scale, form.rest]))
    })
}

/// The form of an operation whose carried operands have these `forms`, if it has one.
fn extend(
    builder: &mut Builder,
    arith: Arith,
    ty: Type,
    forms: &[Option<Affine>],
    operands: &[Value],
) -> Option<Affine> {
    let (zero, base) = (builder.constant(ty, 0), forms.iter().flatten().next()?.base);
    let mut each_part = |arith: Arith, scales: &[Value], rests: &[Value]| {
        let (scale, rest) = (simplified(builder, arith, ty, scales), simplified(builder, arith, ty, rests));
        Some(Affine { base, scale, rest })
    };
    match (arith, forms) {
        (Arith::Add | Arith::Sub, &[a, b]) => {
            let [a, b] = [(a, 0), (b, 1)]
                .map(|(form, nth)| form.unwrap_or(Affine { base, scale: zero, rest: operands[nth] }));
            if a.base == b.base { each_part(arith, &[a.scale, b.scale], &[a.rest, b.rest]) } else { None }
        }
        (Arith::Neg, &[Some(a)]) => each_part(arith, &[a.scale], &[a.rest]),
        (Arith::Mul | Arith::Shl, &[Some(a), None]) => {
            each_part(arith, &[a.scale, operands[1]], &[a.rest, operands[1]])
        }
        (Arith::Mul, &[None, Some(b)]) => each_part(arith, &[b.scale, operands[0]], &[b.rest, operands[0]]),
        _ => None,
    }
}
