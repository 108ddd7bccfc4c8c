//! Diagonals of one word that share their masks, and perhaps one multiplication.

use super::stages::Diagonal;
use super::{Builder, Value, ones, shifted};

#[derive(Clone, Copy, PartialEq)]
pub enum Bundling {
    /// `(x << a ^ x << b) & after`.
    Raw,
    /// The same of `x & before`.
    Masked,
    /// `(x & before) * (1 << a | 1 << b) >> lift & after`.
    Multiplied,
}

/// A product pays only in place of so many shifts.
const LEAST_MULTIPLIED: usize = 3;

pub fn lower(
    builder: &mut Builder,
    source: Value,
    diagonals: &[Diagonal],
    care: u64,
    how: Bundling,
) -> Option<Value> {
    let (support, mut bundles) = (builder.support(source), Vec::<Vec<Diagonal>>::new());
    let holds = |bundle: &[Diagonal], before| {
        is_exact(bundle, before) && (how != Bundling::Multiplied || is_free_of_carries(bundle, before))
    };
    for &diagonal in diagonals {
        let joins = |bundle: &mut Vec<Diagonal>| {
            bundle.push(diagonal);
            let is_sound = holds(bundle, if how == Bundling::Raw { support } else { masks(bundle).0 });
            bundle.truncate(bundle.len() - usize::from(!is_sound));
            is_sound
        };
        if !bundles.iter_mut().any(joins) {
            bundles.push(vec![diagonal]);
        }
    }
    builder.sum(bundles, |builder, bundle| {
        let ((before, after), multiplies) =
            (masks(&bundle), how == Bundling::Multiplied && bundle.len() >= LEAST_MULTIPLIED);
        let is_clean = if multiplies { holds(&bundle, support) } else { is_exact(&bundle, support) };
        let source = if is_clean { source } else { builder.keep(source, before, !0) };
        let copies = if multiplies {
            let lift = lift(&bundle);
            let product =
                builder.multiply(source, bundle.iter().map(|diagonal| 1 << (diagonal.by + lift)).sum());
            builder.shift(product, -lift)
        } else {
            builder.sum(&bundle, |builder, diagonal| Some(builder.shift(source, diagonal.by)))?
        };
        Some(builder.keep(copies, after, care))
    })
}

/// The bits that it reads, and those that it gives.
fn masks(bundle: &[Diagonal]) -> (u64, u64) {
    let widen = |(before, after), &Diagonal { by, mask, .. }| (before | shifted(mask, -by), after | mask);
    bundle.iter().fold((0, 0), widen)
}

/// Whether no shifted copy of the bits `before` lands on a result where it is not wanted.
fn is_exact(bundle: &[Diagonal], before: u64) -> bool {
    let after = masks(bundle).1;
    bundle.iter().all(|diagonal| shifted(before, diagonal.by) & after & !diagonal.mask == 0)
}

/// A product shifts only to the left, so all of it is this much too high.
fn lift(bundle: &[Diagonal]) -> i32 {
    bundle.iter().map(|diagonal| -diagonal.by).fold(0, i32::max)
}

/// Whether the results fit the product, and no carry reaches one even if every bit is set.
fn is_free_of_carries(bundle: &[Diagonal], before: u64) -> bool {
    let (lift, after) = (lift(bundle), masks(bundle).1);
    let is_spared = |result: usize| {
        let below = |diagonal: &Diagonal| u128::from(before << (diagonal.by + lift) & ((1 << result) - 1));
        bundle.iter().map(below).sum::<u128>() >> result == 0
    };
    after.leading_zeros() as i32 >= lift && ones(after << lift).all(is_spared)
}
