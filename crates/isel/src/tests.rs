//! Tilings beside exhaustive search, and beside the evaluator.

use std::sync::Arc;

use fastrand::Rng;
use tybec_ir::{
    Arith, Array, Builder, Column, Cond, Design, Int, Interface, Length, Op, Origin, Stream, Type, Value,
};

use crate::cover::Tiles;
use crate::tiled::{choose, costs, roots};
use crate::{InstructionSet, Matcher, Objective, Tiling, subject, tile};

const COUNT: u32 = 64;

/// Inputs `0..3`, then `size` operations. Unless it `shares`, each is read once.
fn random_design(rng: &mut Rng, types: &[Type], operations: &[Arith], size: usize, shares: bool) -> Design {
    let (mut builder, length, origin) = (Builder::with_capacity(0), Length::finite(COUNT), Origin::NONE);
    let port = |array: usize, ty| {
        let name = format!("p{array}");
        let stream = Stream { name: name.clone(), ty, array, start: 0, stride: 1, length, lanes: 1, origin };
        (Array { name, ty, size: Some(COUNT), origin }, stream)
    };
    let ty = types[0];
    let inputs: Vec<Value> = (0..3).map(|nth| builder.node(Op::Read(nth), ty, length, &[])).collect();
    let (mut made, mut unread) = (Vec::<Value>::new(), Vec::<Value>::new());
    while made.len() < size {
        let (arith, ty) = (*rng.choice(operations).unwrap(), *rng.choice(types).unwrap());
        let mut operand = |builder: &mut Builder, may_be_constant: bool| {
            let value = match rng.u32(..10) {
                0..=4 if !unread.is_empty() => unread.swap_remove(rng.usize(..unread.len())),
                5..=7 if shares && !made.is_empty() => *rng.choice(&made).unwrap(),
                8 if may_be_constant => {
                    builder.constant(ty, *rng.choice(&[-3, -1, 0, 3, 3, 9, 20, 39]).unwrap())
                }
                _ => *rng.choice(&inputs).unwrap(),
            };
            if builder.ty(value) == ty { value } else { builder.arith(Arith::CONVERT, ty, &[value]) }
        };
        let mut operands = vec![operand(&mut builder, false), operand(&mut builder, true)];
        if arith == Arith::Select {
            operands.push(operand(&mut builder, true));
        } else if matches!(arith, Arith::Shl | Arith::Shr) && rng.u32(..4) > 0 {
            operands[1] = builder.constant(ty, rng.u32(1..6));
        }
        let value = builder.arith(arith, ty, &operands);
        if !made.contains(&value) {
            made.push(value);
            unread.push(value);
        }
    }
    let (inputs, reads) = (0..3).map(|nth| port(nth, ty)).unzip();
    let (outputs, writes) =
        unread.iter().enumerate().map(|(nth, &value)| port(nth, builder.ty(value))).unzip();
    Design::new(builder.finish(), Interface { inputs, outputs, reads, writes }.into(), unread)
}

fn set_of(instructions: &[(&str, &str, u32)]) -> Arc<InstructionSet> {
    let line = |(nth, (kind, nodes, cost)): (usize, &(&str, &str, u32))| {
        format!(
            r#"<instruction name="i{nth}" type="{kind}" output="32" nodes="{nodes}" area="{cost}" latency="{cost}"/>"#
        )
    };
    let lines: String = instructions.iter().enumerate().map(line).collect();
    InstructionSet::parse(&format!("<architecture name='test'>{lines}</architecture>")).unwrap().into()
}

fn rich_set() -> Arc<InstructionSet> {
    set_of(&[
        ("signed", "add dag 1 dag 2", 2),
        ("signed", "sub dag 1 dag 2", 2),
        ("signed", "mul dag 1 dag 2", 6),
        ("signed", "shl dag 1 dag 2", 2),
        ("signed", "add mul dag 1 dag 2 dag 3", 7),
        ("signed", "sub dag 1 mul dag 2 dag 3", 7),
        ("signed", "add add dag 1 dag 2 dag 3", 3),
        ("signed", "mul add dag 1 dag 2 dag 3", 7),
        ("signed", "add shl dag 1 imm 1 4 dag 2", 2),
        ("signed", "add mul sub dag 1 dag 2 dag 3 dag 4", 8),
        ("signed", "add mul dag 1 dag 2 mul dag 3 dag 4", 12),
    ])
}

/// Tries every tile at every node that is needed, from the last node down.
fn least_cost(tiles: &Tiles, costs: &[i64], needed: u128) -> i64 {
    let Some(last) = needed.checked_ilog2() else { return 0 };
    let with = |tile: u32| {
        let inputs = tiles.inputs(tile).iter().fold(0, |all, input| all | 1 << input.position());
        costs[tile as usize] + least_cost(tiles, costs, (needed ^ 1 << last) | inputs)
    };
    tiles.of(Value::at(last as usize)).map(with).min().unwrap()
}

/// The costs that tiling finds, and the least that there are.
fn against_exhaustive_search(objective: Objective, shares: bool) -> Vec<(i64, i64)> {
    let (mut rng, tiling) = (Rng::with_seed(5), Tiling { set: rich_set(), objective });
    let operations = [Arith::Add, Arith::Add, Arith::Add, Arith::Sub, Arith::Mul, Arith::Mul, Arith::Shl];
    let compare = |_| {
        let design = random_design(&mut rng, &[Type::signed(32)], &operations, 16, shares);
        let matcher = Matcher::new(&tiling.set, false);
        let (subject, is_live) = subject::of(&design, &matcher);
        let (tiles, roots) = (Tiles::find(&subject, &is_live, &matcher), roots(&design, &subject, &is_live));
        let costs = costs(&subject, &tiles, &tiling);
        let needed = roots.iter().fold(0, |all, root| all | 1 << root.position());
        (choose(&subject, &roots, &tiles, &costs, &tiling).cost, least_cost(&tiles, &costs, needed))
    };
    (0..400).map(compare).collect()
}

#[test]
fn trees_are_tiled_optimally() {
    for objective in [Objective::Count, Objective::Area] {
        against_exhaustive_search(objective, false)
            .into_iter()
            .for_each(|(found, least)| assert_eq!(found, least));
    }
}

#[test]
fn shared_nodes_cost_under_a_hundredth_more_than_the_optimum() {
    for objective in [Objective::Count, Objective::Area] {
        let results = against_exhaustive_search(objective, true);
        assert!(results.iter().all(|(found, least)| found >= least));
        let optimal = results.iter().filter(|(found, least)| found == least).count();
        let (found, least) = results.iter().fold((0, 0), |sums, each| (sums.0 + each.0, sums.1 + each.1));
        let excess = found as f64 / least as f64 - 1.0;
        assert!(excess < 0.01, "{objective:?}: {excess}, with {optimal} optimal");
    }
}

#[test]
fn no_objective_gives_a_lower_latency_than_latency() {
    let (mut rng, operations) = (Rng::with_seed(6), [Arith::Add, Arith::Sub, Arith::Mul, Arith::Shl]);
    let mut gains = 0;
    for _ in 0..200 {
        let design = random_design(&mut rng, &[Type::signed(32)], &operations, 20, true);
        let [fastest, fewest, smallest] =
            [Objective::Latency, Objective::Count, Objective::Area].map(|objective| {
                tile(&design, &Tiling { set: rich_set(), objective }, false).figures(None).latency
            });
        assert!(fastest <= fewest.min(smallest));
        gains += fewest - fastest;
    }
    assert!(gains > 0);
}

/// Narrow types, casts and both signs are where a match could be wrong.
#[test]
fn tiles_compute_what_they_cover() {
    let patterns = [
        "add mul dag 1 dag 2 dag 3",
        "add shr dag 1 imm 1 31 dag 2",
        "shr add dag 1 dag 2 dag 3",
        "shl dag 1 add dag 2 dag 3",
        "shr dag 1 dag 2",
        "div dag 1 dag 2",
        "min sub dag 1 dag 2 dag 3",
        "max dag 1 imm -2 9",
        "add dag 1 imm -3 20",
        "mul dag 1 dag 1",
        "mul dag 1 const 3",
        "lt dag 1 dag 2",
        "lt add dag 1 dag 2 dag 3",
        "select lt dag 1 dag 2 dag 3 dag 4",
        "select dag 1 add dag 2 dag 3 dag 4",
    ];
    use Arith::*;
    let operations = [Add, Add, Sub, Mul, Shl, Shr, Div, Min, Max, Cmp(Cond::Lt), Select];
    let (mut rng, mut uses) = (Rng::with_seed(7), [0; 15]);
    for round in 0..1500 {
        let kind = ["signed", "unsigned"][round % 2];
        let tiling =
            Tiling { set: set_of(&patterns.map(|nodes| (kind, nodes, 1))), objective: Objective::Count };
        let types = [(); 2].map(|()| Type::int(*rng.choice(&[8, 16, 32, 32, 32, 64]).unwrap(), rng.bool()));
        let design = random_design(&mut rng, &types, &operations, 12, true);
        let mut column = || {
            let element = |_| types[0].wrap(&(Int::from(rng.i64(..)) >> rng.usize(..64)));
            Column::collect(types[0], (0..COUNT).map(element))
        };
        let (inputs, tiled) = ([column(), column(), column()], tile(&design, &tiling, false));
        let [expected, actual] =
            [&design, &tiled.inlined(|_| false)].map(|design| tybec_ir::eval::evaluate(design, &inputs));
        assert!(expected == actual, "round {round}");
        uses.iter_mut().zip(tiled.figures(None).uses).for_each(|(all, more)| *all += more);
    }
    assert!(!uses.contains(&0), "{uses:?}");
}
