//! Programs for vector registers, which see a filter as a matrix over bytes.

use std::collections::BTreeMap;

use num_integer::Integer;

use super::Block;
use crate::filter::Filter;
use crate::matrix::Form;
use crate::target::{Primitive, Target};
use crate::words::{Builder, Order, Value, ones};

/// By bit of an output byte: the bits of one input byte that it sums.
type Square = [u8; 8];

const IDENTITY: Square = [1, 2, 4, 8, 16, 32, 64, 128];
/// A shuffle works within so many bytes.
const LANE: usize = 16;
/// A block is unrolled to fill its last register only if it then has at most so many.
const MAX_REGISTERS: usize = 8;

/// An output byte.
#[derive(Clone, Default)]
struct Byte {
    /// Each with its input byte, in order.
    terms: Vec<(usize, Square)>,
    inverted: u8,
}

type Scheme = fn(&mut Builder, &[Byte]) -> Option<Value>;

const SCHEMES: [(&str, Primitive, Scheme); 4] = [
    ("8-by-8 transposes", Primitive::Affine, transposes),
    ("8-by-8 matrices", Primitive::Affine, matrices),
    ("bit windows", Primitive::Multishift, windows),
    ("nibble tables", Primitive::Shuffle, nibbles),
];

/// Each with the bytes of the target's register, which may hold several copies of it.
pub fn all(filter: &Filter, target: &Target, order: Order) -> Vec<(Block, usize)> {
    let unit = filter.periods_to_fill(8);
    let (period, stride, mut found) = (bytes(filter, unit, order), unit * filter.pop / 8, Vec::new());
    for ((method, primitive, scheme), width) in
        SCHEMES.into_iter().flat_map(|scheme| [16, 32, 64].map(|width| (scheme, width)))
    {
        let size = if primitive == Primitive::Shuffle { LANE } else { width };
        let filling =
            Some(size / size.gcd(&period.len())).filter(|times| times * period.len() <= MAX_REGISTERS * size);
        let counts = (1..=(size / period.len()).max(1)).chain(filling);
        for times in counts.filter(|_| target.find(primitive, width).is_some()) {
            let later = |copy: usize, byte: &Byte| Byte {
                terms: byte.terms.iter().map(|&(source, square)| (source + copy * stride, square)).collect(),
                inverted: byte.inverted,
            };
            let block: Vec<Byte> =
                (0..times).flat_map(|copy| period.iter().map(move |byte| later(copy, byte))).collect();
            let mut builder = Builder::new(target, size, width);
            let store = |(nth, bytes): (usize, &[Byte])| {
                let mut value = scheme(&mut builder, bytes)?;
                if bytes.iter().any(|byte| byte.inverted != 0) {
                    let inverted = builder.vector(bytes.iter().map(|byte| byte.inverted));
                    value = builder.xor(value, inverted);
                }
                Some((nth * size, value))
            };
            if let Some(stores) = block.chunks(size).enumerate().map(store).collect() {
                let program = builder.finish(stores, false);
                found.push((Block { periods: times * unit, program, method, found: None }, width));
            }
        }
    }
    found
}

fn bytes(filter: &Filter, periods: usize, order: Order) -> Vec<Byte> {
    let byte = |rows: &[Form]| {
        let (mut terms, mut inverted) = (BTreeMap::<usize, Square>::new(), 0);
        for (bit, row) in rows.iter().enumerate().map(|(nth, row)| (order.place(nth, 8), row)) {
            row.columns().for_each(|column| {
                terms.entry(column / 8).or_default()[bit] |= 1 << order.place(column % 8, 8)
            });
            inverted |= u8::from(row.inverted) << bit;
        }
        Byte { terms: terms.into_iter().collect(), inverted }
    };
    filter.unrolled(periods).rows.chunks(8).map(byte).collect()
}

/// The start of the load that holds `source`, of those that begin with the `first` that is needed.
fn window(source: usize, (first, last): (usize, usize), size: usize) -> usize {
    if last < size { 0 } else { source - (source - first) % size }
}

fn bounds(sources: impl Iterator<Item = usize>) -> (usize, usize) {
    sources.fold((usize::MAX, 0), |(first, last), source| (first.min(source), last.max(source)))
}

/// A register with these bytes of `value`, each as `(to, from)`. The rest are zero only if it `clears` them.
fn permuted(
    builder: &mut Builder,
    mut value: Value,
    moves: &[(usize, usize)],
    clears: bool,
) -> Option<Value> {
    let (mut picks, mut mask) = (vec![0; builder.bytes], vec![0; builder.bytes]);
    moves.iter().for_each(|&(to, from)| (picks[to], mask[to]) = (from as u8, !0));
    if moves.iter().any(|(to, from)| to != from) {
        let picks = builder.vector(picks);
        value = builder.special(Primitive::Permute, value, picks)?;
    }
    let mask = builder.vector(mask);
    Some(if clears { builder.and(value, mask) } else { value })
}

/// The same, from the input.
fn gathered(builder: &mut Builder, moves: impl Iterator<Item = (usize, usize)> + Clone) -> Option<Value> {
    let (bounds, mut loads) = (bounds(moves.clone().map(|(_, from)| from)), BTreeMap::<usize, Vec<_>>::new());
    for (to, from) in moves {
        let start = window(from, bounds, builder.bytes);
        loads.entry(start).or_default().push((to, from - start));
    }
    builder.sum(&loads, |builder, (&start, moves)| {
        let loaded = builder.load(start);
        permuted(builder, loaded, moves, loads.len() > 1)
    })
}

/// Puts output bytes with equal `keys` in the same 64 bits, has `compute` make a register of such groups at a
/// time, and puts the bytes back in order.
fn grouped<K: PartialEq>(
    builder: &mut Builder,
    keys: Vec<K>,
    compute: impl Fn(&mut Builder, &[(&K, Vec<usize>)]) -> Option<Value>,
) -> Option<Value> {
    let mut groups: Vec<(&K, Vec<usize>)> = Vec::new();
    for (nth, key) in keys.iter().enumerate() {
        match groups.iter_mut().rfind(|group| group.0 == key).filter(|group| group.1.len() < 8) {
            Some(group) => group.1.push(nth),
            None => groups.push((key, vec![nth])),
        }
    }
    let per_register = builder.bytes / 8;
    builder.sum(groups.chunks(per_register), |builder, some| {
        let moves: Vec<_> = members(some).map(|(place, nth)| (nth, place)).collect();
        let value = compute(builder, some)?;
        permuted(builder, value, &moves, groups.len() > per_register)
    })
}

/// Each output byte's place in a register of groups, and its place in the output.
fn members<K>(groups: &[(K, Vec<usize>)]) -> impl Iterator<Item = (usize, usize)> + Clone {
    let each = groups.iter().enumerate();
    each.flat_map(|(word, group)| group.1.iter().enumerate().map(move |(byte, &nth)| (8 * word + byte, nth)))
}

/// The instruction multiplies each eight bytes by one square, so bytes with the same squares go together.
fn matrices(builder: &mut Builder, bytes: &[Byte]) -> Option<Value> {
    let keys = bytes.iter().map(|byte| byte.terms.iter().map(|term| term.1).collect::<Vec<_>>()).collect();
    grouped(builder, keys, |builder, groups| {
        builder.sum(0..groups.iter().map(|group| group.0.len()).max()?, |builder, term| {
            let sources =
                members(groups).filter_map(|(place, nth)| Some((place, bytes[nth].terms.get(term)?.0)));
            let data = gathered(builder, sources)?;
            let squares = groups.iter().map(|group| group.0.get(term).copied().unwrap_or_default());
            if squares.clone().all(|square| square == IDENTITY) {
                return Some(data);
            }
            let squares = builder.vector(squares.flat_map(|square| square.into_iter().rev()));
            builder.special(Primitive::Affine, data, squares)
        })
    })
}

/// With the input as the square, the same instruction takes like bits of eight bytes into one.
fn transposes(builder: &mut Builder, bytes: &[Byte]) -> Option<Value> {
    let describe = |byte: &Byte| {
        let source = |bit: usize| {
            let mut terms = byte.terms.iter().filter(|term| term.1[bit] != 0);
            terms.next().filter(|_| terms.next().is_none()).map(|term| (term.0, term.1[bit]))
        };
        let (sources, masks): (Vec<usize>, Vec<u8>) = (0..8).map(source).collect::<Option<_>>()?;
        masks.iter().all(|&mask| mask == masks[0]).then(|| (sources, masks[0]))
    };
    let (keys, masks): (Vec<_>, Vec<_>) = bytes.iter().map(describe).collect::<Option<_>>()?;
    grouped(builder, keys, |builder, groups| {
        let sources = groups.iter().flat_map(|group| group.0.iter().rev().copied());
        let (data, mut picks) = (gathered(builder, sources.enumerate())?, vec![0; builder.bytes]);
        members(groups).for_each(|(place, nth)| picks[place] = masks[nth]);
        let picks = builder.vector(picks);
        builder.special(Primitive::Affine, picks, data)
    })
}

/// Each 64 bits gather the bytes that they need, eight at a time. Each byte then takes any eight adjacent bits
/// of those, and masks them, as often as it has diagonals.
fn windows(builder: &mut Builder, bytes: &[Byte]) -> Option<Value> {
    let needed = |word: &[Byte]| {
        let mut sources: Vec<usize> = word.iter().flat_map(|byte| &byte.terms).map(|term| term.0).collect();
        sources.sort_unstable();
        sources.dedup();
        sources
    };
    let needs: Vec<Vec<usize>> = bytes.chunks(8).map(needed).collect();
    builder.sum(0..needs.iter().map(Vec::len).max()?.div_ceil(8), |builder, round| {
        let held: Vec<&[usize]> =
            needs.iter().map(|sources| sources.chunks(8).nth(round).unwrap_or_default()).collect();
        let places = held.iter().enumerate().flat_map(|(word, held)| (8 * word..).zip(held.iter().copied()));
        let data = gathered(builder, places)?;
        let diagonals = |(nth, byte): (usize, &Byte)| {
            let mut masks = BTreeMap::<u8, u8>::new();
            let terms = byte
                .terms
                .iter()
                .filter_map(|term| Some((held[nth / 8].binary_search(&term.0).ok()?, term.1)));
            for (place, (bit, row)) in
                terms.flat_map(|(place, square)| square.into_iter().enumerate().map(move |row| (place, row)))
            {
                ones(row.into()).for_each(|from| {
                    *masks.entry(((64 + 8 * place + from - bit) % 64) as u8).or_default() |= 1 << bit
                });
            }
            masks.into_iter().collect::<Vec<_>>()
        };
        let diagonals: Vec<Vec<(u8, u8)>> = bytes.iter().enumerate().map(diagonals).collect();
        builder.sum(0..diagonals.iter().map(Vec::len).max()?, |builder, nth| {
            let (starts, masks): (Vec<u8>, Vec<u8>) =
                diagonals.iter().map(|all| all.get(nth).copied().unwrap_or_default()).unzip();
            let (starts, masks) = (builder.vector(starts), builder.vector(masks));
            let taken = builder.special(Primitive::Multishift, data, starts)?;
            Some(builder.and(taken, masks))
        })
    })
}

/// A shuffle is a table of sixteen bytes, so two of them multiply every byte by a square. Another places the results.
fn nibbles(builder: &mut Builder, bytes: &[Byte]) -> Option<Value> {
    const NONE: u8 = 255;
    let bounds = bounds(bytes.iter().flat_map(|byte| &byte.terms).map(|term| term.0));
    let mut placings = BTreeMap::<(usize, Square), Vec<[u8; LANE]>>::new();
    for (to, (source, square)) in
        bytes.iter().enumerate().flat_map(|(to, byte)| byte.terms.iter().map(move |&term| (to, term)))
    {
        let start = window(source, bounds, LANE);
        let rounds = placings.entry((start, square)).or_default();
        let free = rounds.iter().position(|picks| picks[to] == NONE).unwrap_or(rounds.len());
        rounds.resize(rounds.len().max(free + 1), [NONE; LANE]);
        rounds[free][to] = (source - start) as u8;
    }
    builder.sum(placings, |builder, ((start, square), rounds)| {
        let data = builder.load(start);
        let halves = [0, 4].into_iter().filter(|half| square.iter().any(|row| row >> half & 15 != 0));
        let product = match square {
            IDENTITY => data,
            _ => builder.sum(halves, |builder, half| {
                let image = |nibble: u8| {
                    (0..8).map(|bit| ((square[bit] & nibble << half).count_ones() as u8 & 1) << bit).sum()
                };
                let (table, lowered) = (builder.vector((0..16).map(image)), builder.shift(data, -half));
                let index = builder.keep(lowered, u64::from_le_bytes([15; 8]), !0);
                builder.special(Primitive::Shuffle, table, index)
            })?,
        };
        builder.sum(rounds, |builder, picks| {
            let picks = builder.vector(picks);
            builder.special(Primitive::Shuffle, product, picks)
        })
    })
}
