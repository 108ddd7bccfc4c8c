//! Seeded data for test benches.

use fastrand::Rng;
use tybec_driver::ir::{Column, Finite, Format, Int, Interface, Type};

/// Two sets of a column for each input: one that is full of edge cases, and one of ordinary values.
pub fn data_sets(interface: &Interface, horizon: u64, seed: u32) -> Vec<Vec<Column>> {
    let mut rng = Rng::with_seed(seed.into());
    let mut set = |edges_in_four: u8| {
        let columns = interface.inputs.iter().enumerate().map(|(index, input)| {
            let count =
                if interface.input_is_endless(index) { horizon } else { input.size.map_or(1, u64::from) };
            // A scalar beside endless streams changes now and then, between beats.
            let (hold, mut last) = (if input.size.is_some() { 1 } else { 7 }, Int::ZERO);
            let elements = (0..count).map(|position| {
                let is_mid_beat = input.size.is_none() && position % u64::from(interface.endless_lanes()) > 0;
                if position == 0 || (!is_mid_beat && rng.u8(..hold) == 0) {
                    last = element(&mut rng, input.ty, edges_in_four);
                }
                last.clone()
            });
            Column::collect(input.ty, elements)
        });
        columns.collect()
    };
    // With no input to mark its runs, a core takes scalars whenever it starts one.
    if interface.reads.is_empty() { vec![set(0)] } else { vec![set(3), set(0)] }
}

fn element(rng: &mut Rng, ty: Type, edges_in_four: u8) -> Int {
    if let Some(format) = ty.format() {
        return format.element(if edges_in_four == 0 {
            ordinary_float(rng, format)
        } else {
            edgy_float(rng, format)
        });
    }
    let bits = ty.bits();
    if edges_in_four == 0 && !ty.is_int() {
        // Below one, or a quarter of the range if that is less, so that few results wrap.
        let kept = ty.places().min(ty.signed_bits().saturating_sub(3)).clamp(1, 127);
        let magnitude = Int::from(rng.u128(..) >> (128 - kept));
        return ty.wrap(&if ty.is_signed() && rng.bool() { !magnitude } else { magnitude });
    }
    let raw = if rng.u8(..4) < edges_in_four {
        let centre =
            [0, 0, 1 << (bits - 1), 1 << (bits - 1), bits.into(), 1u128 << rng.u32(..bits)][rng.usize(..6)];
        centre.wrapping_add_signed(rng.i128(-1..=1))
    } else {
        // Half are of every size, so that quotients, shifts and indices are not all trivial.
        let kept = if rng.bool() { bits } else { rng.u32(1..=bits) };
        let magnitude = rng.u128(..) >> (128 - kept);
        if ty.is_signed() && rng.bool() { !magnitude } else { magnitude }
    };
    ty.wrap(&Int::from(raw as i128))
}

/// Between a quarter and four, of either sign.
fn ordinary_float(rng: &mut Rng, format: Format) -> u128 {
    let exponent = rng.i32(-2..2).min(format.bias() - 1) - 127;
    format.round(Finite { negative: rng.bool(), significand: rng.u128(..) | 1 << 127, exponent })
}

/// Near zero, one, the subnormals or the infinities, often with the long runs of bits that make ties and carries.
pub fn edgy_float(rng: &mut Rng, format: Format) -> u128 {
    let (top, reach) = (format.special_field() as i32, format.precision() as i32 + 3);
    let field = match rng.u8(..16) {
        0 => 0,
        1 => top - rng.i32(0..=1),
        2 => rng.i32(0..reach),
        3 => format.bias() + [-1, 1][rng.usize(..2)] * (format.bias() / 2 + rng.i32(-2..reach / 2)),
        4 => rng.i32(0..top),
        5..=8 => format.bias() + rng.i32(-reach..=reach),
        _ => format.bias() + rng.i32(-1..=1),
    };
    let run = |rng: &mut Rng| (1u128 << rng.u32(..=format.fraction)) - 1;
    let fraction = match rng.u8(..8) {
        0 => 0,
        1 => run(rng),
        2 => !run(rng),
        3 => run(rng) ^ run(rng) ^ run(rng),
        4 => rng.u128(..) & !run(rng),
        5 => rng.u128(..) & run(rng),
        _ => rng.u128(..),
    };
    format.sign(rng.bool())
        | (field.clamp(0, top) as u128) << format.fraction
        | fraction & ((1 << format.fraction) - 1)
}
