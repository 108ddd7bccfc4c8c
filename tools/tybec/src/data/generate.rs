//! Seeded data for test benches.

use fastrand::Rng;
use tybec_driver::ir::{Column, Int, Interface, Type};

/// Two sets of a column for each input: one that is full of edge cases, and one of ordinary values.
pub fn data_sets(interface: &Interface, horizon: u64, seed: u32) -> Vec<Vec<Column>> {
    let mut rng = Rng::with_seed(seed.into());
    let mut set = |edges_in_four: u8| {
        let columns = interface.inputs.iter().enumerate().map(|(index, input)| {
            let count =
                if interface.input_is_endless(index) { horizon } else { input.size.map_or(1, u64::from) };
            // A scalar beside endless streams changes now and then.
            let (hold, mut last) = (if input.size.is_some() { 1 } else { 7 }, Int::ZERO);
            let elements = (0..count).map(|position| {
                if position == 0 || rng.u8(..hold) == 0 {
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
    let bits = ty.bits();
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
