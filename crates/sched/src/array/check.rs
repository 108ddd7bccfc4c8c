//! Replays a schedule on a model of the machine, against the graph. It shares no logic with the scheduler.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use tybec_ir::{Arith, Design, Graph, Int, Op, Value};

use super::machine::Machine;
use super::schedule::{Schedule, Source};

const MAX_FAULTS: usize = 10;

/// What a word is, apart from its sign.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Content {
    Bits(Int),
    /// A port, and the word's position in a problem.
    Input(usize, usize),
    Result(Value),
}

/// By bank and address: each write to a lane, by the cycle in which it is made.
type Writes = FxHashMap<(usize, u32), BTreeMap<u32, (Content, Option<u32>)>>;

pub fn faults(design: &Design, machine: &Machine, schedule: &Schedule) -> Vec<String> {
    let (graph, lead, mut faults) = (&design.graph, 2 + machine.bus_latency, Vec::new());
    let writes = writes(design, machine, schedule, &mut faults);
    let read = |bank: usize, address: u32, cycle: u32| {
        if let Some(constants) =
            bank.checked_sub(machine.first_constant_bank()).map(|bank| &machine.constants[bank])
        {
            return constants.get(address as usize).cloned().map(Content::Bits);
        }
        // A read in the cycle of a write is undefined, and an input is whole once its last lane is there.
        let (&written, (content, lane)) = writes.get(&(bank, address))?.range(..=cycle).next_back()?;
        (written < cycle && lane.is_none_or(|lane| lane + 1 == machine.lanes)).then(|| content.clone())
    };
    let (mut buses, mut taken) = (vec![Vec::new(); machine.buses as usize], BTreeSet::new());
    for send in &schedule.sends {
        let is_alone = taken.insert((send.cycle, "bus", send.bus.into()))
            && taken.insert((send.cycle, "outlet", send.outlet));
        let word = read(send.outlet as usize / machine.outlets, send.address, send.cycle);
        match buses.get_mut(usize::from(send.bus)).filter(|_| is_alone && send.cycle > 0) {
            Some(history) => history.push((send.cycle, word)),
            None => faults.push(format!(
                "bus {} or outlet {} is not free in cycle {}",
                send.bus, send.outlet, send.cycle
            )),
        }
    }
    let on_bus = |cycle, bus: u16| {
        let history = buses.get(usize::from(bus))?;
        history[history.binary_search_by_key(&cycle, |sent| sent.0).ok()?].1.clone()
    };
    // A word that is sent a cycle later is being written as the window is read.
    let in_window = |cycle: u32, place: u32| {
        let history = buses.get((place / machine.window) as usize)?;
        let turn = (0..history.partition_point(|sent| sent.0 <= cycle + 1))
            .rfind(|&turn| turn as u32 % machine.window == place % machine.window)?;
        history[turn].1.clone().filter(|_| history[turn].0 <= cycle)
    };
    for issue in &schedule.issues {
        let (tile, cycle, pool) =
            (usize::from(issue.tile), issue.cycle, machine.tiles[usize::from(issue.tile)]);
        let is_given = |(port, &operand): (usize, &Value)| {
            let word = match (issue.sources[port], port) {
                (Source::Window(place), 0 | 1) => in_window(cycle, place),
                (Source::Bus(bus), 2) => on_bus(cycle, bus),
                (Source::Local(address), 2) => read(tile, address, cycle + lead - 1),
                (Source::Wired, _) => machine.wired[pool][port].clone().map(Content::Bits),
                _ => None,
            };
            word.map(|word| (word, issue.is_negated[port])) == Some(content(graph, operand))
        };
        let is_right = graph.op(issue.result) == Op::Arith(Arith::Unit(pool as u16))
            && graph.operands(issue.result).iter().enumerate().all(is_given);
        if !is_right || !taken.insert((cycle, "tile", tile as u32)) {
            faults.push(format!("tile {tile} cannot make {} in cycle {cycle}", issue.result));
        }
    }
    for (port, (&result, write)) in design.results.iter().zip(&machine.ports.writes).enumerate() {
        let words = if graph.op(result) == Op::Merge { graph.operands(result) } else { &[result] };
        let departures: Vec<_> =
            schedule.departures.iter().filter(|departure| departure.port == port).collect();
        let width = departures.len() / machine.lanes as usize;
        let is_right = departures.iter().enumerate().all(|(nth, departure)| {
            on_bus(departure.cycle, departure.bus).map(|word| (word, departure.is_negated))
                == Some(content(graph, words[nth % words.len()]))
                && (departure.lane as usize, departure.part) == (nth / width, nth as u32 % write.lanes)
                && taken.insert((departure.cycle, "output", port as u32))
                && departure.cycle + lead < schedule.period
        });
        if !is_right || width < words.len() {
            faults.push(format!("the output `{}` is wrong", write.name));
        }
    }
    faults.truncate(MAX_FAULTS);
    faults
}

fn writes(design: &Design, machine: &Machine, schedule: &Schedule, faults: &mut Vec<String>) -> Writes {
    let (mut writes, mut counts) = (Writes::default(), vec![0; design.interface.reads.len()]);
    schedule.arrivals.iter().for_each(|arrival| counts[arrival.port] += 1);
    let mut arrived = vec![0; counts.len()];
    for arrival in &schedule.arrivals {
        let (element, width, parts) = (
            arrived[arrival.port],
            counts[arrival.port] / machine.lanes,
            machine.ports.reads[arrival.port].lanes,
        );
        arrived[arrival.port] += 1;
        if (arrival.cycle, arrival.part, arrival.lane) != (element / parts, element % parts, element / width)
        {
            faults.push(format!("element {element} of input {} is out of its turn", arrival.port));
        }
        let word = (Content::Input(arrival.port, (element % width) as usize), Some(arrival.lane));
        arrival
            .place
            .into_iter()
            .for_each(|place| _ = writes.entry(place).or_default().insert(arrival.cycle + 1, word.clone()));
    }
    for issue in &schedule.issues {
        let (value, address, tile) = (issue.result, issue.address, usize::from(issue.tile));
        let cycle = issue.cycle + 2 + machine.bus_latency + machine.latencies[machine.tiles[tile]];
        writes.entry((tile, address)).or_default().insert(cycle, (Content::Result(value), None));
        if address >= machine.depth.min(schedule.depths[tile]) {
            faults.push(format!("{value} is past the end of tile {tile}'s memory"));
        }
    }
    writes
}

/// With whether it is negated.
fn content(graph: &Graph, value: Value) -> (Content, bool) {
    let signs = std::iter::successors(Some(value), |&value| Some(graph.as_arith(value, Arith::Neg)?[0]));
    let (negations, value) = signs.enumerate().last().expect("there is the value itself");
    let content = match (graph.op(value), graph.operands(value).first().map(|&whole| graph.op(whole))) {
        (Op::Const(id), _) => Content::Bits(graph.ty(value).raw(graph.constant(id))),
        (Op::Read(port), _) => Content::Input(port as usize, 0),
        (Op::Split { lane, .. }, Some(Op::Read(port))) => Content::Input(port as usize, lane as usize),
        _ => Content::Result(value),
    };
    (content, negations % 2 == 1)
}
