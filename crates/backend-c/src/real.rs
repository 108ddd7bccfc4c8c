//! C for operations on floats and fixed-point numbers.
//!
//! binary32 and binary64 are C's own types. All else is held as its bits, and what is not an integer
//! operation on those calls a routine.

use std::collections::BTreeSet;

use tybec_ir::{Arith, Cond, Design, Format, Int, Op, Type, ValueMap};

use crate::helper::Helper;
use crate::scalar::{self, local_type};

/// The C type of a float that C has, and the suffix of its literals and its functions.
pub fn native(ty: Type) -> Option<(&'static str, &'static str)> {
    match ty.format()? {
        Format::BINARY32 => Some(("float", "f")),
        Format::BINARY64 => Some(("double", "")),
        _ => None,
    }
}

/// A float that C has. All but a NaN are constant expressions.
pub fn literal(format: Format, bits: &Int) -> String {
    let (raw, ty) = (format.bits(bits), format.ty());
    let (sign, suffix) =
        (if format.is_negative(raw) { "-" } else { "" }, native(ty).map_or("", |native| native.1));
    match format.finite(raw) {
        Some(finite) => {
            let zeros = finite.significand.trailing_zeros().min(format.fraction);
            let exponent = if finite.significand == 0 { 0 } else { finite.exponent + zeros as i32 };
            format!("{sign}{:#x}p{exponent}{suffix}", finite.significand >> zeros)
        }
        None if format.is_nan(raw) => from_bits(ty, &scalar::literal(ty.as_int(), bits)),
        None => format!("{sign}INFINITY"),
    }
}

/// A local of type `ty` as its bits.
pub fn to_bits(ty: Type, local: &str) -> String {
    if native(ty).is_some() { format!("tybec_bits_{ty}({local})") } else { local.into() }
}

pub fn from_bits(ty: Type, bits: &str) -> String {
    if native(ty).is_some() { format!("tybec_{ty}({bits})") } else { bits.into() }
}

/// By value: whether an output could show which NaN it is. Arithmetic hides that, so most need not care.
pub fn exposed(design: &Design) -> ValueMap<bool> {
    let (graph, mut is_exposed) = (&design.graph, ValueMap::new());
    let bitcasts = graph.values().filter_map(|value| graph.as_arith(value, Arith::Bitcast));
    let mut pending: Vec<_> = bitcasts.flatten().chain(&design.results).copied().collect();
    while let Some(value) = pending.pop() {
        let keeps_bits = match graph.op(value) {
            Op::Arith(arith) => matches!(arith, Arith::Neg | Arith::Abs | Arith::Select),
            op => !matches!(op, Op::Reduce { .. }),
        };
        if graph.ty(value).is_float() && !std::mem::replace(&mut is_exposed[value], true) && keeps_bits {
            pending.extend(graph.operands(value));
        }
    }
    is_exposed
}

/// An operation on locals of these `types`. Unless the result `is_exposed`, a NaN may be any.
pub fn arith(
    arith: Arith,
    ty: Type,
    operands: &[String],
    types: &[Type],
    is_exposed: bool,
    helpers: &mut BTreeSet<Helper>,
) -> String {
    let (source, bits) = (types[0], || -> Vec<_> {
        types.iter().zip(operands).map(|(&ty, name)| to_bits(ty, name)).collect()
    });
    let is_on_bits = match arith {
        Arith::Select => return scalar::arith(arith, ty, source, operands, helpers),
        Arith::Bitcast => true,
        _ if arith.is_elementary(ty) => false,
        Arith::Mul | Arith::Div | Arith::Sqrt | Arith::Fma | Arith::Shl | Arith::Shr | Arith::Convert(_) => {
            false
        }
        _ => !source.is_float(),
    };
    if is_on_bits {
        return from_bits(ty, &scalar::arith(arith, ty.as_int(), source.as_int(), &bits(), helpers));
    }
    match natively(arith, ty, source, operands) {
        Some(result) if is_exposed && !matches!(arith, Arith::Neg | Arith::Abs) => {
            format!("tybec_one_nan_{ty}({result})")
        }
        Some(result) => result,
        None => {
            let routine = Helper::Routine(arith, ty, types.to_vec());
            let call = format!("{}({})", routine.name(), bits().join(", "));
            helpers.insert(routine);
            from_bits(ty, &call)
        }
    }
}

fn natively(arith: Arith, ty: Type, source: Type, operands: &[String]) -> Option<String> {
    let (a, b) = (&operands[0], &operands[operands.len().min(2) - 1]);
    if let Arith::Convert(_) = arith {
        let ((name, suffix), places) = (native(ty)?, source.places());
        let is_plain = native(source).is_some() || (!source.is_float() && source.bits() <= 64);
        let scale = if places > 0 { format!(" * 0x1p-{places}{suffix}") } else { String::new() };
        return is_plain.then(|| format!("({name}){a}{scale}"));
    }
    let (_, suffix) = native(source)?;
    let call = |function: &str| format!("{function}{suffix}({})", operands.join(", "));
    // Compilers warn of a value that is compared with itself.
    let compare =
        |operator: &str| format!("({})({a} {operator} {}{b})", local_type(ty), if a == b { "+" } else { "" });
    Some(match arith {
        Arith::Add => format!("{a} + {b}"),
        Arith::Sub => format!("{a} - {b}"),
        Arith::Mul => format!("{a} * {b}"),
        Arith::Div => format!("{a} / {b}"),
        Arith::Rem => call("fmod"),
        Arith::Sqrt => call("sqrt"),
        Arith::Fma => call("fma"),
        Arith::Abs => call("fabs"),
        Arith::Neg => format!("-{a}"),
        Arith::Min | Arith::Max => format!("tybec_{}_{ty}({a}, {b})", arith.name()),
        Arith::Cmp(Cond::Eq) => compare("=="),
        Arith::Cmp(Cond::Ne) => compare("!="),
        Arith::Cmp(Cond::Lt) => compare("<"),
        Arith::Cmp(Cond::Le) => compare("<="),
        Arith::Flushed(operation) => {
            let flush = |local: &String| format!("tybec_flush_{ty}({local})");
            flush(&natively(operation.arith(), ty, source, &operands.iter().map(flush).collect::<Vec<_>>())?)
        }
        _ => return None,
    })
}
