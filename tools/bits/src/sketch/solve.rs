//! Completes a `PermutFactor`: finds where each bit is between stages.
//!
//! Each bit has a set of possible places at each boundary, and each rule a set of possible moves. They narrow one
//! another until nothing changes, which settles most sketches. Whatever is left is guessed, the shortest move
//! first, with backtracking and restarts.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::conflict::{Cause, Conflict};
use super::positions::Positions;
use crate::language::syntax::Span;
use crate::limits;
use crate::matrix::Layer;

pub struct Stage {
    pub at: Span,
    pub rules: Vec<Rule>,
}

pub struct Rule {
    pub at: Span,
    /// By their places at the input of the first stage.
    pub bits: Vec<usize>,
    /// Toward the first bit. Each bit takes any of them; with none, all take the same unknown one.
    pub amounts: Vec<i64>,
}

struct Solver<'s> {
    starts: &'s [usize],
    stages: usize,
    /// The moves of each rule, and then the places of each bit at each boundary.
    sets: Vec<Positions>,
    rules: Vec<Group<'s>>,
    /// By bit and stage.
    rules_of: Vec<Vec<usize>>,
    /// By power of two: the lower place of each switch of that size. With none, bits move freely.
    switches: Vec<Positions>,
    /// By boundary: the bits that their own rules do not pin there.
    open: Vec<Vec<usize>>,
    /// By bit: the last place that another took from it.
    blame: Vec<Option<Conflict>>,
    pending: VecDeque<usize>,
    is_pending: Vec<bool>,
    /// Sets, as they were before each change.
    trail: Vec<(usize, Positions)>,
    work: &'s mut u64,
}

struct Group<'s> {
    rule: &'s Rule,
    /// The bits that share its move, if it is a `?`.
    members: Vec<usize>,
    narrowed_by: Option<usize>,
}

type Outcome<T = ()> = Result<T, Conflict>;

/// The layers from the first of `ends` to the second, with no place past `width`.
pub fn complete(ends: &[Layer; 2], stages: &[Stage], width: usize, work: &mut u64) -> Outcome<Vec<Layer>> {
    // A stage that may go either way by a power of two is most likely meant as a row of switches. Taken so, a
    // network is far easier to solve, and its stages are delta swaps.
    let goes_both_ways = |rule: &Rule| {
        rule.amounts.contains(&0)
            && (0..width.ilog2()).any(|bit| [1, -1].iter().all(|sign| rule.amounts.contains(&(sign << bit))))
    };
    if stages.iter().flat_map(|stage| &stage.rules).any(goes_both_ways) {
        let start = (*work).max(limits::SOLVER_WORK / 4 * 3);
        let (mut spent, lows) = (start, (0..width.ilog2()).map(|bit| Positions::with_bit_clear(bit, width)));
        let outcome = Solver::new(&ends[0], stages, width, lows.collect(), &mut spent).solve(&ends[1], width);
        *work += spent - start;
        if outcome.is_ok() {
            return outcome;
        }
    }
    let outcome = Solver::new(&ends[0], stages, width, Vec::new(), work).solve(&ends[1], width);
    outcome.map_err(|conflict| Conflict { is_proven: *work <= limits::SOLVER_WORK, ..conflict })
}

impl<'s> Solver<'s> {
    fn solve(mut self, ends: &[usize], width: usize) -> Outcome<Vec<Layer>> {
        self.alone(ends, width)?;
        self.together()?;
        self.search()?;
        let place = |bit, boundary| self.sets[self.place(bit, boundary)].bounds().0 as usize;
        Ok((0..=self.stages)
            .map(|boundary| (0..ends.len()).map(|bit| place(bit, boundary)).collect())
            .collect())
    }

    fn new(
        starts: &'s [usize],
        stages: &'s [Stage],
        width: usize,
        switches: Vec<Positions>,
        work: &'s mut u64,
    ) -> Solver<'s> {
        let (mut sets, mut rules, mut rules_of) =
            (Vec::new(), Vec::new(), vec![Vec::new(); starts.len() * stages.len()]);
        for (index, rule) in stages
            .iter()
            .enumerate()
            .flat_map(|(index, stage)| stage.rules.iter().map(move |rule| (index, rule)))
        {
            let mut members: Vec<usize> =
                rule.bits.iter().filter_map(|bit| starts.binary_search(bit).ok()).collect();
            *work += 1 + width as u64 / 32 * u64::from(rule.amounts.len() != 1);
            if members.is_empty() {
                continue;
            }
            members.iter().for_each(|bit| rules_of[bit * stages.len() + index].push(rules.len()));
            let possible = rule.amounts.iter().filter(|amount| amount.unsigned_abs() < width as u64);
            sets.push(match rule.amounts[..] {
                [] if *work <= limits::SOLVER_WORK => Positions::below(2 * width).moved(-(width as i64)),
                _ => {
                    possible.fold(Positions::default(), |moves, amount| moves.with(&Positions::only(-amount)))
                }
            });
            members.retain(|_| rule.amounts.is_empty());
            rules.push(Group { rule, members, narrowed_by: None });
        }
        let (blame, is_pending) = (vec![None; starts.len()], vec![false; starts.len()]);
        let (open, pending, trail) = Default::default();
        Solver {
            starts,
            stages: stages.len(),
            sets,
            rules,
            rules_of,
            switches,
            open,
            blame,
            pending,
            is_pending,
            trail,
            work,
        }
    }

    fn place(&self, bit: usize, boundary: usize) -> usize {
        self.rules.len() + bit * (self.stages + 1) + boundary
    }

    fn conflict(&self, stage: usize, bits: &[usize], cause: Cause) -> Conflict {
        let bits = bits.iter().map(|&bit| self.starts[bit]).collect();
        Conflict { stage, bits, is_proven: !matches!(cause, Cause::Unsettled), cause }
    }

    fn require_time(&self, bit: usize) -> Outcome {
        let stage =
            (1..self.stages).rfind(|&boundary| self.sets[self.place(bit, boundary)].single().is_none());
        match *self.work > limits::SOLVER_WORK {
            true => Err(self.conflict(stage.map_or(0, |boundary| boundary - 1), &[bit], Cause::Unsettled)),
            false => Ok(()),
        }
    }

    /// Finds each bit's places as if there were no others.
    fn alone(&mut self, ends: &[usize], width: usize) -> Outcome {
        let (mut stuck, anywhere) = (Vec::new(), Positions::below(width));
        for (bit, (&from, &to)) in self.starts.iter().zip(ends).enumerate() {
            self.sets.push(Positions::only(from as i64));
            self.sets.extend(std::iter::repeat_n(anywhere.clone(), self.stages - 1));
            self.sets.push(Positions::only(to as i64));
            self.require_time(bit)?;
            for stage in (0..self.stages).chain((0..self.stages).rev()) {
                let ([before, after, _], first) = (self.supported(bit, stage), self.place(bit, stage));
                if after.is_empty() {
                    stuck.push((stage, bit));
                    break;
                }
                *self.work += 2 * after.words();
                (self.sets[first], self.sets[first + 1]) = (before, after);
            }
        }
        let Some(&(stage, first)) = stuck.iter().min() else { return Ok(()) };
        self.require_time(first)?;
        let bits: Vec<usize> = stuck.iter().filter(|each| each.0 == stage).map(|each| each.1).collect();
        Err(self.conflict(stage, &bits, Cause::Unreachable { from: self.starts[first], to: ends[first] }))
    }

    /// The places before and after a stage, and the moves, that are part of some way across it.
    fn supported(&mut self, bit: usize, stage: usize) -> [Positions; 3] {
        let first = self.place(bit, stage);
        let (before, after) = (&self.sets[first], &self.sets[first + 1]);
        let mut allowed = self.rules_of[bit * self.stages + stage].iter().map(|&rule| &self.sets[rule]);
        let Some(moves) = allowed.next() else {
            return [before.clone(), after.clone(), Positions::default()];
        };
        let moves = allowed.fold(moves.clone(), |all, more| all.meeting(0, more));
        let ((low, high), (from, to)) = (moves.bounds(), (before.bounds(), after.bounds()));
        let (range, mut found) =
            (low.max(to.0 - from.1)..high.min(to.1 - from.0) + 1, <[Positions; 3]>::default());
        *self.work += 4 + moves.words() + (range.end - range.start).max(0) as u64 / 4;
        for by in range.filter(|&by| moves.contains(by)) {
            if *self.work > limits::SOLVER_WORK {
                return Default::default();
            }
            let (mut reached, [starts, ends, taken]) = (before.meeting(by, after), found);
            let is_switch = by.unsigned_abs().is_power_of_two() && moves.contains(-by);
            if let Some(lows) = self.switches.get(by.trailing_zeros() as usize).filter(|_| is_switch) {
                reached = lows.meeting(by.max(0), &reached);
            }
            *self.work +=
                8 + before.words().min(after.words()) + (starts.words() + ends.words() + taken.words()) / 2;
            found = match reached.is_empty() {
                true => [starts, ends, taken],
                false => {
                    [starts.with(&reached.moved(-by)), ends.with(&reached), taken.with(&Positions::only(by))]
                }
            };
        }
        found
    }

    /// Lets the bits get in each other's way.
    fn together(&mut self) -> Outcome {
        let single = |solver: &Self, bit, boundary| solver.sets[solver.place(bit, boundary)].single();
        let bits = 0..self.starts.len();
        self.open = (0..=self.stages)
            .map(|at| bits.clone().filter(|&bit| single(self, bit, at).is_none()).collect())
            .collect();
        for boundary in 1..self.stages {
            let mut owners = FxHashMap::default();
            for bit in
                bits.clone().filter(|bit| self.open[boundary].binary_search(bit).is_err()).collect::<Vec<_>>()
            {
                let position = single(self, bit, boundary).expect("it is not open");
                if let Some(other) = owners.insert(position, bit) {
                    return Err(self.conflict(
                        boundary - 1,
                        &[other, bit],
                        Cause::Collision(position as usize),
                    ));
                }
                self.claim(bit, boundary, position)?;
            }
        }
        bits.for_each(|bit| self.wake(bit));
        self.propagate()
    }

    fn wake(&mut self, bit: usize) {
        if !std::mem::replace(&mut self.is_pending[bit], true) {
            self.pending.push_back(bit);
        }
    }

    /// `narrower` is not empty.
    fn narrow(&mut self, index: usize, narrower: Positions) -> bool {
        let changes = self.sets[index] != narrower;
        if changes {
            *self.work += 4 + 2 * self.sets[index].words();
            self.trail.push((index, std::mem::replace(&mut self.sets[index], narrower)));
            match index.checked_sub(self.rules.len()) {
                Some(place) => self.wake(place / (self.stages + 1)),
                None => self.rules[index].members.clone().into_iter().for_each(|bit| self.wake(bit)),
            }
        }
        changes
    }

    /// No other bit may be there.
    fn claim(&mut self, bit: usize, boundary: usize, position: i64) -> Outcome {
        *self.work += self.open[boundary].len() as u64 / 2;
        for nth in 0..self.open[boundary].len() {
            let other = self.open[boundary][nth];
            let index = self.place(other, boundary);
            if other != bit && self.sets[index].contains(position) {
                let conflict =
                    self.conflict(boundary - 1, &[bit, other], Cause::Collision(position as usize));
                if self.sets[index].single().is_some() {
                    return Err(conflict);
                }
                self.narrow(index, self.sets[index].without(position));
                self.blame[other] = Some(conflict);
            }
        }
        self.require_time(bit)
    }

    fn propagate(&mut self) -> Outcome {
        while let Some(bit) = self.pending.pop_front() {
            self.is_pending[bit] = false;
            self.require_time(bit)?;
            (0..self.stages).try_for_each(|stage| self.cross(bit, stage))?;
            for boundary in 1..self.stages {
                if let Some(position) = self.sets[self.place(bit, boundary)].single() {
                    self.claim(bit, boundary, position)?;
                }
            }
        }
        Ok(())
    }

    fn cross(&mut self, bit: usize, stage: usize) -> Outcome {
        let [before, after, moves] = self.supported(bit, stage);
        if after.is_empty() {
            let disagreement = |stage: usize| {
                let mut groups =
                    self.rules_of[bit * self.stages + stage].iter().map(|&rule| &self.rules[rule]);
                let (other, group) = groups
                    .find_map(|group| Some((group.narrowed_by.filter(|&other| other != bit)?, group)))?;
                Some(self.conflict(stage, &[other, bit], Cause::Disagreement(group.rule.at.clone())))
            };
            let cause = disagreement(stage)
                .or(self.blame[bit].clone())
                .or_else(|| (0..self.stages).find_map(disagreement));
            return Err(cause.unwrap_or_else(|| Conflict {
                is_proven: true,
                ..self.conflict(stage, &[bit], Cause::Unsettled)
            }));
        }
        self.narrow(self.place(bit, stage), before);
        self.narrow(self.place(bit, stage + 1), after);
        for rule in self.rules_of[bit * self.stages + stage].clone() {
            if !self.rules[rule].members.is_empty() && self.narrow(rule, moves.clone()) {
                self.rules[rule].narrowed_by = Some(bit);
            }
        }
        Ok(())
    }

    /// A set that is not settled, and the member to try. Bits that were often in conflict go first.
    fn guess(&mut self, weights: &[usize]) -> Option<(usize, i64)> {
        let is_open = |&index: &usize| self.sets[index].single().is_none();
        let shared = (0..self.rules.len()).filter(|&rule| !self.rules[rule].members.is_empty()).find(is_open);
        let (index, wanted) = shared.map(|rule| (rule, 0)).or_else(|| {
            let places = self
                .open
                .iter()
                .enumerate()
                .flat_map(|(boundary, bits)| bits.iter().map(move |&bit| (bit, boundary)));
            let open = places
                .map(|(bit, boundary)| (bit, self.place(bit, boundary)))
                .filter(|place| is_open(&place.1));
            let (_, index) =
                open.min_by_key(|&(bit, index)| (self.sets[index].count() << 16) / weights[bit])?;
            Some((
                index,
                self.sets[index - 1]
                    .single()
                    .or(self.sets[index + 1].single())
                    .unwrap_or(self.sets[index].bounds().0),
            ))
        })?;
        *self.work += (self.rules.len() + self.open.iter().map(Vec::len).sum::<usize>()) as u64;
        Some((index, self.sets[index].members().min_by_key(|member| (member - wanted).abs())?))
    }

    fn undo(&mut self, mark: usize) {
        self.trail.drain(mark..).rev().for_each(|(index, before)| self.sets[index] = before);
        self.pending.drain(..).for_each(|bit| self.is_pending[bit] = false);
    }

    fn search(&mut self) -> Outcome {
        let (mut weights, mut guesses) = (vec![1; self.starts.len()], Vec::new());
        let (mut failures, mut patience, mut first) = (0, 16, None::<Conflict>);
        while let Some((index, member)) = self.guess(&weights) {
            guesses.push((self.trail.len(), index, member));
            self.narrow(index, Positions::only(member));
            while let Err(conflict) = self.propagate() {
                let shown = first.get_or_insert_with(|| conflict.clone());
                let (true, Some((mark, index, member))) = (conflict.is_proven, guesses.pop()) else {
                    return Err(Conflict { is_proven: conflict.is_proven, ..shown.clone() });
                };
                let bits = conflict.bits.iter().filter_map(|bit| self.starts.binary_search(bit).ok());
                bits.for_each(|bit| weights[bit] += 1);
                failures += 1;
                self.undo(mark);
                self.narrow(index, self.sets[index].without(member));
            }
            if let Some(&(mark, ..)) = guesses.first().filter(|_| failures > patience) {
                self.undo(mark);
                guesses.clear();
                (failures, patience) = (0, patience * 5 / 4);
            }
        }
        Ok(())
    }
}
