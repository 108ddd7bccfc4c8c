//! What to say of a design that is too large as a pipeline.

use tybec_cost::{Area, Figures};
use tybec_ir::{Arith, Op, ValueMap};
use tybec_opt::Share;

use crate::hardware::{array_units, cost};
use crate::{Build, Compiler, Diagnostics, Variant, explain, units};

/// No array's program has been seen to take fewer for an operation.
const LEAST_PROGRAM_BITS: u64 = 24;
/// About how many times a unit's own area its tile takes, with its memories and multiplexers.
const TILE_FACTOR: f64 = 3.0;

/// A unit of each function that the design has, and how many operations it stands for.
struct Census {
    units: Vec<(Figures, u64)>,
    longest_chain: u64,
}

impl Build {
    /// The figures of a pipeline that is not worth building, as the sum of its operations. `None` if it is worth it.
    pub fn rough_figures(self, compiler: &Compiler) -> Result<Option<Figures>, Diagnostics> {
        let (design, options) = (self.runnable(compiler)?, self.options(compiler));
        // Only floats have units that stand for nearly all of the area.
        let is_solve = self.program(compiler).trace(compiler).is_some()
            && design.interface.inputs.iter().any(|input| input.ty.is_float());
        if options.variant.units.is_some()
            || !(explain::too_large(design, options).is_some() || (is_solve && design.is_large()))
        {
            return Ok(None);
        }
        let (Census { units, longest_chain }, lanes) = (self.census(compiler)?, options.variant.lanes);
        let times = |(unit, count): &(Figures, u64)| {
            Area::from_array(unit.area.to_array().map(|each| each * count * u64::from(lanes)))
        };
        Ok(Some(Figures {
            area: units.iter().map(times).fold(Area::default(), |all, next| all + next),
            is_mapped: false,
            fmax_mhz: units.iter().map(|unit| unit.0.fmax_mhz).fold(f64::MAX, f64::min),
            latency: longest_chain,
            cycles: longest_chain + design.interface.most_beats().div_ceil(lanes.into()),
            interval: 1,
        }))
    }

    /// The most units, of the powers of two, with which it is built and found to fit.
    pub fn units_that_fit(self, compiler: &Compiler) -> Option<u32> {
        let with =
            |units| self.with(compiler, Variant { units: Some(units), ..self.options(compiler).variant });
        let (options, Census { units, .. }) = (with(1).options(compiler), self.census(compiler).ok()?);
        let (busiest, work) = units.iter().max_by_key(|unit| unit.1)?;
        let is_array = array_units(self.design(compiler).ok()?, options).is_some();
        if is_array && work * LEAST_PROGRAM_BITS > options.device.memory_bits() {
            return None;
        }
        let share = busiest.area.shares(options.device.capacity).into_iter().fold(0.0, f64::max);
        let room = 1.0
            / (share
                * f64::from(options.variant.lanes * options.variant.chain)
                * if is_array { TILE_FACTOR } else { 1.0 });
        let most = (room as u64).min(work / 2).clamp(1, Variant::MAX_UNITS.into());
        for units in (0..=most.ilog2()).rev().map(|power| 1 << power) {
            let build = with(units);
            let (estimate, pipeline) = (build.estimate(compiler).ok()?, build.pipeline(compiler).ok()?);
            // Fewer units would not shorten the program.
            match pipeline.array() {
                _ if estimate.fits => return Some(units),
                Some(array) if array.program_bits > options.device.memory_bits() => return None,
                _ => {}
            }
        }
        None
    }

    fn census(self, compiler: &Compiler) -> Result<Census, Diagnostics> {
        let (design, options) = (self.runnable(compiler)?, self.options(compiler));
        let Some((shared, pools)) = tybec_opt::share(design, Share::Costly(0)) else {
            return Ok(Census { units: Vec::new(), longest_chain: 0 });
        };
        let price = |pool| {
            let body = units::body(compiler, pool, options, &options.target(options.variant.clock_mhz));
            (Figures::of(&body, &cost(compiler, &body, options)), 0)
        };
        let (graph, mut ends) = (&shared.graph, ValueMap::<u64>::new());
        let mut census = Census { units: pools.iter().map(price).collect(), longest_chain: 0 };
        for &value in shared.order().values() {
            ends[value] = graph.operands(value).iter().map(|&operand| ends[operand]).max().unwrap_or(0);
            if let Op::Arith(Arith::Unit(pool)) = graph.op(value) {
                let (unit, count) = &mut census.units[usize::from(pool)];
                *count +=
                    (graph.operands(value).len() / pools[usize::from(pool)].function.ports().len()) as u64;
                ends[value] += unit.latency;
            }
            census.longest_chain = census.longest_chain.max(ends[value]);
        }
        Ok(census)
    }
}
