//! The order of the passes.

use std::borrow::Cow;

use tybec_cost::{Estimate, Figures};
use tybec_frontend::{Diagnostic, Locator, Place, Program, design};
use tybec_ir::netlist::Pipeline;
use tybec_ir::{Design, Iteration, Origin};
use tybec_isel::{Tiled, Tiling};
use tybec_opt::FastMath;

use crate::compiler::{Db, timed};
use crate::hardware::{self, Built, RESCHEDULES, cost, expand};
use crate::{Compiler, Options, Pass, Variant, explain, repetition};

pub type Diagnostics = Vec<Diagnostic<Place>>;

/// One way to build a program. Builds of the same program share what they have in common.
#[salsa::input(debug, constructor = create)]
pub struct Build {
    #[returns(copy)]
    pub program: Program,
    pub options: Options,
}

impl Build {
    pub fn new(compiler: &Compiler, program: Program, options: Options) -> Build {
        Build::create(compiler, program, options)
    }

    /// The errors and warnings of the source text.
    pub fn diagnostics(self, compiler: &Compiler) -> &[Diagnostic<Place>] {
        tybec_frontend::diagnostics(compiler, self.program(compiler))
    }

    pub fn locator(self, compiler: &Compiler) -> Locator<'_> {
        Locator::new(compiler, self.program(compiler))
    }

    /// The design as it is written, with its calls inlined.
    pub fn source_design(self, compiler: &Compiler) -> Result<&Design, Diagnostics> {
        let errors = || {
            self.diagnostics(compiler).iter().filter(|diagnostic| diagnostic.is_error()).cloned().collect()
        };
        design(compiler, self.program(compiler)).ok_or_else(errors)
    }

    /// What the engines must agree with: the design as it is written, or as `fast_math` leaves it.
    pub fn reference(self, compiler: &Compiler) -> Result<&Design, Diagnostics> {
        let source = self.source_design(compiler)?;
        let options = self.options(compiler);
        Ok(reference(compiler, self.program(compiler), options.fast_math, options.fusing()).unwrap_or(source))
    }

    pub fn iteration(self, compiler: &Compiler) -> Result<Iteration, Diagnostics> {
        repetition::resolve(&self.source_design(compiler)?.interface, self.options(compiler))
            .map_err(|error| self.placed(compiler, &error))
    }

    /// The design after the optimisations that need no device.
    pub fn sweep(self, compiler: &Compiler) -> Result<&Design, Diagnostics> {
        let source = self.source_design(compiler)?;
        Ok(sweep(compiler, self).unwrap_or(source))
    }

    /// One pass over memory: [`Build::sweep`], as many times over as it is chained.
    pub fn design(self, compiler: &Compiler) -> Result<&Design, Diagnostics> {
        self.iteration(compiler)?;
        let sweep = self.sweep(compiler)?;
        match explain::too_many_copies(sweep, self.options(compiler).variant) {
            Some(error) => Err(self.placed(compiler, &error)),
            None => Ok(chained(compiler, self).as_ref().unwrap_or(sweep)),
        }
    }

    /// [`Build::runnable`] in the instructions of [`Options::isa`], if there is one.
    pub fn tiled(self, compiler: &Compiler) -> Result<Option<&Tiled>, Diagnostics> {
        let has_set = self.options(compiler).isa.is_some();
        Ok(has_set.then(|| self.runnable(compiler)).transpose()?.and_then(|_| tiled(compiler, self).as_ref()))
    }

    /// [`Build::design`] with its lanes laid out. It splits its inputs and merges its outputs.
    pub fn in_lanes(self, compiler: &Compiler) -> Result<Cow<'_, Design>, Diagnostics> {
        let (design, lanes) = (self.design(compiler)?, self.options(compiler).variant.lanes);
        if lanes == 1 {
            return Ok(Cow::Borrowed(design));
        }
        let wide = pass(compiler, "lanes", || tybec_opt::lanes::in_source(design, lanes));
        wide.map(Cow::Owned).ok_or_else(|| self.placed(compiler, &explain::too_wide(lanes)))
    }

    /// [`Build::in_lanes`] before any fusing, for which the language has no words.
    pub fn printable(self, compiler: &Compiler) -> Result<Cow<'_, Design>, Diagnostics> {
        let options = self.options(compiler);
        let fast_math = FastMath { fuse: false, ..options.fast_math };
        Build::new(compiler, self.program(compiler), Options { fast_math, ..options.clone() })
            .in_lanes(compiler)
    }

    /// The same program and options, in another shape.
    pub fn with(self, compiler: &Compiler, variant: Variant) -> Build {
        Build::new(compiler, self.program(compiler), self.options(compiler).with(variant))
    }

    fn placed(self, compiler: &Compiler, error: &Diagnostic<Origin>) -> Diagnostics {
        vec![self.locator(compiler).diagnostic(error)]
    }

    /// [`Build::design`], if the engines and back ends can take it.
    pub fn runnable(self, compiler: &Compiler) -> Result<&Design, Diagnostics> {
        match explain::unsupported(self.source_design(compiler)?) {
            Some(error) => Err(self.placed(compiler, &error)),
            None => self.design(compiler),
        }
    }

    /// [`Build::in_lanes`] in hardware's own primitives.
    pub fn expanded(self, compiler: &Compiler) -> Result<Design, Diagnostics> {
        let options = self.options(compiler);
        self.runnable(compiler)?;
        Ok(expand(compiler, &*self.in_lanes(compiler)?, options, &options.target(options.variant.clock_mhz)))
    }

    pub fn pipeline(self, compiler: &Compiler) -> Result<&Pipeline, Diagnostics> {
        self.runnable(compiler)?;
        let outcome = built(compiler, self).as_ref().expect("the design exists");
        outcome.as_ref().map(|built| &built.pipeline).map_err(|error| self.placed(compiler, error))
    }

    pub fn estimate(self, compiler: &Compiler) -> Result<&Estimate, Diagnostics> {
        self.pipeline(compiler)?;
        Ok(estimate(compiler, self).as_ref().expect("the pipeline exists"))
    }

    pub fn figures(self, compiler: &Compiler) -> Result<Figures, Diagnostics> {
        Ok(Figures::of(self.pipeline(compiler)?, self.estimate(compiler)?))
    }

    /// The figures of the first schedule that is tried, in a third of the time.
    pub(crate) fn sketch(self, compiler: &Compiler) -> Result<Figures, Diagnostics> {
        let options = self.options(compiler);
        let Built { pipeline, estimate } = hardware::build(compiler, self.runnable(compiler)?, options, 0)
            .map_err(|error| self.placed(compiler, &error))?;
        Ok(Figures::of(&pipeline, &estimate.unwrap_or_else(|| cost(compiler, &pipeline, options))))
    }

    /// If the estimate falls short of the clock: what is in the way, and a clock that is met.
    pub fn missed_clock(self, compiler: &Compiler) -> Option<Diagnostic<Place>> {
        let (asked, missed) = (self.options(compiler).variant, self.estimate(compiler).ok()?);
        let (mut clock_mhz, mut reached) = (asked.clock_mhz, missed.fmax_mhz);
        // A slower clock packs more into each stage, so the figure has to be tried.
        while reached < clock_mhz {
            clock_mhz = if reached >= 1.0 { reached.floor() } else { reached };
            let slower = self.with(compiler, Variant { clock_mhz, ..asked });
            reached = slower.estimate(compiler).map_or(clock_mhz, |estimate| estimate.fmax_mhz);
        }
        let is_comb = self.design(compiler).ok()?.combinational_call(missed.slowest).is_some();
        let warning = || explain::missed_clock(missed, asked.clock_mhz, clock_mhz, is_comb);
        (clock_mhz < asked.clock_mhz).then(|| self.locator(compiler).diagnostic(&warning()))
    }
}

fn sweep(db: &dyn Db, build: Build) -> Option<&Design> {
    let runs = |pass| !build.options(db).skipped.contains(&pass);
    let (program, fast_math) = (build.program(db), build.options(db).fast_math);
    let fusing = build.options(db).fusing();
    let optimized =
        optimized(db, program, fast_math, fusing.clone(), runs(Pass::Simplify), runs(Pass::Balance));
    optimized.as_ref().or_else(|| reference(db, program, fast_math, fusing))
}

fn reference(db: &dyn Db, program: Program, fast_math: FastMath, fusing: Option<Tiling>) -> Option<&Design> {
    let fused = fusing.and_then(|tiling| fused(db, program, tiling).as_ref()).map(|fused| &fused.1);
    fused.or_else(|| rewritten(db, program, fast_math).as_ref()).or(design(db, program))
}

/// The design as a set of the user's fuses it, in instructions and in plain operations. `None` if it fuses nothing.
#[salsa::tracked]
fn fused(db: &dyn Db, program: Program, tiling: Tiling) -> Option<(Tiled, Design)> {
    let source = design(db, program)?;
    let reordered = pass(db, "fast-math", || tybec_opt::reassociate(source));
    let tiled = timed(db, "tile", || tybec_isel::tile(&reordered, &tiling, true));
    let fuses = tiled.calls.iter().any(|&call| tiled.instruction(call).rounds_once);
    fuses.then(|| pass(db, "inline", || tiled.inlined(|_| false))).map(|plain| (tiled, plain))
}

#[salsa::tracked]
fn tiled(db: &dyn Db, build: Build) -> Option<Tiled> {
    let options = build.options(db);
    let tiling = &options.tiling()?;
    // Once it is in plain operations, no pattern can find a fused instruction again.
    let Some((fused, _)) = options.fusing().and_then(|tiling| fused(db, build.program(db), tiling).as_ref())
    else {
        let design = chained(db, build).as_ref().or(sweep(db, build))?;
        return Some(timed(db, "tile", || tybec_isel::tile(design, tiling, false)));
    };
    Some(Tiled {
        design: chain(db, &fused.design, options).unwrap_or_else(|| fused.design.clone()),
        ..fused.clone()
    })
}

/// `None` if there is no design, or nothing is allowed.
#[salsa::tracked]
fn rewritten(db: &dyn Db, program: Program, fast_math: FastMath) -> Option<Design> {
    let source = design(db, program).filter(|_| fast_math != FastMath::default())?;
    pass(db, "fast-math", || tybec_opt::fast_math(source, fast_math, tybec_isel::contract))
}

/// `None` if there is no design, or nothing to do.
#[salsa::tracked]
fn optimized(
    db: &dyn Db,
    program: Program,
    fast_math: FastMath,
    fusing: Option<Tiling>,
    simplify: bool,
    balance: bool,
) -> Option<Design> {
    let source = reference(db, program, fast_math, fusing)?;
    let simplified = simplify.then(|| pass(db, Pass::Simplify.name(), || tybec_opt::simplify(source)));
    let balanced =
        || pass(db, Pass::Balance.name(), || tybec_opt::balance(simplified.as_ref().unwrap_or(source)));
    balance.then(balanced).or(simplified)
}

/// `None` if a pass is one sweep.
#[salsa::tracked]
fn chained(db: &dyn Db, build: Build) -> Option<Design> {
    chain(db, sweep(db, build)?, build.options(db))
}

fn chain(db: &dyn Db, sweep: &Design, options: &Options) -> Option<Design> {
    let Iteration { feeds, chain, .. } = repetition::resolve(&sweep.interface, options).ok()?;
    (chain > 1).then(|| pass(db, "chain", || tybec_opt::chain(sweep, &feeds, chain)))
}

#[salsa::tracked]
fn built(db: &dyn Db, build: Build) -> Option<Result<Built, Diagnostic<Origin>>> {
    Some(hardware::build(
        db,
        chained(db, build).as_ref().or(sweep(db, build))?,
        build.options(db),
        RESCHEDULES,
    ))
}

#[salsa::tracked]
fn estimate(db: &dyn Db, build: Build) -> Option<Estimate> {
    let Built { pipeline, estimate } = built(db, build).as_ref()?.as_ref().ok()?;
    Some(estimate.clone().unwrap_or_else(|| cost(db, pipeline, build.options(db))))
}

/// A pass yields a design, or an option of one if it may have nothing to change.
pub fn pass<T>(db: &dyn Db, name: &'static str, run: impl FnOnce() -> T) -> T
where
    for<'a> &'a T: Into<Option<&'a Design>>,
{
    let result = timed(db, name, run);
    debug_assert_eq!(
        (&result).into().map(tybec_ir::verify).unwrap_or_default(),
        Vec::<String>::new(),
        "after {name}"
    );
    result
}
