//! C types and expressions for one element.
//!
//! A value lives in a local of at least 32 bits, so that C's promotions never apply, extended by its sign.

use std::collections::BTreeSet;

use tybec_ir::{Arith, Cond, Int, Type};

use crate::helper::Helper;
use crate::real;

/// The type in arrays and parameters.
pub fn element_type(ty: Type, top: &str) -> String {
    match ty.storage_bits() {
        _ if let Some((name, _)) = real::native(ty) => name.into(),
        128 => format!("{top}_wide"),
        bits => format!("{}int{bits}_t", if ty.is_signed() { "" } else { "u" }),
    }
}

pub fn local_type(ty: Type) -> &'static str {
    match (local_bits(ty), ty.is_signed()) {
        _ if let Some((name, _)) = real::native(ty) => name,
        (32, true) => "int32_t",
        (32, false) => "uint32_t",
        (64, true) => "int64_t",
        (64, false) => "uint64_t",
        (_, true) => "tybec_i128",
        (_, false) => "tybec_u128",
    }
}

fn local_bits(ty: Type) -> u32 {
    ty.storage_bits().max(32)
}

pub fn unsigned_type(ty: Type) -> &'static str {
    local_type(Type::unsigned(ty.bits()))
}

pub fn literal(ty: Type, value: &Int) -> String {
    match i32::try_from(value) {
        _ if let Some(format) = real::native(ty).and(ty.format()) => real::literal(format, value),
        Ok(small) if small > i32::MIN => format!("{small}{}", if ty.is_signed() { "" } else { "u" }),
        _ => {
            let raw = u128::try_from(Type::unsigned(local_bits(ty)).wrap(value)).expect("it was wrapped");
            match local_bits(ty) {
                128 => {
                    format!("({})((tybec_u128){:#x}u << 64 | {:#x}u)", local_type(ty), raw >> 64, raw as u64)
                }
                _ => format!("({}){raw:#x}u", local_type(ty)),
            }
        }
    }
}

/// The low bits of any integer expression, as a value of `ty`.
pub fn wrap(ty: Type, expression: &str) -> String {
    let (local, unsigned, spare) = (local_type(ty), unsigned_type(ty), local_bits(ty) - ty.bits());
    match (ty.bits(), ty.is_signed()) {
        _ if spare == 0 => format!("({local})({expression})"),
        (8 | 16, _) => format!("({})({expression})", element_type(ty, "")),
        (_, true) => format!("({local})(({unsigned})({expression}) << {spare}) >> {spare}"),
        (_, false) => format!("({local})({expression}) & {}", literal(ty, &ty.highest())),
    }
}

/// An element of an array as a local. Padding is ignored unless it is `trusted`.
pub fn load(ty: Type, element: &str, trusted: bool) -> String {
    match ty.storage_bits() {
        128 => format!("({})", wrap(ty, &format!("tybec_join({element})"))),
        bits if trusted || bits == ty.bits() => element.into(),
        _ => format!("({})", wrap(ty, element)),
    }
}

/// A local as an element of an array.
pub fn store(ty: Type, local: &str) -> String {
    match ty.storage_bits() {
        128 => format!("tybec_split((tybec_u128)({local}))"),
        8 | 16 => format!("({})({local})", element_type(ty, "")),
        _ => local.into(),
    }
}

/// `entry` if `index`, of type `ty`, is below `size`, and zero if not.
pub fn guarded(ty: Type, index: &str, size: u64, entry: &str) -> String {
    format!("({}){index} < {size}u ? {entry} : 0", unsigned_type(Type::unsigned(ty.bits().max(64))))
}

/// An operation whose exact result is a value of `ty`, if that makes it any simpler.
/// A shift's count is then a constant.
pub fn exact(arith: Arith, ty: Type, operands: &[String], count: Option<&Int>) -> Option<String> {
    let (a, b) = (&operands[0], &operands[operands.len() - 1]);
    let count = count.and_then(|count| u32::try_from(count).ok()).filter(|&count| count + 1 < ty.bits());
    Some(match arith {
        Arith::Add => format!("{a} + {b}"),
        Arith::Sub => format!("{a} - {b}"),
        Arith::Mul => format!("{a} * {b}"),
        Arith::Shl => format!("{a} * {}", literal(ty, &(Int::ONE << count? as usize))),
        Arith::Shr => format!("{a} >> {}", count?),
        Arith::Neg => format!("-{a}"),
        Arith::Abs if ty.is_signed() => format!("{a} < 0 ? -{a} : {a}"),
        Arith::Convert(_) | Arith::Bitcast => format!("({}){a}", local_type(ty)),
        _ => return None,
    })
}

/// An operation on locals. `source` is the type of the first.
pub fn arith(
    arith: Arith,
    ty: Type,
    source: Type,
    operands: &[String],
    helpers: &mut BTreeSet<Helper>,
) -> String {
    let (a, b, c) = (&operands[0], &operands[operands.len().min(2) - 1], &operands[operands.len() - 1]);
    let (u, bits, signed) = (unsigned_type(ty), ty.bits(), ty.is_signed());
    let (modular, negated) =
        (|operator| wrap(ty, &format!("({u}){a} {operator} ({u}){b}")), wrap(ty, &format!("0 - ({u}){a}")));
    let mut call = |helper: Helper| {
        let call = wrap(ty, &format!("{}({})", helper.name(), operands.join(", ")));
        helpers.insert(helper);
        call
    };
    match arith {
        Arith::Add => modular("+"),
        Arith::Sub => modular("-"),
        Arith::Mul => modular("*"),
        Arith::Div if signed => format!("{b} == 0 ? -1 : {b} == -1 ? {negated} : {a} / {b}"),
        Arith::Div => format!("{b} == 0 ? {} : {a} / {b}", literal(ty, &ty.highest())),
        Arith::Rem if signed => format!("{b} == 0 ? {a} : {b} == -1 ? 0 : {a} % {b}"),
        Arith::Rem => format!("{b} == 0 ? {a} : {a} % {b}"),
        Arith::And => format!("{a} & {b}"),
        Arith::Or => format!("{a} | {b}"),
        Arith::Xor => format!("{a} ^ {b}"),
        Arith::Shl => format!("({u}){b} < {bits} ? {} : 0", modular("<<")),
        Arith::Shr if signed => format!("{a} >> (({u}){b} < {bits} ? {b} : {})", bits - 1),
        Arith::Shr => format!("{b} < {bits} ? {a} >> {b} : 0"),
        // Compilers warn of a value that is compared with itself.
        Arith::Min | Arith::Max if a == b => a.clone(),
        Arith::Cmp(cond) if a == b => {
            format!("((void){a}, {})", u8::from(matches!(cond, Cond::Eq | Cond::Le)))
        }
        Arith::Min => format!("{a} < {b} ? {a} : {b}"),
        Arith::Max => format!("{a} < {b} ? {b} : {a}"),
        Arith::Pow => call(Helper::Pow(Type::int(local_bits(ty), signed))),
        Arith::Sqrt => call(Helper::Sqrt(Type::int(local_bits(ty), signed))),
        Arith::Neg => negated,
        Arith::Abs if signed => format!("{a} < 0 ? {negated} : {a}"),
        Arith::Abs => a.clone(),
        Arith::Not => wrap(ty, &format!("~{a}")),
        Arith::Fma => wrap(ty, &format!("({u}){a} * ({u}){b} + ({u}){c}")),
        Arith::Cmp(Cond::Eq) => format!("{a} == {b}"),
        Arith::Cmp(Cond::Ne) => format!("{a} != {b}"),
        Arith::Cmp(Cond::Lt) => format!("{a} < {b}"),
        Arith::Cmp(Cond::Le) => format!("{a} <= {b}"),
        Arith::Select => format!("{a} ? {b} : {c}"),
        Arith::Convert(conversion) if conversion.saturate => {
            let bounds = [
                ("<", ty.lowest(), source.lowest() < ty.lowest()),
                (">", ty.highest(), source.highest() > ty.highest()),
            ];
            let clamp = |(operator, bound, _): &(&str, Int, bool)| {
                format!("{a} {operator} {} ? {} : ", literal(source, bound), literal(ty, bound))
            };
            format!(
                "{}({}){a}",
                bounds.iter().filter(|bound| bound.2).map(clamp).collect::<String>(),
                local_type(ty)
            )
        }
        Arith::Convert(_) | Arith::Bitcast => wrap(ty, a),
        Arith::Slice(_) | Arith::Concat | Arith::Pick | Arith::Unit(_) => {
            unreachable!("only expansion for hardware makes it")
        }
        Arith::Rsqrt
        | Arith::Sin
        | Arith::Cos
        | Arith::Exp
        | Arith::Log
        | Arith::Flushed(_)
        | Arith::Fused(_) => {
            unreachable!("it is not an integer operation")
        }
    }
}
