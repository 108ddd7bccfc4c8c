//! The design that a command works on, with its options.

use std::path::{Path, PathBuf};

use tybec_driver::cost::{Board, Deployment, Home};
use tybec_driver::frontend::{Code, Diagnostic, Language, Pins, SourceFile, diagnostics, elaborate};
use tybec_driver::ir::netlist::{Pipeline, Protocol};
use tybec_driver::ir::{Iteration, names};
use tybec_driver::isel::Tiled;
use tybec_driver::{Build, Compiler, Multipliers, Options, Pass, Repetition, Variant, opt};

use crate::arguments::{Arguments, Generator, Shared, Source, System, misuse};
use crate::failure::{Failure, Result, Terminal};
use crate::files::{self, Folder};
use crate::platform::Platform;
use crate::problem::{Filter, Problem, Request, Solve};
use crate::tiling;

/// Longer names make file names that some systems refuse.
const MAX_TOP: usize = 200;

pub struct Project<'t> {
    pub terminal: &'t Terminal,
    pub compiler: &'t Compiler,
    pub build: Build,
    /// What the design was traced from, unless it is written.
    pub problem: Option<Problem>,
    pub top: String,
    /// The files read so far, the design first, which nothing may write over.
    pub inputs: Vec<PathBuf>,
    pub directory: Option<&'t Path>,
    max_unrolled: u32,
    /// What `--issue` was given, if it was.
    pub issue: Option<Option<u32>>,
    /// The arguments that, with a variant's, build the design again.
    pub flags: Vec<String>,
}

impl<'t> Project<'t> {
    pub fn open(terminal: &'t Terminal, source: &Source, arguments: &'t Arguments) -> Result<Project<'t>> {
        let before_command = arguments.source.defines.iter().filter(|_| arguments.command.is_some());
        let defines: Vec<String> = before_command.chain(&source.defines).cloned().collect();
        let (path, generator) = source.resolve();
        Project::of(
            terminal,
            path.map_or_else(only_design, |path| Ok(path.into()))?,
            generator,
            &defines,
            &arguments.shared,
        )
    }

    /// Reads and checks the design, and shows its warnings.
    pub fn of(
        terminal: &'t Terminal,
        path: PathBuf,
        generator: Option<Generator>,
        defines: &[String],
        shared: &'t Shared,
    ) -> Result<Project<'t>> {
        let takes_defines = matches!(generator, None | Some(Generator::Bits));
        if let Some(flag) =
            shared.generators.stray(generator).or((!takes_defines && !defines.is_empty()).then_some("-D"))
        {
            misuse(&format!("{flag} means nothing for '{}'", path.display()));
        }
        let is_tiled = shared.isa.is_some() || generator == Some(Generator::Poly);
        if !is_tiled && (shared.issue.is_some() || (shared.objective.is_some() && generator.is_none())) {
            misuse("--objective and --issue are for an instruction set: add --isa");
        }
        let compiler = &terminal.compiler;
        let text = compiler
            .timed("read", || files::read_text(&path))
            .map_err(|error| files::cannot_read(&path, &error))?;
        let is_stdin = path == Path::new("-");
        let file = SourceFile::new(
            compiler,
            if is_stdin { "<stdin>".into() } else { path.to_string_lossy().into() },
            text,
        );
        let stem =
            if is_stdin { "kernel".into() } else { path.file_stem().unwrap_or_default().to_string_lossy() };
        let platform = Platform::open(compiler, shared)?;
        let (mut options, top) = (options_on(&platform, shared)?, top(shared.top.as_deref(), &stem)?);
        let mut inputs: Vec<PathBuf> = [path].into_iter().chain(platform.files).collect();
        let analyse = |generator| {
            let request = Request { compiler, file, defines, shared, options: &options, inputs: &mut inputs };
            compiler.timed("analyse", || Problem::open(generator, request))
        };
        let problem = generator.map(analyse).transpose()?;
        let program = match &problem {
            Some(problem) => compiler.adopt(file.path(compiler), compiler.timed("trace", || problem.trace())),
            None => compiler.program(file, defines),
        };
        // The certificate is for these very instructions, which nothing may fuse again.
        options.isa.take_if(|_| generator == Some(Generator::Poly));
        // A traced solve has no order of operations that its user chose.
        options.fast_math.reassociate |= matches!(problem, Some(Problem::Solve(_))) && shared.optimize > 0;
        let diagnostics = compiler.timed("parse and check", || diagnostics(compiler, program));
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(diagnostics.to_vec().into());
        }
        terminal.report(diagnostics);
        let build =
            Build::new(compiler, program, overriding(options, &elaborate(compiler, program).pins, shared)?);
        inputs.extend(compiler.included());
        let (directory, flags) = (shared.directory.as_deref(), shared.flags(defines));
        Ok(Project {
            terminal,
            compiler,
            build,
            problem,
            top,
            inputs,
            directory,
            max_unrolled: shared.max_unrolled,
            issue: shared.issue,
            flags,
        })
    }

    pub fn solve(&self) -> Option<&Solve> {
        self.problem.as_ref()?.as_solve()
    }

    pub fn filter(&self) -> Option<&Filter> {
        self.problem.as_ref()?.as_filter()
    }

    /// The design in instructions, if it has a set.
    pub fn tiled(&self) -> Result<Option<&Tiled>> {
        match &self.problem {
            Some(Problem::Filter(_)) => Ok(None),
            Some(Problem::Polynomial(polynomial)) if self.build.options(self.compiler).variant.chain == 1 => {
                Ok(Some(polynomial.tiled()))
            }
            _ => Ok(self.build.tiled(self.compiler)?),
        }
    }

    pub fn pipeline(&self) -> Result<&'t Pipeline> {
        Ok(self.build.pipeline(self.compiler)?)
    }

    pub fn iteration(&self) -> Result<Iteration> {
        Ok(self.build.iteration(self.compiler)?)
    }

    /// What the Verilog does when it is started: every pass in a shell, and otherwise one.
    pub fn hardware_iteration(&self) -> Result<Iteration> {
        let iteration = self.iteration()?;
        Ok(if self.build.options(self.compiler).has_shell() { iteration } else { iteration.one_pass() })
    }

    pub fn warn_of_missed_clock(&self) {
        self.terminal.report(self.build.missed_clock(self.compiler).as_slice());
    }

    /// The folder that `-o` names, or else a temporary one.
    pub fn folder(&self) -> Result<Folder> {
        Folder::new(self.directory, &self.inputs)
    }

    /// Writes `TOP.v`, and the memory images that it reads.
    pub fn write_verilog(&self, folder: &Folder) -> Result<Vec<PathBuf>> {
        let (pipeline, locator) = (self.pipeline()?, self.build.locator(self.compiler));
        let write = || {
            folder.write(&format!("{}.v", self.top), |out| {
                tybec_backend_verilog::module(pipeline, &self.top, &locator, out)
            })
        };
        let module = self.compiler.timed("print Verilog", write);
        let images = tybec_backend_verilog::images(pipeline, &self.top)
            .map(|(name, text)| folder.write_bytes(&name, text));
        [module].into_iter().chain(images).collect()
    }

    /// Writes `TOP.c` and `TOP.h`.
    pub fn write_c(&self, folder: &Folder) -> Result<[PathBuf; 2]> {
        let (design, top) = (self.build.runnable(self.compiler)?, &self.top);
        let (tiled, locator) = (self.tiled()?, self.build.locator(self.compiler));
        let source = self.compiler.timed("print C", || {
            if let Some(filter) = self.filter() {
                return filter.c(top);
            }
            let (with_calls, instructions) = tiled.map(tiling::calls).unzip();
            let (design, instructions) =
                (with_calls.as_ref().unwrap_or(design), instructions.unwrap_or_default());
            tybec_backend_c::print_tiled(
                design,
                &instructions,
                top,
                &locator,
                opt::routine,
                self.max_unrolled,
            )
        });
        Ok([
            folder.write_bytes(&format!("{top}.c"), source.code)?,
            folder.write_bytes(&format!("{top}.h"), source.header)?,
        ])
    }
}

pub fn options(compiler: &Compiler, shared: &Shared) -> Result<Options> {
    overriding(options_on(&Platform::open(compiler, shared)?, shared)?, &Pins::default(), shared)
}

/// The flags win over the choices of the file.
pub fn overriding(options: Options, pins: &Pins, shared: &Shared) -> Result<Options> {
    let mut options = options.pinned(pins);
    options.variant.lanes = shared.shape.lanes.unwrap_or(options.variant.lanes);
    let (message, remedy) = match (&mut options.repetition, shared.repeats.check_every) {
        (Repetition { sweeps: None, until: Some(_), .. }, _) => {
            ("`--until` needs a limit on the sweeps", "add `--iterations`")
        }
        (Repetition { until: None, .. }, Some(_)) => ("`--check-every` has no test to make", "add `--until`"),
        (Repetition { until, .. }, every) => {
            until.iter_mut().for_each(|until| until.every = every.unwrap_or(until.every));
            return Ok(options);
        }
    };
    Err(Failure::new(Code::Option, message, remedy))
}

fn options_on(Platform { device, board, array, isa, .. }: &Platform, shared: &Shared) -> Result<Options> {
    let (shape, repeats) = (&shared.shape, &shared.repeats);
    Ok(Options {
        skipped: if shared.optimize == 0 { Pass::ALL.to_vec() } else { shared.skip.clone() },
        fast_math: opt::FastMath {
            reassociate: shared.reassociate || shared.fast_math,
            fuse: shared.fuse || shared.fast_math,
        },
        variant: Variant {
            lanes: shape.lanes.unwrap_or(1),
            chain: shape.chain.unwrap_or(1),
            units: shape
                .units
                .or(array.as_ref().map(|array| array.counts.into_iter().flatten().fold(1, u32::max))),
            clock_mhz: shape.clock.unwrap_or(device.default_clock_mhz),
            multipliers: shape.multipliers.unwrap_or(Multipliers::Dsp),
        },
        repetition: Repetition {
            sweeps: repeats.iterations,
            feeds: repeats.feed.clone(),
            until: repeats.until.clone(),
        },
        device: device.clone(),
        isa: isa.clone(),
        objective: shared.objective.unwrap_or_default(),
        platform: array.clone().unwrap_or_default(),
        deployment: deployment(board, &shared.system)?,
        protocol: Protocol { no_stall: shared.no_stall, reset_low: shared.reset_low, line: shared.frame },
    })
}

fn deployment(board: &Option<Board>, system: &System) -> Result<Deployment> {
    let (message, remedy) = match (system.data, board) {
        (Some(Home::Host | Home::Dram), _) if system.shell.is_some() => {
            ("`--shell onchip` keeps the data on the chip".into(), "leave out `--data` or `--shell`")
        }
        (Some(home @ (Home::Host | Home::Dram)), None) => (
            format!("`--data {}` needs a board's bandwidths", home.name()),
            "add `--board`; `tybec devices` lists them",
        ),
        (Some(Home::Dram), Some(Board { name, dram_gb_s: None, .. })) => {
            (format!("the board `{name}` has no DRAM"), "use `--data host` or `--data onchip`")
        }
        _ => {
            return Ok(Deployment {
                board: board.clone(),
                home: system.shell.map(|_| Home::Chip).or(system.data),
                configurations: system.configurations,
                reconfiguration_time: system.reconfiguration_time,
            });
        }
    };
    Err(Failure::new(Code::Option, message, remedy))
}

/// Those in the current folder, in order.
pub fn designs() -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(".").map_err(|error| files::cannot_read(Path::new("."), &error))?;
    let is_design = |path: &PathBuf| Language::by_extension(&path.to_string_lossy()).is_some();
    let mut designs: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.file_name().into()).filter(is_design).collect();
    designs.sort();
    Ok(designs)
}

fn only_design() -> Result<PathBuf> {
    let found = match &designs()?[..] {
        [only] => return Ok(only.clone()),
        [] => "this folder has no .ty or .tirl file".into(),
        [first, second, ..] => format!(
            "this folder has several designs, such as `{}` and `{}`",
            first.display(),
            second.display()
        ),
    };
    Err(Failure::new(
        Code::File,
        format!("no design is named, and {found}"),
        "name one: `tybec FILE`; `tybec --help` says more",
    ))
}

fn top(chosen: Option<&str>, stem: &str) -> Result<String> {
    match chosen {
        Some(name) if !names::is_free(name) || name.len() > MAX_TOP => {
            let remedy = format!(
                "choose a short name that neither language uses, such as `{:.MAX_TOP$}`",
                names::top(name)
            );
            Err(Failure::new(
                Code::Option,
                format!("`{name}` cannot name both a C function and a Verilog module"),
                remedy,
            ))
        }
        Some(name) => Ok(name.into()),
        None => Ok(format!("{:.MAX_TOP$}", names::top(stem))),
    }
}
