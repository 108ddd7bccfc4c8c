//! The schedule in which every step is as early as it can be.

use rustc_hash::FxHashMap;
use tybec_ir::target::Picos;
use tybec_ir::units::Unit;
use tybec_ir::{Components, Dag, Origin, Value, ValueMap};

use super::turns::{self, Turns};
use super::{Model, Stages, Timing, latency};
use crate::region::Step;

struct Earliest<'m, 'a> {
    model: &'m mut Model<'a>,
    stages: Vec<u32>,
    /// How late in its cycle each result is ready.
    arrivals: Vec<Picos>,
    /// With none, there is a unit for every step.
    turns: Option<Turns>,
}

pub fn schedule(model: &mut Model<'_>, units: &[Unit]) -> Stages {
    let steps = model.steps;
    let order = order(model);
    let mut earliest =
        Earliest { model, stages: vec![0; steps.len()], arrivals: vec![0; steps.len()], turns: None };
    let (mut interval, mut slowest_loop) = (1, Vec::new());
    for component in order.iter() {
        match alone(steps, component) {
            Some(value) => earliest.place(value, 0),
            None => {
                let needed = earliest.knot(component, interval);
                if needed > interval {
                    (interval, slowest_loop) = (needed, earliest.tightest_cycle(component, needed));
                }
            }
        }
    }
    let work = turns::work(steps, units.len());
    if let least @ 1.. = turns::least_interval(&work, units) {
        if least > interval {
            (interval, slowest_loop) = (least, Vec::new());
        }
        while !earliest.take_turns(&order, Turns::new(&work, units, interval), interval) {
            interval += interval.div_ceil(16);
        }
    }
    let (rounds, turns) =
        earliest.turns.map_or((1, Default::default()), |turns| (turns.rounds(), turns.taken));
    let mut of = earliest.stages;
    let depth = of.iter().copied().max().unwrap_or(0).max(1);
    for output in steps.values().filter(|&value| matches!(steps.op(value), Step::Output { .. })) {
        of[output.position()] = depth;
    }
    Stages { of, depth, interval, slowest_loop, turns, rounds }
}

/// The component's step, if it is in no loop.
fn alone(steps: &Dag<Step>, component: &[Value]) -> Option<Value> {
    Some(component[0]).filter(|value| component.len() == 1 && !steps.operands(*value).contains(value))
}

/// Steps that must be placed together, those of a recurrence or of a `comb` call, form one component.
fn order(model: &Model<'_>) -> Components {
    let steps = model.steps;
    let (mut ring, mut last) = (ValueMap::<Option<Value>>::new(), FxHashMap::default());
    let members = || steps.values().filter_map(|value| Some((value, model.timing(value).group?)));
    last.extend(members().map(|(value, group)| (group, value)));
    if last.is_empty() {
        return Components::of(steps, &steps.values().collect::<Vec<_>>());
    }
    for (value, group) in members() {
        ring[value] = last.insert(group, value);
    }
    Components::search(steps.len(), steps.values(), |value, nth| {
        let operands = steps.operands(value);
        operands.get(nth).copied().or(ring[value].filter(|_| nth == operands.len()))
    })
}

impl Earliest<'_, '_> {
    fn place(&mut self, value: Value, floor: u32) {
        let (model, Timing { delay, restart, .. }) = (&*self.model, self.model.timing(value));
        let ready = |operand: Value| {
            (
                self.stages[operand.position()] + latency(model.steps.op(operand)),
                self.arrivals[operand.position()],
            )
        };
        let operands = model.inputs(value).filter(|_| model.allowance(value, 1).is_none()).map(ready);
        let (stage, arrival) = operands.fold((floor.max(model.bounds(value, 1).0), 0), Ord::max);
        let (stage, arrival) = if model.overruns(arrival, delay) { (stage + 1, 0) } else { (stage, arrival) };
        self.stages[value.position()] = match (model.steps.op(value), &mut self.turns) {
            (Step::Unit { pool, beats, .. }, Some(turns)) => turns.take(value, pool, beats.into(), stage),
            _ => stage,
        };
        self.arrivals[value.position()] = restart.unwrap_or(arrival.saturating_add(delay));
    }

    /// Places every step again, with only the units that there are. Returns whether all fit in the `interval`.
    fn take_turns(&mut self, order: &Components, turns: Turns, interval: u32) -> bool {
        self.turns = Some(turns);
        order.iter().all(|component| {
            let fits = match alone(self.model.steps, component) {
                Some(value) => {
                    self.place(value, 0);
                    true
                }
                None => self.fits(component, interval),
            };
            fits && !self.turns.as_ref().is_some_and(|turns| turns.overflows)
        })
    }

    /// Places a component at the shortest interval, from `least` up, that fits it.
    fn knot(&mut self, component: &[Value], least: u32) -> u32 {
        let unscaled: Vec<Timing> = component.iter().map(|&value| self.model.timing(value)).collect();
        self.compress_groups(component);
        // With a stage for every step and one between, any recurrence fits.
        let ample = least.max(2 * component.len() as u32 + 2);
        if self.fits(component, least) {
            return least;
        }
        if !self.fits(component, ample) {
            // A path leaves a `comb` call and comes back through a register, so the call cannot be in one stage.
            for (&value, timing) in component.iter().zip(unscaled) {
                self.model.timings[value.position()] = Timing { group: None, ..timing };
            }
        }
        let (mut low, mut high) = (least, ample);
        while low < high {
            let middle = low.midpoint(high);
            if self.fits(component, middle) { high = middle } else { low = middle + 1 }
        }
        self.fits(component, low);
        low
    }

    /// A `comb` call gets no registers however slow it is, so its delays are scaled to fill one cycle.
    fn compress_groups(&mut self, component: &[Value]) {
        let (mut within, mut longest) =
            (FxHashMap::<Value, u64>::default(), FxHashMap::<u32, u64>::default());
        for &value in component {
            let Timing { delay, group: Some(group), .. } = self.model.timing(value) else { continue };
            let inside =
                self.model.inputs(value).filter(|&operand| self.model.timing(operand).group == Some(group));
            let arrival = inside.map(|operand| within[&operand]).max().unwrap_or(0) + u64::from(delay);
            within.insert(value, arrival);
            longest.entry(group).and_modify(|longest| *longest = arrival.max(*longest)).or_insert(arrival);
        }
        let budget = u64::from(self.model.budget);
        for value in component {
            let timing = &mut self.model.timings[value.position()];
            if let Some(group) = timing.group {
                timing.delay = (u64::from(timing.delay) * budget / longest[&group].max(budget)) as Picos;
            }
        }
    }

    /// Bellman and Ford's relaxation: each sweep settles every forward edge and one more backward one.
    fn fits(&mut self, component: &[Value], interval: u32) -> bool {
        let model = &*self.model;
        let carried: Vec<(Value, u32)> =
            component.iter().filter_map(|&value| Some((value, model.allowance(value, interval)?))).collect();
        let mut group_floors: FxHashMap<u32, u32> =
            component.iter().filter_map(|&value| Some((model.timing(value).group?, 0))).collect();
        let mut floors = FxHashMap::default();
        // Waiting for units may take more sweeps, but one more for each few cycles of the interval is enough in the end.
        let spare = if self.turns.is_some() { interval as usize / 8 } else { 0 };
        for _ in 0..carried.len() + group_floors.len() + 2 + spare {
            self.turns.iter_mut().for_each(|turns| component.iter().for_each(|&value| turns.release(value)));
            for &value in component {
                let group_floor = self.model.timing(value).group.map(|group| group_floors[&group]);
                self.place(value, group_floor.or(floors.get(&value).copied()).unwrap_or(0));
            }
            let mut settled = true;
            for &(value, allowance) in &carried {
                let source = self.model.steps.operands(value)[0];
                let floor = (self.stages[source.position()] + latency(self.model.steps.op(source)))
                    .saturating_sub(allowance);
                settled &= floor <= self.stages[value.position()];
                floors.insert(value, floor);
            }
            for &value in component {
                if let Some(floor) =
                    self.model.timing(value).group.and_then(|group| group_floors.get_mut(&group))
                {
                    settled &= self.stages[value.position()] <= *floor;
                    *floor = self.stages[value.position()].max(*floor);
                }
            }
            if settled {
                return true;
            }
        }
        false
    }

    /// The statements on the latest path round the loop that has the least time to spare.
    fn tightest_cycle(&self, component: &[Value], interval: u32) -> Vec<Origin> {
        let (model, steps) = (&*self.model, self.model.steps);
        let spare = |&value: &Value| {
            let taken = self.stages[steps.operands(value).first()?.position()]
                .saturating_sub(self.stages[value.position()]);
            Some((model.allowance(value, interval)?.saturating_sub(taken), model.allowance(value, 1), value))
        };
        let Some((_, _, tap)) = component.iter().filter_map(spare).min() else { return Vec::new() };
        let mut is_fed = ValueMap::<bool>::new();
        is_fed[tap] = true;
        for &value in component.iter().filter(|&&value| model.allowance(value, 1).is_none()) {
            is_fed[value] = steps.operands(value).iter().any(|&operand| is_fed[operand]);
        }
        let latest = |&value: &Value| {
            let inside = steps.operands(value).iter().copied().filter(|operand| {
                value != tap && *operand < value && component.binary_search(operand).is_ok()
            });
            inside.max_by_key(|&operand| {
                (is_fed[operand], self.stages[operand.position()], self.arrivals[operand.position()])
            })
        };
        let path = std::iter::successors(Some(steps.operands(tap)[0]), latest);
        let mut origins: Vec<Origin> =
            path.filter(|&value| value != tap).map(|value| steps.origin(value)).collect();
        origins.sort_unstable();
        origins.dedup();
        origins
    }
}
