//! How an instruction's ports meet its pipeline.

use tybec_driver::ir::netlist::{Pipeline, Role, Signal};
use tybec_driver::ir::{Design, Op, Stream};
use tybec_driver::opt::lanes;
use tybec_driver::{Build, Compiler, Diagnostics, Variant, cost};

use crate::{Instruction, Place, Port};

/// What the unit adds to a pipeline's own cycles: to start and to respond, before the first beat of an operand or
/// before a fetched scalar lets the pipeline run, and after the last beat of a result.
const CONTROL_CYCLES: u64 = 2;
const READER_CYCLES: u64 = 4;
const SCALAR_CYCLES: u64 = 6;
const QUEUE_CYCLES: u64 = 2;

/// How much faster than the unit a pipeline is scheduled: alone, and for each doubling of their number.
const MARGIN: f64 = 1.1;
const MARGIN_PER_DOUBLING: f64 = 0.035;

pub struct Plan<'a> {
    pub instruction: &'a Instruction,
    pub pipeline: &'a Pipeline,
    /// One for each of the instruction's.
    pub inputs: Vec<Passage<'a>>,
    pub outputs: Vec<Passage<'a>>,
}

/// The beats that pass between a place and a port of the pipeline.
pub struct Passage<'a> {
    pub port: &'a Port,
    /// That of the data.
    pub role: Role,
    pub beat_bytes: u32,
    pub beats: u32,
    /// For an output: whether it could overwrite what is still to be read, and so must wait.
    pub is_held: bool,
}

/// A pipeline as it must be in a unit of so many: with the most lanes, up to those asked for, that divide every port
/// into aligned beats, and with time to spare for the longer nets of a larger circuit.
pub fn as_part(build: Build, pipelines: usize, compiler: &Compiler) -> Build {
    let (variant, design) =
        (build.options(compiler).variant, build.runnable(compiler).expect("it was checked"));
    let is_whole = |stream: &Stream| stream.lanes.is_power_of_two() && stream.last_lanes() == stream.lanes;
    let fits = |&count: &u32| {
        let ports = lanes::ports(&design.interface, count);
        ports.streams().all(is_whole) && ports.streams().any(|stream| stream.lanes == count)
    };
    let lanes = (0..=variant.lanes.ilog2()).map(|power| 1 << power).rfind(fits).unwrap_or(1);
    let clock_mhz = variant.clock_mhz * (MARGIN + MARGIN_PER_DOUBLING * (pipelines as f64).log2());
    let mut options = build.options(compiler).with(Variant { lanes, clock_mhz, ..variant });
    // With a model, the driver maps each pipeline to check its clock. That takes most of the time, and only the
    // whole unit's clock matters.
    options.device.model = None;
    Build::new(compiler, build.program(compiler), options)
}

impl<'a> Plan<'a> {
    pub fn new(
        instruction: &'a Instruction,
        build: Build,
        compiler: &'a Compiler,
    ) -> Result<Self, Diagnostics> {
        let (pipeline, design) = (build.pipeline(compiler)?, build.runnable(compiler)?);
        let passage = |port: &'a Port, role, beat_bytes| Passage {
            port,
            role,
            beat_bytes,
            beats: port.bytes() / beat_bytes,
            is_held: false,
        };
        let input = |(nth, port): (usize, &'a Port)| match pipeline
            .interface
            .reads
            .iter()
            .zip(0..)
            .find(|(read, _)| read.array == nth)
        {
            Some((read, index)) => passage(port, Role::Read(index, Signal::Data), read.data_bits() / 8),
            None => passage(port, Role::Scalar(nth as u32), port.bytes()),
        };
        let inputs: Vec<Passage> = instruction.inputs.iter().enumerate().map(input).collect();
        let output = |((port, write), index): ((&'a Port, &Stream), u32)| {
            let output = passage(port, Role::Write(index, Signal::Data), write.data_bits() / 8);
            Passage { is_held: inputs.iter().any(|input| could_overtake(&output, input, design)), ..output }
        };
        let outputs =
            instruction.outputs.iter().zip(&pipeline.interface.writes).zip(0..).map(output).collect();
        Ok(Plan { instruction, pipeline, inputs, outputs })
    }

    /// See [`super::Unit::cycles`].
    pub fn cycles(&self) -> u64 {
        // An input is read to its end, even if no result needs that.
        let longest = self.inputs.iter().map(|input| u64::from(input.beats)).fold(1, u64::max);
        let core = cost::latency_and_cycles(self.pipeline, 0)
            .1
            .max((longest - 1) * u64::from(self.pipeline.interval) + 2);
        let has_input = |fits: fn(&Passage) -> bool| u64::from(self.inputs.iter().any(fits));
        let streams = has_input(|input| matches!(input.role, Role::Read(..)));
        let scalars = has_input(|input| matches!(input.role, Role::Scalar(_)) && input.needs_reader());
        let queued = self.outputs.iter().filter(|output| !matches!(output.port.place, Place::Word(_)));
        let writing =
            queued.map(|output| QUEUE_CYCLES + u64::from(output.beats) * u64::from(output.is_held)).max();
        CONTROL_CYCLES + (streams * READER_CYCLES).max(scalars * SCALAR_CYCLES) + core + writing.unwrap_or(0)
    }
}

impl Passage<'_> {
    /// A scalar in an integer register or an immediate is simply there. Any other input must be fetched.
    pub fn needs_reader(&self) -> bool {
        !matches!((self.role, self.port.place), (Role::Scalar(_), Place::Word(_)))
    }
}

/// Integer registers come as copies, and scalars are read before a pipeline starts. Two registers of a file are the
/// same or apart, so there it is enough that each beat of the result waits for that beat of the input.
fn could_overtake(output: &Passage, input: &Passage, design: &Design) -> bool {
    match (input.role, input.port.place, output.port.place) {
        (Role::Read(..), Place::Memory { .. }, Place::Memory { .. }) => true,
        (
            Role::Read(read, _),
            Place::Register { file, row, .. },
            Place::Register { file: own, row: own_row, .. },
        ) => {
            let is_alike = (input.beat_bytes, input.beats, row.is_some())
                == (output.beat_bytes, output.beats, own_row.is_some());
            file == own && !(is_alike && design.results.len() == 1 && is_read_in_step(design, read))
        }
        _ => false,
    }
}

/// Whether only element-wise operations lead on from this input.
fn is_read_in_step(design: &Design, read: u32) -> bool {
    let graph = &design.graph;
    let out_of_step = graph.values().flat_map(|value| {
        let operands = graph.operands(value).iter().enumerate();
        operands
            .filter(move |&(position, _)| !graph.op(value).reads_in_step(position))
            .map(|(_, &operand)| operand)
    });
    let is_behind = graph.reachable(out_of_step);
    !graph.values().any(|value| graph.op(value) == Op::Read(read) && is_behind[value.position()])
}
