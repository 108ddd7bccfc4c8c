//! Hands operations to shared units.

use rustc_hash::{FxHashMap, FxHashSet};
use tybec_ir::units::{Beat, Function, Hybrid, Pool};
use tybec_ir::{Arith, Builder, Chain, Design, Format, Graph, Op, Rounding, Type, Value, ValueMap};

use crate::simplify::simplified;
use crate::uses;

/// Which operations share units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// The costly ones of each `seq` call have so many of each function.
    Calls(u32),
    /// All the costly ones do.
    Costly(u32),
    /// Every operation does, for an array. It may still negate a float.
    All(u32),
}

/// A `seq` call, if each has units of its own, and a function. All hybrids of a format count as one.
type Key = (Option<usize>, Function);

/// `None` if no unit would serve two operations.
pub fn share(design: &Design, share: Share) -> Option<(Design, Vec<Pool>)> {
    if matches!(share, Share::Calls(_)) && design.sequential.is_empty() {
        return None;
    }
    let (graph, uses, Share::Calls(most) | Share::Costly(most) | Share::All(most)) =
        (&design.graph, uses(design), share);
    let is_array = matches!(share, Share::All(_));
    let candidates = graph.values().filter(|&value| uses[value] > 0).filter_map(|value| {
        let (Op::Arith(arith), origin) = (graph.op(value), graph.origin(value)) else { return None };
        let call = if let Share::Calls(_) = share { Some(design.sequential_call(origin)?) } else { None };
        let is_shared = match is_array {
            true => !(arith == Arith::Neg && graph.ty(value).is_float()),
            false => is_costly(graph, value, arith) && design.combinational_call(origin).is_none(),
        };
        is_shared.then_some((value, arith, call))
    });
    // A multiply-add does sums and products too, but is larger than both together.
    let fmas = candidates.clone().filter(|candidate| candidate.1.unflushed() == Arith::Fma);
    let has_fma: FxHashSet<_> = fmas.map(|(value, arith, call)| (call, graph.ty(value), arith)).collect();
    let (mut numbers, mut pools, mut pool_of) =
        (FxHashMap::<Key, usize>::default(), Vec::new(), ValueMap::new());
    for (value, arith, call) in candidates {
        let function =
            function(graph, value, arith, |fma| is_array || has_fma.contains(&(call, graph.ty(value), fma)));
        let number = *numbers.entry((call, function)).or_insert_with_key(|key| {
            pools.push((Pool { function: key.1.clone(), most, origin: graph.origin(value) }, 0));
            pools.len() - 1
        });
        let (Pool { function, .. }, beats) = &mut pools[number];
        *beats += match (function, arith) {
            (Function::Hybrid(hybrid), Arith::Fused(chain)) => {
                hybrid.admit(chain);
                chain.sizes().sum()
            }
            _ => 1,
        };
        pool_of[value] = Some(number);
    }
    let mut kept = Vec::new();
    let keep = |(pool, beats): (Pool, usize)| {
        let position = u16::try_from(kept.len()).ok().filter(|_| is_array || beats > most as usize)?;
        kept.push(pool);
        Some(position)
    };
    let positions: Vec<Option<u16>> = pools.into_iter().map(keep).collect();
    let lower = |builder: &mut Builder, value: Value, operands: &[Value]| {
        let (Op::Arith(arith), position) = (graph.op(value), positions[pool_of[value]?]?) else {
            return None;
        };
        let (unit, ty) = (Arith::Unit(position), graph.ty(value));
        Some(match (&kept[usize::from(position)].function, arith) {
            (&Function::Hybrid(hybrid), Arith::Fused(chain)) => sums(builder, unit, hybrid, chain, operands),
            (Function::Plain { operands: ports, .. }, _) if let Some(format) = ty.format() => {
                let operands = as_ports(builder, format, arith, operands, ports.len());
                builder.arith(unit, ty, &operands)
            }
            _ => builder.arith(unit, ty, operands),
        })
    };
    (!kept.is_empty()).then(|| design.replace_some(lower)).map(|design| (design, kept))
}

/// Whether it takes more than the multiplexers that sharing would.
fn is_costly(graph: &Graph, value: Value, arith: Arith) -> bool {
    match arith.unflushed() {
        Arith::Mul | Arith::Div | Arith::Rem | Arith::Sqrt | Arith::Pow | Arith::Fma | Arith::Fused(_) => {
            true
        }
        Arith::Add | Arith::Sub => graph.ty(value).is_float(),
        _ => arith.is_elementary(graph.ty(value)),
    }
}

fn function(graph: &Graph, value: Value, arith: Arith, has: impl Fn(Arith) -> bool) -> Function {
    let ty = graph.ty(value);
    let like = |rounding: Rounding| {
        if arith == arith.unflushed() { rounding.arith() } else { Arith::Flushed(rounding) }
    };
    let plain = |arith, count| Function::Plain { arith, ty, operands: vec![ty; count] };
    match (arith.unflushed(), ty.format()) {
        (Arith::Fused(_), Some(format)) => Function::Hybrid(Hybrid::new(format)),
        (Arith::Add | Arith::Sub | Arith::Mul, Some(_)) if has(like(Rounding::Fma)) => {
            plain(like(Rounding::Fma), 3)
        }
        (Arith::Sub, Some(_)) => plain(like(Rounding::Add), 2),
        _ => Function::Plain {
            arith,
            ty,
            operands: graph.operands(value).iter().map(|&operand| graph.ty(operand)).collect(),
        },
    }
}

/// The operands with which an adder, or a multiply-add, gives exactly the operation's result.
fn as_ports(
    builder: &mut Builder,
    format: Format,
    arith: Arith,
    operands: &[Value],
    ports: usize,
) -> Vec<Value> {
    let (ty, mut operands) = (format.ty(), operands.to_vec());
    if arith.unflushed() == Arith::Sub {
        operands[1] = simplified(builder, Arith::Neg, ty, &operands[1..]);
    }
    match arith.unflushed() {
        Arith::Add | Arith::Sub if ports == 3 => operands.insert(1, builder.constant(ty, format.one())),
        Arith::Mul if ports == 3 => operands.push(builder.constant(ty, format.sign(true))),
        _ => {}
    }
    operands
}

/// A task for each sum of the chain.
fn sums(builder: &mut Builder, unit: Arith, hybrid: Hybrid, chain: Chain, factors: &[Value]) -> Value {
    let (ty, function) = (hybrid.format.ty(), Function::Hybrid(hybrid));
    let (ports, mut last) = (function.ports(), None);
    for ((factor, pairs), terms) in chain.sums(factors).zip(chain.sizes()) {
        let dropped = (1 << (hybrid.places() - Chain::places(hybrid.format, terms))) - 1;
        let carried = last
            .zip(hybrid.carried_type())
            .map(|(sum, into)| builder.arith(Arith::Slice(ty.bits() as u16), into, &[sum]));
        let first = factor.map(|&factor| ([builder.constant(ty, 0), factor], carried));
        let mut operands = Vec::new();
        for ((pair, carried), nth) in first.into_iter().chain(pairs.iter().map(|&pair| (pair, None))).zip(0..)
        {
            let beat = Beat {
                is_first: nth == 0,
                is_carried: carried.is_some(),
                terms_left: terms as u32 - 1 - nth,
                dropped,
            };
            operands.extend([pair[0], pair[1], builder.constant(ports[2], hybrid.encode(beat))]);
            operands.extend(ports.get(3).map(|&port| carried.unwrap_or_else(|| builder.constant(port, 0))));
        }
        last = Some(builder.arith(unit, function.result(), &operands));
    }
    let bits = builder.arith(Arith::Slice(0), Type::unsigned(ty.bits()), &[last.expect("a chain has a sum")]);
    builder.arith(Arith::Bitcast, ty, &[bits])
}
