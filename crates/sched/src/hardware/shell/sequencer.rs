//! Runs passes until the iteration ends, and keeps the registers that the host sees.
//!
//! A pass clears what needs it, fetches the first beats, runs the core, and then decides whether to stop.

use tybec_ir::netlist::{Role, Signal};
use tybec_ir::shell::Shell;
use tybec_ir::{Arith, Cond, Interface, Type, Until, Value};

use super::bus::Request;
use super::{Core, under};
use crate::hardware::wires::Wires;

const WORD: Type = Type::unsigned(32);

pub struct Phases {
    pub busy: Value,
    pub clearing: Value,
    pub cleared_row: Value,
    /// The address generators wait at their starts.
    pub parked: Value,
    /// The core is in reset.
    pub resting: Value,
    /// Which half of a ping-pong buffer has the latest data.
    pub half: Value,
}

impl Phases {
    pub fn new(wires: &mut Wires, shell: &Shell) -> Phases {
        let clearing =
            if shell.cleared_rows == 0 { wires.zero } else { wires.state(Type::BIT, 0, "clearing") };
        Phases {
            busy: wires.state(Type::BIT, 0, "busy"),
            clearing,
            cleared_row: wires.pointer(shell.cleared_rows.max(1), clearing, "cleared_row"),
            parked: wires.state(Type::BIT, 1, "parked"),
            resting: wires.state(Type::BIT, 1, "resting"),
            half: wires.state(Type::BIT, 0, "half"),
        }
    }

    /// Drives the phases. Returns the register that the host addresses.
    pub fn sequence(
        &self,
        wires: &mut Wires,
        shell: &Shell,
        interface: &Interface,
        request: &Request,
        core: &Core,
        all_ended: Value,
    ) -> Value {
        let (iteration, addressed) = (&shell.iteration, request.register(wires));
        let [commands, sets_limit] = [Shell::CONTROL, Shell::ITERATIONS]
            .map(|address| request.writes(wires, 0, (addressed, address as u32 / 4)));
        let asks_start = wires.field(request.data, Shell::BUSY.ilog2(), 1);
        let (starts, pass_ends) = (wires.and(commands, asks_start), wires.and_not(all_ended, self.resting));
        let restart = wires.or(wires.reset, starts);

        // With 31 bits, the count of sweeps cannot wrap before it passes the limit.
        let limit = wires.state(Type::unsigned(31), iteration.sweeps, "iterations");
        let (given, sweeps) = (wires.field(request.data, 0, 31), wires.state(WORD, 0, "sweeps"));
        wires.drive(limit, given, sets_limit);
        let chain = wires.constant(WORD, iteration.chain);
        let more = wires.logic(Arith::Add, WORD, &[sweeps, chain]);
        under(wires, restart, |wires| wires.drive(sweeps, more, pass_ends));
        let is_short = wires.logic(Arith::Cmp(Cond::Lt), Type::BIT, &[sweeps, limit]);
        let is_short = wires.register(is_short, wires.one);
        let converges = iteration.until.as_ref().map_or(wires.zero, |until| {
            let mut passes = wires.zero;
            under(wires, restart, |wires| {
                passes = wires.pointer(until.every / iteration.chain, pass_ends, "unchecked")
            });
            let (is_due, holds) = (wires.equals(passes, 0), holds(wires, until, interface, core));
            let converges = wires.and(is_due, holds);
            wires.register(converges, wires.one)
        });

        let settles = wires.later(pass_ends, "settling");
        let (decides, is_unfinished) = (wires.later(settles, "deciding"), wires.and_not(is_short, converges));
        let (goes_on, stops) = (wires.and(decides, is_unfinished), wires.and_not(decides, is_unfinished));
        let mut begins = wires.or(starts, goes_on);
        if let Some(last) = shell.cleared_rows.checked_sub(1) {
            let is_last = wires.equals(self.cleared_row, last.into());
            let has_cleared = wires.and(self.clearing, is_last);
            wires.latch(self.clearing, begins, has_cleared);
            begins = has_cleared;
        }
        let fetches = wires.later(begins, "fetching");
        let (has_fetched, other_half) = (wires.later(fetches, "fetching"), wires.not(self.half));
        let [done, converged] = ["done", "converged"].map(|label| wires.state(Type::BIT, 0, label));
        wires.latch(self.parked, pass_ends, begins);
        wires.latch(self.resting, pass_ends, has_fetched);
        wires.latch(self.busy, starts, stops);
        wires.latch(done, stops, starts);
        wires.drive(self.half, other_half, pass_ends);
        under(wires, restart, |wires| wires.drive(converged, converges, decides));
        wires.output(Role::Done, done);

        let status = wires.concat(&[self.busy, done, converged]);
        let registers = [status, limit, sweeps].map(|register| wires.fit(register, WORD));
        wires.choose(addressed, &registers)
    }
}

/// From the second cycle after the output's beat.
fn holds(wires: &mut Wires, until: &Until, interface: &Interface, core: &Core) -> Value {
    let write =
        interface.writes.iter().position(|write| write.array == until.output).expect("an output is written");
    let [data, valid] = [Signal::Data, Signal::Valid].map(|signal| core[&Role::Write(write as u32, signal)]);
    let bits = wires.field(data, 0, until.ty.bits());
    let value = wires.register(bits, valid);
    let is_within = |range: std::ops::RangeInclusive<u128>| {
        let is_below =
            range.start().checked_sub(1).map_or(wires.zero, |below| wires.is_at_most(value, below));
        let is_up_to = wires.is_at_most(value, *range.end());
        let [is_below, is_up_to] = [is_below, is_up_to].map(|flag| wires.delay(flag, 1, wires.one));
        wires.and_not(is_up_to, is_below)
    };
    let flags: Vec<Value> = until.patterns().into_iter().map(is_within).collect();
    wires.any(flags)
}
