//! Moves steps between stages so that the fewest bits cross the boundaries.

use smallvec::SmallVec;
use tybec_ir::Value;
use tybec_ir::target::Picos;

use super::{Model, Stages, latency};
use crate::groups::Groups;
use crate::region::{Step, Tap};
use crate::solve::Problem;

/// The most steps, and the most pairs of them within one clock period, for which the optimum is sought.
/// A larger region keeps the result of the single sweep.
const MAX_STEPS: usize = 20_000;
const MAX_PAIRS: usize = 1_000_000;

pub fn minimize(model: &Model<'_>, stages: &mut Stages) {
    let steps = model.steps;
    let users = Groups::new(steps.len(), || {
        steps
            .walk(0..steps.len(), |_| 0)
            .flat_map(|user| model.inputs(user).map(move |from| (from.position(), user.as_u32())))
    });
    sink(model, &users, stages);
    if steps.len() <= MAX_STEPS {
        optimize(model, &users, stages);
    }
}

/// One sweep from the outputs back, moving each step as late as it can go if that pays by itself.
fn sink(model: &Model<'_>, users: &Groups<u32>, stages: &mut Stages) {
    let (steps, of) = (model.steps, &mut stages.of);
    let last_use = |of: &[u32], value: Value| {
        users.of(value.position()).iter().map(|&user| of[user as usize]).max().unwrap_or(0)
    };
    let mut last_uses: Vec<u32> = steps.values().map(|value| last_use(of, value)).collect();
    // The delay from each step's inputs to the end of its stage.
    let mut tails: Vec<Picos> = model.timings.iter().map(|timing| timing.delay).collect();
    for value in steps.values().rev() {
        let (timing, here, own_users) =
            (model.timing(value), of[value.position()], users.of(value.position()));
        let tail_in = |stage| {
            own_users
                .iter()
                .filter(|&&user| of[user as usize] == stage)
                .map(|&user| tails[user as usize])
                .max()
                .unwrap_or(0)
        };
        let is_tied = |user: &u32| {
            matches!(steps.op(Value::from_u32(*user)), Step::Past { tap: Tap::Carried | Tap::Pinned, .. })
        };
        let is_free = timing.restart.is_none() && timing.group.is_none() && !own_users.iter().any(is_tied);
        let mut stage = here;
        if let Some(first_use) =
            own_users.iter().map(|&user| of[user as usize]).min().filter(|&first| is_free && first > here)
        {
            let latest = first_use - u32::from(model.overruns(timing.delay, tail_in(first_use)));
            let longer = |operand: Value| {
                u64::from(steps.bits(operand))
                    * u64::from(latest.saturating_sub(last_uses[operand.position()]))
            };
            if model.inputs(value).map(longer).sum::<u64>()
                <= u64::from(steps.bits(value)) * u64::from(latest - here)
            {
                stage = latest;
            }
        }
        if timing.restart.is_none() {
            tails[value.position()] = timing.delay.saturating_add(tail_in(stage));
        }
        of[value.position()] = stage;
        model
            .inputs(value)
            .for_each(|operand| last_uses[operand.position()] = stage.max(last_uses[operand.position()]));
    }
}

fn optimize(model: &Model<'_>, users: &Groups<u32>, stages: &mut Stages) -> Option<()> {
    let steps = model.steps;
    let mut problem = Problem::new(stages.of.iter().map(|&stage| stage.into()).collect());
    let anchor = problem.variable(0);
    separate_long_paths(model, &mut problem)?;
    let mut groups = rustc_hash::FxHashMap::default();
    for value in steps.values() {
        let turn = stages.turns.get(&value).map(|turn| (turn.stage, turn.stage));
        let (id, (low, high)) = (value.as_u32(), turn.unwrap_or_else(|| model.bounds(value, stages.depth)));
        let allowance = model.allowance(value, stages.interval);
        // Bounds on the ends of the graph imply those on the rest.
        if low > 0 || model.inputs(value).next().is_none() || allowance.is_some() {
            problem.require(anchor, id, low.into());
        }
        if high < stages.depth || users.of(value.position()).iter().all(|&user| user <= id) {
            problem.require(id, anchor, -i64::from(high));
        }
        for operand in model.inputs(value) {
            let ready = i64::from(latency(steps.op(operand)));
            problem.require(operand.as_u32(), id, ready - i64::from(allowance.unwrap_or(0)));
            if matches!(steps.op(value), Step::Past { tap: Tap::Pinned, .. }) {
                problem.require(id, operand.as_u32(), -ready);
            }
        }
        if let Some(first) = model.timing(value).group.map(|group| *groups.entry(group).or_insert(id)) {
            problem.bound(first, id, 0, 0);
        }
        let is_read_in_stage = |user: &&u32| model.allowance(Value::from_u32(**user), 1).is_none();
        let mut readers: SmallVec<[_; 4]> =
            users.of(value.position()).iter().filter(is_read_in_stage).map(|&user| (user, 0)).collect();
        readers.dedup();
        problem.hold(id, &readers, steps.bits(value).into());
    }
    let optimum = problem.minimize(anchor);
    stages.of.iter_mut().zip(optimum).for_each(|(stage, best)| *stage = best as u32);
    Some(())
}

/// Puts a register on every path that is longer than the period. `None` if there are too many to list.
fn separate_long_paths(model: &Model<'_>, problem: &mut Problem) -> Option<()> {
    // For each step, those that can share a cycle with it, and the longest delay from each.
    let mut cones: Vec<Vec<(Value, Picos)>> = Vec::with_capacity(model.steps.len());
    let mut pairs = 0;
    for value in model.steps.values() {
        let timing = model.timing(value);
        let mut cone = Vec::new();
        if timing.restart.is_none() || timing.delay > 0 {
            model.inputs(value).for_each(|operand| cone.extend(&cones[operand.position()]));
        }
        pairs = Some(pairs + cone.len()).filter(|&pairs| pairs <= MAX_PAIRS)?;
        cone.sort_unstable_by(|a: &(Value, Picos), b| b.cmp(a));
        cone.dedup_by_key(|entry| entry.0);
        cone.retain_mut(|(start, delay)| {
            let overruns = model.overruns(*delay, timing.delay);
            // If the path is too long even without its first step, a shorter one has its register already.
            let first = model.timing(*start);
            if overruns && !model.overruns(*delay - first.restart.unwrap_or(first.delay), timing.delay) {
                problem.require(
                    start.as_u32(),
                    value.as_u32(),
                    i64::from(latency(model.steps.op(*start))) + 1,
                );
            }
            *delay += timing.delay;
            !overruns
        });
        if timing.restart.is_some() {
            cone.clear();
        }
        cone.extend(Some((value, timing.restart.unwrap_or(timing.delay))).filter(|own| own.1 > 0));
        cones.push(cone);
    }
    Some(())
}
