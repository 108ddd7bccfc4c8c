//! The hardware of shared units.

use rustc_hash::FxHashMap;
use tybec_ir::netlist::{Pipeline, Protocol};
use tybec_ir::target::Target;
use tybec_ir::units::{Pool, Unit};

use crate::Options;
use crate::compiler::Db;
use crate::hardware::refine;

pub fn build(db: &dyn Db, pools: &[Pool], options: &Options, target: &Target) -> Vec<Unit> {
    let mut bodies = FxHashMap::default();
    let unit = |pool: &Pool| {
        let body: &Pipeline =
            bodies.entry(pool.function.clone()).or_insert_with(|| body(db, pool, options, target));
        Unit {
            pool: pool.clone(),
            body: body.netlist.clone(),
            latency: body.timetable.exits[0].latency + pool.function.lag(),
        }
    };
    pools.iter().map(unit).collect()
}

/// A unit must take a beat in every cycle. If its accumulator is too slow for that, it misses the clock instead.
pub fn body(db: &dyn Db, pool: &Pool, options: &Options, target: &Target) -> Pipeline {
    let periods =
        std::iter::successors(Some(target.period), |period| period.checked_add(period.div_ceil(10)));
    let attempt = |period| {
        let target = Target { period, ..target.clone() };
        let design = refine(db, tybec_opt::unit(&pool.function, pool.origin, &target), options, &target);
        tybec_sched::pipeline(&design, &[], &target, Protocol { no_stall: true, ..Protocol::default() }, None)
            .ok()
    };
    periods.into_iter().find_map(attempt).expect("some clock is slow enough")
}
