//! The order of the passes.

use tybec_cost::{Device, Estimate};
use tybec_frontend::{Diagnostic, Locator, Place, Program, elaborate};
use tybec_ir::netlist::{Pipeline, Protocol};
use tybec_ir::{Design, Origin};
use tybec_opt::FastMath;

use crate::compiler::{Db, timed};
use crate::{Compiler, explain};

pub type Diagnostics = Vec<Diagnostic<Place>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The optional passes to leave out. None of them changes a result.
    pub skipped: Vec<Pass>,
    pub fast_math: FastMath,
    pub device: Device,
    pub clock_mhz: f64,
    pub protocol: Protocol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    Simplify,
    Balance,
    Hoist,
    Trim,
}

/// One way to build a program. Builds of the same program share what they have in common.
#[salsa::input(debug, constructor = create)]
pub struct Build {
    #[returns(copy)]
    pub program: Program,
    pub options: Options,
}

impl Pass {
    pub const ALL: [Pass; 4] = [Pass::Simplify, Pass::Balance, Pass::Hoist, Pass::Trim];

    pub fn name(self) -> &'static str {
        match self {
            Pass::Simplify => "simplify",
            Pass::Balance => "balance",
            Pass::Hoist => "hoist",
            Pass::Trim => "trim",
        }
    }
}

impl Options {
    pub const DEFAULT_CLOCK_MHZ: f64 = 100.0;
}

impl Default for Options {
    fn default() -> Self {
        let device = Device::built_in(Device::DEFAULT).expect("the default device is built in");
        Options {
            skipped: Vec::new(),
            fast_math: FastMath::default(),
            device,
            clock_mhz: Options::DEFAULT_CLOCK_MHZ,
            protocol: Protocol::default(),
        }
    }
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
        elaborate(compiler, self.program(compiler)).design.as_ref().ok_or_else(errors)
    }

    /// What the engines must agree with: the design as it is written, or as `fast_math` leaves it.
    pub fn reference(self, compiler: &Compiler) -> Result<&Design, Diagnostics> {
        let source = self.source_design(compiler)?;
        Ok(reference(compiler, self.program(compiler), self.options(compiler).fast_math).unwrap_or(source))
    }

    /// The design after the passes that need no device.
    pub fn design(self, compiler: &Compiler) -> Result<&Design, Diagnostics> {
        let source = self.source_design(compiler)?;
        Ok(design(compiler, self).unwrap_or(source))
    }

    /// [`Build::design`] before any fusing, for which the language has no words.
    pub fn printable(self, compiler: &Compiler) -> Result<&Design, Diagnostics> {
        let options = self.options(compiler);
        let fast_math = FastMath { fuse: false, ..options.fast_math };
        Build::new(compiler, self.program(compiler), Options { fast_math, ..options.clone() })
            .design(compiler)
    }

    /// [`Build::design`], if the engines and back ends can take it.
    pub fn runnable(self, compiler: &Compiler) -> Result<&Design, Diagnostics> {
        match explain::unsupported(self.source_design(compiler)?) {
            Some(error) => Err(vec![self.locator(compiler).diagnostic(&error)]),
            None => self.design(compiler),
        }
    }

    /// The design in hardware's own primitives, as the scheduler gets it.
    pub fn expanded(self, compiler: &Compiler) -> Result<Design, Diagnostics> {
        Ok(expand(compiler, self.runnable(compiler)?, self.options(compiler)))
    }

    pub fn pipeline(self, compiler: &Compiler) -> Result<&Pipeline, Diagnostics> {
        self.runnable(compiler)?;
        let outcome = pipeline(compiler, self).as_ref().expect("the design exists");
        outcome.as_ref().map_err(|error| vec![self.locator(compiler).diagnostic(error)])
    }

    pub fn estimate(self, compiler: &Compiler) -> Result<&Estimate, Diagnostics> {
        self.pipeline(compiler)?;
        Ok(estimate(compiler, self).as_ref().expect("the pipeline exists"))
    }

    /// If the estimate falls short of the clock: what is in the way, and a clock that is met.
    pub fn missed_clock(self, compiler: &Compiler) -> Option<Diagnostic<Place>> {
        let (options, missed) = (self.options(compiler), self.estimate(compiler).ok()?);
        let (mut clock_mhz, mut reached) = (options.clock_mhz, missed.fmax_mhz);
        // A slower clock packs more into each stage, so the figure has to be tried.
        while reached < clock_mhz {
            clock_mhz = if reached >= 1.0 { reached.floor() } else { reached };
            let slower =
                Build::new(compiler, self.program(compiler), Options { clock_mhz, ..options.clone() });
            reached = slower.estimate(compiler).map_or(clock_mhz, |estimate| estimate.fmax_mhz);
        }
        let is_comb = self.design(compiler).ok()?.combinational_call(missed.slowest).is_some();
        let warning = || explain::missed_clock(missed, options.clock_mhz, clock_mhz, is_comb);
        (clock_mhz < options.clock_mhz).then(|| self.locator(compiler).diagnostic(&warning()))
    }
}

fn design(db: &dyn Db, build: Build) -> Option<&Design> {
    let runs = |pass| !build.options(db).skipped.contains(&pass);
    let (program, fast_math) = (build.program(db), build.options(db).fast_math);
    let optimized = optimized(db, program, fast_math, runs(Pass::Simplify), runs(Pass::Balance));
    optimized.as_ref().or(reference(db, program, fast_math))
}

fn reference(db: &dyn Db, program: Program, fast_math: FastMath) -> Option<&Design> {
    rewritten(db, program, fast_math).as_ref().or(elaborate(db, program).design.as_ref())
}

/// `None` if there is no design, or nothing is allowed.
#[salsa::tracked]
fn rewritten(db: &dyn Db, program: Program, fast_math: FastMath) -> Option<Design> {
    let source = elaborate(db, program).design.as_ref().filter(|_| fast_math != FastMath::default())?;
    pass(db, "fast-math", || tybec_opt::fast_math(source, fast_math))
}

/// `None` if there is no design, or nothing to do.
#[salsa::tracked]
fn optimized(
    db: &dyn Db,
    program: Program,
    fast_math: FastMath,
    simplify: bool,
    balance: bool,
) -> Option<Design> {
    let source = reference(db, program, fast_math)?;
    let simplified = simplify.then(|| pass(db, Pass::Simplify.name(), || Some(tybec_opt::simplify(source))));
    let simplified = simplified.flatten();
    let balanced =
        || pass(db, Pass::Balance.name(), || Some(tybec_opt::balance(simplified.as_ref().unwrap_or(source))));
    balance.then(balanced).flatten().or(simplified)
}

#[salsa::tracked]
fn pipeline(db: &dyn Db, build: Build) -> Option<Result<Pipeline, Diagnostic<Origin>>> {
    let (options, design) = (build.options(db), design(db, build)?);
    let schedule = |design: &Design| {
        let (expanded, target) = (expand(db, design, options), options.device.target(options.clock_mhz));
        timed(db, "schedule", || tybec_sched::pipeline(&expanded, &target, options.protocol))
    };
    let interval =
        |outcome: &Result<Pipeline, _>| outcome.as_ref().map_or(u32::MAX, |pipeline| pipeline.interval);
    let mut outcome = schedule(design);
    // Hoisting can take more multipliers, so it is kept only if it speeds a recurrence up.
    if interval(&outcome) > 1 && !options.skipped.contains(&Pass::Hoist) {
        let hoisted = pass(db, Pass::Hoist.name(), || Some(tybec_opt::balance(&tybec_opt::hoist(design))))?;
        outcome = std::cmp::min_by_key(outcome, schedule(&hoisted), interval);
    }
    Some(outcome.map_err(|refusal| explain::refusal(&refusal, options)))
}

#[salsa::tracked]
fn estimate(db: &dyn Db, build: Build) -> Option<Estimate> {
    let pipeline = pipeline(db, build).as_ref()?.as_ref().ok()?;
    Some(timed(db, "cost", || tybec_cost::estimate(pipeline, &build.options(db).device)))
}

/// Trimming first keeps products narrow; trimming again drops what the expansions made and never read.
fn expand(db: &dyn Db, design: &Design, options: &Options) -> Design {
    let target = options.device.target(options.clock_mhz);
    let trims = !options.skipped.contains(&Pass::Trim);
    let trim =
        |design: &Design| trims.then(|| pass(db, Pass::Trim.name(), || tybec_opt::trim(design))).flatten();
    let expanded = {
        let trimmed = trim(design);
        let expanded =
            pass(db, "expand", || Some(tybec_opt::expand(trimmed.as_ref().unwrap_or(design), &target)));
        expanded.expect("expansion always rewrites")
    };
    let expanded = trim(&expanded).unwrap_or(expanded);
    match pass(db, "cut", || tybec_opt::cut(&expanded, &target)) {
        Some(pieces) => trim(&pieces).unwrap_or(pieces),
        None => expanded,
    }
}

/// A pass yields `None` if it has nothing to change.
fn pass(db: &dyn Db, name: &'static str, run: impl FnOnce() -> Option<Design>) -> Option<Design> {
    let design = timed(db, name, run)?;
    debug_assert_eq!(tybec_ir::verify(&design), Vec::<String>::new(), "after {name}");
    Some(design)
}
