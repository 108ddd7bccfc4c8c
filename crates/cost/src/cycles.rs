//! Exactly when outputs appear, by playing a [`Timetable`] cycle by cycle.
//!
//! Whenever a stretch of cycles must repeat, all its repetitions are skipped at once, and stretches made
//! of skips are skipped in turn. So the time taken hardly depends on how long the streams are.

use std::collections::VecDeque;

use tybec_ir::netlist::{Exit, Link, Ticks, Timetable};

#[derive(Clone)]
struct State {
    cycle: u64,
    /// By region: the ticks started by the end of each recent cycle, the latest first.
    ticks: Vec<VecDeque<u64>>,
}

/// A region may start a tick only if `supply + slack` covers the `demand` with that tick counted.
struct Guard {
    region: usize,
    demand: Ticks,
    supplier: usize,
    supply: Ticks,
    latency: usize,
    slack: u64,
    items: Option<u64>,
}

/// A state to compare with, renewed at doubling intervals as in Brent's search for cycles.
struct Checkpoint {
    state: State,
    age: u64,
    lifetime: u64,
}

struct Player<'a> {
    timetable: &'a Timetable,
    guards: Vec<Guard>,
    state: State,
}

/// For each exit that gives so many `beats`, the cycles of its first and its last. Cycle 0 takes the first input.
pub fn first_and_last_beats(timetable: &Timetable, beats: &[u64]) -> Vec<(u64, u64)> {
    play(timetable, beats, true)
}

fn play(timetable: &Timetable, beats: &[u64], skips: bool) -> Vec<(u64, u64)> {
    let mut player = Player::new(timetable);
    let ends =
        |(exit, beats): (&Exit, &u64)| [exit.first, exit.first + beats - 1].map(|tick| (exit.region, tick));
    let awaited: Vec<(usize, u64)> = timetable.exits.iter().zip(beats).flat_map(ends).collect();
    let mut times = vec![None; awaited.len()];
    // The checkpoint at each level sees only the states that a skip at the level below lands in.
    let mut checkpoints = Vec::<Checkpoint>::new();
    while times.contains(&None) {
        player.step();
        for (time, &(region, tick)) in times.iter_mut().zip(&awaited) {
            if time.is_none() && player.state.ticks[region][0] > tick {
                *time = Some(player.state.cycle - 1);
            }
        }
        for level in (0..).take_while(|_| skips) {
            let fresh = |state: &State, lifetime| Checkpoint { state: state.clone(), age: 0, lifetime };
            let Some(checkpoint) = checkpoints.get_mut(level) else {
                checkpoints.push(fresh(&player.state, 1));
                break;
            };
            let repeats = player.repeats(&checkpoint.state, &awaited);
            checkpoint.age += 1;
            if repeats == 0 {
                if checkpoint.age == checkpoint.lifetime {
                    *checkpoint = fresh(&player.state, 2 * checkpoint.lifetime);
                }
                break;
            }
            player.skip(&checkpoint.state, repeats);
            checkpoints[..=level].iter_mut().for_each(|checkpoint| *checkpoint = fresh(&player.state, 1));
        }
    }
    let at = |index: usize| times[index].unwrap_or(0) + u64::from(timetable.exits[index / 2].latency);
    (0..timetable.exits.len()).map(|exit| (at(2 * exit), at(2 * exit + 1))).collect()
}

impl<'a> Player<'a> {
    fn new(timetable: &'a Timetable) -> Self {
        let guards = |link: &Link| {
            let guard = |region, demand, supplier, supply, latency: u32, slack| Guard {
                region,
                demand,
                supplier,
                supply,
                latency: latency as usize,
                slack,
                items: link.items,
            };
            [
                guard(link.to, link.acquire, link.from, link.commit, link.commit_latency, 0),
                guard(link.from, link.reserve, link.to, link.release, link.release_latency, link.capacity),
            ]
        };
        let guards: Vec<Guard> = timetable.links.iter().flat_map(guards).collect();
        let mut memories: Vec<usize> =
            timetable.regions.iter().map(|region| (region.interval * region.rounds) as usize).collect();
        guards
            .iter()
            .for_each(|guard| memories[guard.supplier] = memories[guard.supplier].max(guard.latency));
        Player {
            timetable,
            guards,
            state: State {
                cycle: 0,
                ticks: memories.into_iter().map(|cycles| vec![0; cycles].into()).collect(),
            },
        }
    }

    fn step(&mut self) {
        let ticks = &mut self.state.ticks;
        let regions = self.timetable.regions.iter().zip(&*ticks);
        let mut starts: Vec<bool> = regions
            .map(|(pace, ticks)| {
                let age = ticks.partition_point(|&earlier| earlier == ticks[0]) as u32;
                Some(ticks[0]) != pace.ticks
                    && (age >= pace.interval * pace.rounds || age.is_multiple_of(pace.interval))
            })
            .collect();
        for guard in &self.guards {
            let supply = guard.supply.count_before(ticks[guard.supplier][guard.latency - 1], guard.items);
            starts[guard.region] &=
                guard.demand.count_before(ticks[guard.region][0] + 1, guard.items) <= supply + guard.slack;
        }
        for (ticks, starts) in ticks.iter_mut().zip(starts) {
            let now = ticks[0] + u64::from(starts);
            ticks.pop_back();
            ticks.push_front(now);
        }
        self.state.cycle += 1;
    }

    /// How many more times the stretch since `earlier` is certain to repeat, short of any awaited tick.
    fn repeats(&self, earlier: &State, awaited: &[(usize, u64)]) -> u64 {
        let (now, then) = (&self.state.ticks, &earlier.ticks);
        let advance = |region: usize| now[region][0] - then[region][0];
        let is_shifted = |region: usize| {
            now[region].iter().zip(&then[region]).all(|(now, then)| now - then == advance(region))
        };
        if !(0..now.len()).all(is_shifted) {
            return 0;
        }
        let run_ends = self
            .timetable
            .regions
            .iter()
            .enumerate()
            .filter_map(|(region, pace)| Some((region, pace.ticks? - 1)));
        let limits =
            awaited.iter().copied().chain(run_ends).filter(|&(region, tick)| then[region][0] <= tick);
        let limits = limits
            .filter_map(|(region, tick)| tick.saturating_sub(now[region][0]).checked_div(advance(region)));
        let guards = self.guards.iter().map(|guard| {
            let span =
                |region: usize, age: usize, ahead| (then[region][age] + ahead, now[region][age] + ahead);
            let (demand, supply) = (span(guard.region, 0, 1), span(guard.supplier, guard.latency - 1, 0));
            let (demand_rate, demand_limit) = regularity(guard.demand, guard.items, demand);
            let (supply_rate, supply_limit) = regularity(guard.supply, guard.items, supply);
            // If the two drift apart, the guard must have held throughout, and go on holding.
            let margin = (guard.supply.count_before(supply.0, guard.items) + guard.slack)
                .checked_sub(guard.demand.count_before(demand.1, guard.items));
            let drift_limit = match margin {
                _ if demand_rate == supply_rate => u64::MAX,
                Some(margin) => {
                    margin.checked_div(demand_rate.saturating_sub(supply_rate)).unwrap_or(u64::MAX)
                }
                None => 0,
            };
            demand_limit.min(supply_limit).min(drift_limit)
        });
        let repeats = limits.chain(guards).min().unwrap_or(u64::MAX);
        assert!(repeats != u64::MAX, "channels are deep enough that no design deadlocks");
        repeats
    }

    fn skip(&mut self, earlier: &State, repeats: u64) {
        self.state.cycle += repeats * (self.state.cycle - earlier.cycle);
        for (now, then) in self.state.ticks.iter_mut().zip(&earlier.ticks) {
            let advance = repeats * (now[0] - then[0]);
            now.iter_mut().for_each(|ticks| *ticks += advance);
        }
    }
}

/// The items that pass while a region's ticks go from `low` to `high`, and for how many more such
/// stretches the same items pass at the same moments.
fn regularity(ticks: Ticks, items: Option<u64>, (low, high): (u64, u64)) -> (u64, u64) {
    let (before, after, advance) =
        (ticks.count_before(low, items), ticks.count_before(high, items), high - low);
    let room_until = |item: u64| {
        (ticks.first.saturating_add(item.saturating_mul(ticks.every))).saturating_sub(high) / advance
    };
    if advance == 0 || Some(before) == items {
        (0, u64::MAX)
    } else if before == after {
        (0, room_until(after))
    } else if (after - before).saturating_mul(ticks.every) == advance && low + ticks.every > ticks.first {
        (after - before, items.map_or(u64::MAX - 1, room_until))
    } else {
        (0, 0)
    }
}

#[cfg(test)]
mod tests {
    use tybec_ir::netlist::Pace;

    use super::*;

    /// A chain of regions that reduce and repeat, with a deep link that bypasses them all.
    fn chain(rng: &mut fastrand::Rng, scale: u64) -> (Timetable, u64) {
        let (mut timetable, mut lengths) = (Timetable::default(), vec![720 * scale]);
        let link = |rng: &mut fastrand::Rng, from, to, items, keep, hold, capacity| {
            let (sent, received) =
                (Ticks { first: 3 + keep - 1, every: keep }, Ticks { first: rng.u64(..4), every: hold });
            let commit_latency = rng.u32(1..6);
            Link {
                from,
                to,
                items: Some(items),
                capacity,
                reserve: sent,
                commit: sent,
                acquire: received,
                release: received,
                commit_latency,
                release_latency: 1,
            }
        };
        for from in 0..rng.usize(1..4) {
            let keep = [1, 2, 3, 8, 90, lengths[from]][rng.usize(..6)];
            let keep = if lengths[from].is_multiple_of(keep) { keep } else { 1 };
            let (hold, capacity) = ([1, 2, 5, keep][rng.usize(..4)], rng.u64(1..9));
            timetable.links.push(link(rng, from, from + 1, lengths[from] / keep, keep, hold, capacity));
            lengths.push(lengths[from] / keep * hold);
        }
        let last = lengths.len() - 1;
        if lengths[last] == lengths[0] {
            // It sends early, as the chain's links are not sized to wait for it.
            let (bypass, early) =
                (link(rng, 0, last, lengths[0], 1, 1, lengths[0]), Ticks { first: 0, every: 1 });
            timetable.links.push(Link { reserve: early, commit: early, ..bypass });
        }
        timetable.regions = lengths
            .iter()
            .map(|length| Pace { ticks: Some(length + 4), interval: rng.u32(1..4), rounds: rng.u32(1..4) })
            .collect();
        timetable.exits.push(Exit { region: last, first: 3, latency: 2 });
        (timetable, lengths[last])
    }

    #[test]
    fn skipping_changes_no_time() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..400 {
            let (timetable, beats) = chain(&mut rng, 1);
            assert_eq!(play(&timetable, &[beats], true), play(&timetable, &[beats], false), "{timetable:?}");
        }
    }

    /// Played cycle by cycle, these would take days.
    #[test]
    fn billions_of_elements_finish() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..100 {
            let (timetable, beats) = chain(&mut rng, 5_000_000);
            let (first, last) = first_and_last_beats(&timetable, &[beats])[0];
            assert!(last - first >= beats - 1 && last >= 720 * 5_000_000, "{timetable:?}");
        }
    }
}
