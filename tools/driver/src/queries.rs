//! The order of the passes.

use tybec_cost::{Board, Device, Estimate};
use tybec_frontend::{Diagnostic, Locator, Place, Program, elaborate};
use tybec_ir::netlist::{Pipeline, Protocol};
use tybec_ir::{Design, Origin};
use tybec_opt::FastMath;

use crate::compiler::{Db, timed};
use crate::hardware::{self, Built, cost, expand};
use crate::{Compiler, explain};

pub type Diagnostics = Vec<Diagnostic<Place>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The optional passes to leave out. None of them changes a result.
    pub skipped: Vec<Pass>,
    pub fast_math: FastMath,
    pub device: Device,
    pub board: Option<Board>,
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

impl Default for Options {
    fn default() -> Self {
        let device = Device::built_in(Device::DEFAULT).expect("the default device is built in");
        Options {
            skipped: Vec::new(),
            fast_math: FastMath::default(),
            clock_mhz: device.default_clock_mhz,
            device,
            board: None,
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
        let options = self.options(compiler);
        Ok(expand(compiler, self.runnable(compiler)?, options, &options.device.target(options.clock_mhz)))
    }

    pub fn pipeline(self, compiler: &Compiler) -> Result<&Pipeline, Diagnostics> {
        self.runnable(compiler)?;
        let outcome = built(compiler, self).as_ref().expect("the design exists");
        outcome
            .as_ref()
            .map(|built| &built.pipeline)
            .map_err(|error| vec![self.locator(compiler).diagnostic(error)])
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
    let simplified = simplify.then(|| pass(db, Pass::Simplify.name(), || tybec_opt::simplify(source)));
    let balanced =
        || pass(db, Pass::Balance.name(), || tybec_opt::balance(simplified.as_ref().unwrap_or(source)));
    balance.then(balanced).or(simplified)
}

#[salsa::tracked]
fn built(db: &dyn Db, build: Build) -> Option<Result<Built, Diagnostic<Origin>>> {
    let options = build.options(db);
    Some(
        hardware::build(db, design(db, build)?, options)
            .map_err(|refusal| explain::refusal(&refusal, options)),
    )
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
