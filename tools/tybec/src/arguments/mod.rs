//! The command line, as `docs/commands.md` describes it.

mod bits;
mod generators;
pub mod isa;
mod poly;
mod sparse;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use tybec_driver::cost::{Device, Home};
use tybec_driver::ir::Cond;
pub use tybec_driver::isel::Objective;
use tybec_driver::{Multipliers, Pass, Stop, Variant};

pub use self::bits::Bits;
pub use self::generators::{Generate, Generator, Generators, Given};
pub use self::isa::Isa;
pub use self::poly::Poly;
pub use self::sparse::Sparse;

const EXAMPLES: &str = "Examples:
  tybec sor.tirl                  check it, and print a summary
  tybec sor.tirl --cost           estimate its size and speed
  tybec sor.tirl --emit verilog   write build/sor.v, with a test bench";

/// Compiles numeric streaming kernels to FPGAs.
#[derive(Parser)]
#[command(name = "tybec", version, after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    pub products: Products,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct Products {
    /// Estimate resources, clock and cycles
    #[arg(long)]
    pub cost: bool,
    /// Print the cost as JSON
    #[arg(long, requires = "cost")]
    pub json: bool,
    /// Also write the cost as a page, with charts of other numbers of lanes
    #[arg(long, value_name = "PATH", requires = "cost")]
    pub html: Option<PathBuf>,
    /// Write the design in these forms
    #[arg(long, value_name = "FORM", value_delimiter = ',')]
    pub emit: Vec<Form>,
    /// Print the instructions that would save most, as XML; --isa says what the processor already has
    #[arg(long, conflicts_with_all = ["cost", "emit"])]
    pub suggest_instructions: bool,
}

#[derive(Args)]
pub struct Running {
    #[command(flatten)]
    pub data: Data,
    /// What computes the results
    #[arg(long, default_value = "eval")]
    pub engine: Engine,
    /// The kind of file for each output, with -o
    #[arg(long, default_value = "csv", requires = "directory")]
    pub out_format: DataFormat,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the design on your data
    #[command(after_help = "Example:\n  tybec run fir.tirl --in x=samples.npy --in gain=3 -o results")]
    Run {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        running: Running,
    },
    /// Build the forward map of electrical impedance tomography for a Gmsh mesh; with --in, run it
    #[command(
        after_help = "Example:\n  tybec eit disc.msh --electrodes disc.txt --ground 40 --count 8 --emit c"
    )]
    Eit(Generate),
    /// Build a solver for the pattern of a Matrix Market file; with --in, run it
    #[command(after_help = "Example:\n  tybec solve beam.mtx --in b=load.csv")]
    Solve(Generate),
    /// Search for a certified fixed-point evaluation of a polynomial; with --in, run it
    #[command(after_help = "Example:\n  tybec poly exp.toml --objective accuracy --emit c,gappa")]
    Poly(Generate),
    /// Turn a filter on bits into word-level code; with --in, run it
    #[command(after_help = "Example:\n  tybec bits puncture.str --emit c,tsl")]
    Bits(Generate),
    /// Generate compiler, simulator, application and hardware support for RISC-V instructions
    Isa(Isa),
    /// Check that the evaluator, the C and the Verilog agree, under random stalls
    #[command(after_help = "Example:\n  tybec verify sor.tirl --simulator icarus,verilator")]
    Verify {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        data: Data,
        /// Chooses the data and the stalls
        #[arg(long, default_value_t = 1)]
        seed: u32,
    },
    /// Synthesise with Yosys, and nextpnr on ECP5, and show the result beside the estimate
    #[command(after_help = "Example:\n  tybec synth sor.tirl --clock 120")]
    Synth {
        #[command(flatten)]
        source: Source,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Stop after Yosys
        #[arg(long)]
        no_route: bool,
    },
    /// Find the fastest variant that fits; --lanes, --chain, --units, --clock and --multipliers each pin their choice
    #[command(
        after_help = "Example:\n  tybec explore heat.tirl --board kc705 --iterations 240 --html heat.html"
    )]
    Explore {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        search: Search,
    },
    /// Indent and space designs, in place
    #[command(after_help = "Example:\n  tybec fmt --check *.ty")]
    Fmt {
        /// The designs, or - to print standard input formatted [default: all in this folder]
        files: Vec<PathBuf>,
        /// Change nothing, and fail if a file would change
        #[arg(long)]
        check: bool,
    },
    /// Serve an editor, on standard input and output; costs are for the options given here
    #[command(after_help = "Example:\n  tybec lsp --board kc705 --clock 200")]
    Lsp {
        /// Define a macro in every design, or replace a constant
        #[arg(short = 'D', value_name = "NAME[=VALUE]")]
        defines: Vec<String>,
        /// Some editors pass this; it is the only transport
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// List the built-in devices, boards and instruction sets, or print the file of one
    #[command(after_help = "Example:\n  tybec devices ecp5-25f > mine.toml")]
    Devices { name: Option<String> },
    /// Print a script that completes tybec's arguments
    #[command(after_help = "Example:\n  source <(tybec completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Source {
    /// The design, or - for standard input [default: the one .ty or .tirl file in this folder]
    pub file: Option<PathBuf>,
    /// The file, where `eit`, `solve`, `poly` or `bits` stands before it
    #[arg(hide = true)]
    pub after_generator: Option<PathBuf>,
    // Not a global flag: of those, clap keeps only the ones after a subcommand if there are any.
    /// Define a macro, overriding the file's own, or replace a constant of a .ty file
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
}

#[derive(Args)]
pub struct Search {
    /// Print JSON, with every variant
    #[arg(long)]
    pub json: bool,
    /// Also write a page, with charts
    #[arg(long, value_name = "PATH")]
    pub html: Option<PathBuf>,
    /// The most lanes to try
    #[arg(long, value_name = "N", default_value_t = Search::MAX_LANES, value_parser = up_to(Variant::MAX_LANES))]
    pub max_lanes: u32,
    /// The longest chain to try, among those that divide --iterations
    #[arg(long, value_name = "C", default_value_t = 64, value_parser = up_to(Variant::MAX_CHAIN))]
    pub max_chain: u32,
    /// The clocks to try [default: five, from 0.75 to 2 times the device's usual one]
    #[arg(long, value_name = "MHZ", value_delimiter = ',', value_parser = clock, conflicts_with = "clock")]
    pub clocks: Vec<f64>,
    /// Build the best N variants in full; with 0, all figures are only screened
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=1000))]
    pub confirm: u32,
    /// Synthesise the best N, and choose among them by the result
    #[arg(long, value_name = "N", value_parser = up_to(1000))]
    pub synth: Option<u32>,
    /// Start each synthesis with this command, such as `srun`, and all at once
    #[arg(long, value_name = "CMD", requires = "synth")]
    pub launcher: Option<String>,
    /// Stop each synthesis after Yosys
    #[arg(long, requires = "synth")]
    pub no_route: bool,
}

impl Search {
    pub const MAX_LANES: u32 = 128;
}

#[derive(Args)]
pub struct Data {
    /// Input data: TABLE.csv with a column for each input, NAME=FILE (.csv, .txt, .npy), or NAME=NUMBER
    #[arg(long = "in", value_name = "DATA")]
    pub inputs: Vec<String>,
    /// What simulates the Verilog [default: Icarus for a short run, Verilator for a long one]
    #[arg(long, value_delimiter = ',')]
    pub simulator: Vec<Simulator>,
}

#[derive(Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// The folder to write to [default for --emit: build]
    #[arg(short = 'o', long = "out", global = true, value_name = "DIR")]
    pub directory: Option<PathBuf>,
    /// 0 turns every optional pass off
    #[arg(short = 'O', global = true, value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(0..=3))]
    pub optimize: u8,
    /// Turn passes off
    #[arg(long, global = true, value_name = "PASS", value_delimiter = ',', value_parser = one_of(Pass::ALL, Pass::name))]
    pub skip: Vec<Pass>,
    /// Let floats be added and multiplied in any order, and divided by way of a reciprocal
    #[arg(long, global = true)]
    pub reassociate: bool,
    /// Fuse sums of products of floats, and flush subnormals to zero
    #[arg(long, global = true)]
    pub fuse: bool,
    /// Both --reassociate and --fuse
    #[arg(long, global = true)]
    pub fast_math: bool,
    /// The name of the module and the function [default: the file's stem]
    #[arg(long, global = true, value_name = "NAME")]
    pub top: Option<String>,
    /// One of `tybec devices`, or a device file [default: the board's, or ecp5-85f]
    #[arg(long, global = true, value_name = "NAME|FILE")]
    pub device: Option<String>,
    /// One of the boards of `tybec devices`, or a board file
    #[arg(long, global = true, value_name = "NAME|FILE")]
    pub board: Option<String>,
    /// The units, memories and buses of an array [default: from the device and --units]
    #[arg(long, global = true, value_name = "FILE")]
    pub platform: Option<String>,
    /// An instruction set to tile with: one of `tybec devices`, or an XML file
    #[arg(long, global = true, value_name = "NAME|FILE")]
    pub isa: Option<String>,
    /// What a tiling, a polynomial's scheme or an order of elimination keeps small [default: count; for poly, latency]
    #[arg(long, global = true, value_parser = one_of(Objective::ALL, Objective::name))]
    pub objective: Option<Objective>,
    /// Count latency with so many instructions in a cycle, or with no N, the set's own number [default: any number]
    #[arg(long, global = true, value_name = "N", require_equals = true, value_parser = up_to(1024))]
    pub issue: Option<Option<u32>>,
    /// Leave out tready, for a system that never stalls
    #[arg(long, global = true)]
    pub no_stall: bool,
    /// Make the reset active low, named rst_n
    #[arg(long, global = true)]
    pub reset_low: bool,
    /// AXI video with lines of WIDTH elements: tuser starts a frame, and tlast ends each line
    #[arg(long, global = true, value_name = "WIDTH", value_parser = clap::value_parser!(u32).range(1..))]
    pub frame: Option<u32>,
    /// In the C, a loop of more operations than this is driven by tables
    #[arg(long, global = true, value_name = "N", default_value_t = tybec_backend_c::MAX_UNROLLED)]
    pub max_unrolled: u32,
    /// Print the time that each stage takes
    #[arg(long, global = true)]
    pub timings: bool,
    /// How to print errors and warnings
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    #[command(flatten)]
    pub shape: Shape,
    #[command(flatten)]
    pub repeats: Repeats,
    #[command(flatten)]
    pub system: System,
    #[command(flatten)]
    pub generators: Generators,
}

#[derive(Args)]
#[command(next_help_heading = "Variant (none of these changes a result)")]
pub struct Shape {
    /// The elements that the longest streams take in each cycle [default: 1]
    #[arg(long, global = true, value_name = "N", value_parser = up_to(Variant::MAX_LANES))]
    pub lanes: Option<u32>,
    /// The sweeps that one pass over memory does [default: 1]
    #[arg(long, global = true, value_name = "C", value_parser = up_to(Variant::MAX_CHAIN))]
    pub chain: Option<u32>,
    /// Share so many arithmetic units of each kind, in each lane [default: one for each operation]
    #[arg(long, global = true, value_name = "N", value_parser = up_to(Variant::MAX_UNITS))]
    pub units: Option<u32>,
    /// The clock to pipeline for [default: 100, or less on a slow device]
    #[arg(long, global = true, value_name = "MHZ", value_parser = clock)]
    pub clock: Option<f64>,
    /// What products are built from [default: dsp]
    #[arg(long, global = true, value_name = "KIND", value_parser = one_of(Multipliers::ALL, Multipliers::name))]
    pub multipliers: Option<Multipliers>,
}

#[derive(Args)]
#[command(next_help_heading = "Iteration")]
pub struct Repeats {
    /// Run the design so many times, each on the last one's results [default: one pass]
    #[arg(long, global = true, value_name = "K", value_parser = up_to(1 << 30))]
    pub iterations: Option<u32>,
    /// An output that is an input of the next sweep [default: the only pairs that fit]
    #[arg(long, global = true, value_name = "OUTPUT=INPUT", value_delimiter = ',', value_parser = feed)]
    pub feed: Vec<(String, String)>,
    /// Stop early, as in 'error<1e-6'; there are also <=, > and >=
    #[arg(long, global = true, value_name = "TEST", value_parser = stop)]
    pub until: Option<Stop>,
    /// The sweeps between tests of --until [default: 1]
    #[arg(long, global = true, value_name = "SWEEPS", value_parser = up_to(1 << 30))]
    pub check_every: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "System")]
pub struct System {
    /// Where the data lives between passes [default: the board's DRAM, or else its host]
    #[arg(long, global = true, value_name = "PLACE", value_parser = one_of(Home::ALL, Home::name))]
    pub data: Option<Home>,
    /// Wrap the core in on-chip memories, with an AXI4-Lite port and a C header for the host
    #[arg(long, global = true, value_name = "KIND")]
    pub shell: Option<ShellKind>,
    /// The configurations of the device that a pass needs: NR in the EWGT formula
    #[arg(long, global = true, value_name = "NR", default_value_t = 1, value_parser = up_to(1 << 20))]
    pub configurations: u32,
    /// The time to load each: TR in the EWGT formula
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 0.0, value_parser = seconds)]
    pub reconfiguration_time: f64,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ShellKind {
    Onchip,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Form {
    Verilog,
    C,
    Tirl,
    Dot,
    /// poly: a certificate of the error bound
    Gappa,
    /// bits: the decomposition, as a sketch
    Tsl,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    Eval,
    C,
    Verilog,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Simulator {
    Icarus,
    Verilator,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DataFormat {
    Csv,
    Npy,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    Human,
    Json,
}

impl Products {
    pub fn are_wanted(&self) -> bool {
        self.cost || !self.emit.is_empty() || self.suggest_instructions
    }
}

/// Ends the program as clap does for any wrong usage.
pub fn misuse(message: &str) -> ! {
    <Arguments as clap::CommandFactory>::command()
        .error(clap::error::ErrorKind::ArgumentConflict, message)
        .exit()
}

impl Shared {
    /// The arguments that give these options again, but for the variant's own and those that change no design.
    pub fn flags(&self, defines: &[String]) -> Vec<String> {
        let (Repeats { iterations, feed, until, check_every }, system) = (&self.repeats, &self.system);
        let text = |number: &Option<u32>| number.map(|number| number.to_string());
        let test = |Stop { output, cond, above, bound, .. }: &Stop| {
            format!(
                "{output}{}{}{bound}",
                if *above { ">" } else { "<" },
                if *cond == Cond::Le { "=" } else { "" }
            )
        };
        let once = [
            ("-O", (self.optimize == 0).then(|| "0".into())),
            ("--top", self.top.clone()),
            ("--device", self.device.clone()),
            ("--board", self.board.clone()),
            ("--platform", self.platform.clone()),
            ("--isa", self.isa.clone()),
            ("--objective", self.objective.map(|objective| objective.name().into())),
            ("--frame", text(&self.frame)),
            ("--iterations", text(iterations)),
            ("--until", until.as_ref().map(test)),
            ("--check-every", text(check_every)),
            ("--data", system.data.map(|home| home.name().into())),
            ("--shell", system.shell.map(|ShellKind::Onchip| "onchip".into())),
            ("--configurations", text(&Some(system.configurations).filter(|&count| count > 1))),
            (
                "--reconfiguration-time",
                (system.reconfiguration_time > 0.0).then(|| system.reconfiguration_time.to_string()),
            ),
        ];
        let valued = (defines.iter().map(|define| ("-D", define.clone())))
            .chain(once.into_iter().filter_map(|(flag, value)| Some((flag, value?))))
            .chain(feed.iter().map(|(output, input)| ("--feed", format!("{output}={input}"))))
            .chain(self.skip.iter().map(|pass| ("--skip", pass.name().into())));
        let switches = [
            ("--reassociate", self.reassociate),
            ("--fuse", self.fuse),
            ("--fast-math", self.fast_math),
            ("--no-stall", self.no_stall),
            ("--reset-low", self.reset_low),
        ];
        let switches = switches.into_iter().filter(|switch| switch.1).map(|switch| switch.0.into());
        valued
            .flat_map(|(flag, value)| [flag.into(), value])
            .chain(switches)
            .chain(self.issue.map(|issue| issue.map_or("--issue".into(), |issue| format!("--issue={issue}"))))
            .chain(self.generators.flags())
            .collect()
    }
}

fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find =
        move |text: String| all.into_iter().find(|&each| name(each) == text).ok_or("there is no such value");
    PossibleValuesParser::new(all.map(name)).try_map(find)
}

fn up_to(most: u32) -> impl TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=i64::from(most))
}

fn feed(text: &str) -> Result<(String, String), &'static str> {
    let (output, input) = text.split_once('=').ok_or("write OUTPUT=INPUT")?;
    Ok((output.into(), input.into()))
}

fn stop(text: &str) -> Result<Stop, &'static str> {
    let (output, rest) = text
        .split_once(['<', '>'])
        .ok_or("write 'OUTPUT<VALUE', in quotes so that the shell keeps the sign")?;
    let (cond, bound) = rest.strip_prefix('=').map_or((Cond::Lt, rest), |bound| (Cond::Le, bound));
    let above = text[output.len()..].starts_with('>');
    Ok(Stop { output: output.into(), cond, above, bound: bound.trim().into(), every: 1 })
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.0..=1e6).contains(seconds))
        .ok_or("give a number of seconds from 0 to 1e6")
}

fn clock(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|mhz| Device::CLOCKS_MHZ.contains(mhz))
        .ok_or("give a number of MHz from 0.1 to 2000")
}
