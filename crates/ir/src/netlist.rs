//! What scheduling yields: sized primitives, control logic included, and when each element moves.
//!
//! The cost model adds a [`Netlist`] up and the Verilog back end prints it. Neither invents hardware.

use std::sync::Arc;

use crate::shell::{Bus, Shell};
use crate::target::{DspHazards, MemoryKind, Primitive};
use crate::units::{Array, Sharing};
use crate::{Arith, ConstId, Dag, Int, Interface, Origin, Stream, TableId, Value, names};

/// A design as hardware.
#[derive(Clone, Debug, PartialEq)]
pub struct Pipeline {
    pub interface: Arc<Interface>,
    pub protocol: Protocol,
    /// With a shell, the streams are inside the netlist, and its ports are the host's.
    pub shell: Option<Shell>,
    pub netlist: Netlist,
    pub timetable: Timetable,
    /// The cycles for each beat of the longest stream, rounded up.
    pub interval: u32,
    /// The statements on the recurrence that makes `interval` more than 1.
    pub slowest_loop: Vec<Origin>,
    /// Empty for a design that is too large to draw.
    pub spans: Vec<Span>,
    /// How many times over the netlist holds the kernel.
    pub copies: u32,
    /// `None` if each operation has hardware of its own.
    pub sharing: Option<Sharing>,
}

/// Stages in which a statement works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub region: u32,
    pub origin: Origin,
    pub first: u32,
    pub last: u32,
}

/// How the ports talk to the system around them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Protocol {
    /// There is no `tready`.
    pub no_stall: bool,
    pub reset_low: bool,
    /// AXI video: the elements in a line.
    pub line: Option<u32>,
}

/// One clock domain. Logic comes after its operands; only a cell that holds state may read a later one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Netlist {
    pub cells: Dag<Cell>,
    pub ports: Vec<Port>,
    /// Names for control signals, in ascending order of cell.
    pub labels: Vec<(Value, &'static str)>,
    pub hazards: DspHazards,
    /// The sums and differences that a DSP block does before it multiplies, in ascending order. None wraps.
    pub pre_adders: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Const(ConstId),
    Input(Role),
    /// One of the operations that [`Primitive::of`] knows.
    Logic(Arith),
    /// Operands: next value, enable.
    Register,
    /// Operands: next value, enable, reset. Only control state has one.
    ResetRegister(ConstId),
    /// Operands: next value, enable.
    ShiftRegister {
        depth: u32,
    },
    /// Operands: write enable, write address, data, read address, and a read enable if the read is
    /// registered. Nothing depends on a read of the address that is being written.
    Ram {
        depth: u32,
        kind: MemoryKind,
    },
    /// Operands: address, enable. The read is registered.
    Rom {
        table: TableId,
        kind: MemoryKind,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    pub role: Role,
    /// The input cell, or what drives the output.
    pub cell: Value,
}

/// In the order in which ports are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    Reset,
    /// A position in `interface.inputs`.
    Scalar(u32),
    /// A position in `interface.reads`.
    Read(u32, Signal),
    /// A position in `interface.writes`.
    Write(u32, Signal),
    Host(Bus),
    Done,
}

/// The wires of an AXI4-Stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Signal {
    Data,
    Keep,
    Valid,
    Ready,
    Last,
    User,
}

/// When each region moves if no port stalls: a marked graph, of which the control logic is an image.
///
/// A region starts one tick every `interval` cycles, as soon as its links allow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timetable {
    /// Each comes after the regions that feed it.
    pub regions: Vec<Pace>,
    pub links: Vec<Link>,
    /// One for each of `interface.writes`.
    pub exits: Vec<Exit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    /// The ticks in a run, or `None` if there is no end.
    pub ticks: Option<u64>,
    pub interval: u32,
    /// For so many intervals after a tick starts, the next may start only as one of them ends. Otherwise the
    /// two could meet in a shared unit.
    pub rounds: u32,
}

/// The ticks `first + n * every`, for each item `n` of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticks {
    pub first: u64,
    pub every: u64,
}

/// Storage for `capacity` items between two regions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    /// The items in a run, or `None` if there is no end.
    pub items: Option<u64>,
    pub capacity: u64,
    /// The sender's ticks that need room for an item, and that complete it.
    pub reserve: Ticks,
    pub commit: Ticks,
    /// The receiver's ticks that need an item, and that are done with it.
    pub acquire: Ticks,
    pub release: Ticks,
    /// Cycles from a committing tick to the first tick that can acquire the item.
    pub commit_latency: u32,
    /// Cycles from a releasing tick to the first tick that can reserve the room.
    pub release_latency: u32,
}

/// Where an output leaves: element `k` appears `latency` cycles after tick `first + k` starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    pub region: usize,
    pub first: u64,
    pub latency: u32,
}

impl Pipeline {
    /// If a program steers it. Its timetable is then empty.
    pub fn array(&self) -> Option<&Array> {
        self.sharing.as_ref()?.array.as_ref()
    }
}

impl Cell {
    /// Whether the operand at `position` lets it change.
    pub fn is_enabled_by(self, position: usize) -> bool {
        if let Cell::Ram { .. } = self {
            matches!(position, 0 | 4)
        } else {
            self.holds_state() && position == 1
        }
    }

    pub fn holds_state(self) -> bool {
        !matches!(self, Cell::Const(_) | Cell::Input(_) | Cell::Logic(_))
    }
}

impl Protocol {
    /// The line length, if `stream` carries whole lines of video.
    pub fn line_of(&self, stream: &Stream) -> Option<u32> {
        self.line.filter(|&line| stream.length.count().is_some_and(|count| count.is_multiple_of(line)))
    }

    pub fn beats_in_line(&self, stream: &Stream) -> Option<u32> {
        self.line_of(stream).map(|line| line / stream.lanes)
    }
}

impl Netlist {
    /// The kind of another netlist's `cell`, with its constant or its table added to this one.
    pub fn adopt(&mut self, from: &Netlist, cell: Value) -> Cell {
        match from.cells.op(cell) {
            Cell::Const(id) => Cell::Const(self.cells.intern(from.cells.constant(id).clone())),
            Cell::ResetRegister(id) => {
                Cell::ResetRegister(self.cells.intern(from.cells.constant(id).clone()))
            }
            Cell::Rom { table, kind } => {
                Cell::Rom { table: self.cells.intern_table(from.cells.table(table).clone()), kind }
            }
            other => other,
        }
    }

    pub fn as_constant(&self, cell: Value) -> Option<&Int> {
        match self.cells.op(cell) {
            Cell::Const(id) => Some(self.cells.constant(id)),
            _ => None,
        }
    }

    /// What builds a logic cell, or `None` for wiring and for cells of other kinds.
    pub fn primitive(&self, cell: Value) -> Option<(Primitive, u32)> {
        let Cell::Logic(arith) = self.cells.op(cell) else { return None };
        let describe = |&operand: &Value| (self.cells.ty(operand), self.as_constant(operand).is_some());
        Primitive::of(arith, self.cells.ty(cell), self.cells.operands(cell).iter().map(describe))
    }

    /// Whether a `Ram` has a read enable, and so a register after it.
    pub fn is_read_registered(&self, ram: Value) -> bool {
        self.cells.operands(ram).len() == 5
    }

    /// For each cell, whether an output depends on it. No other cell is priced or printed.
    pub fn live(&self) -> Vec<bool> {
        self.cells.reachable(self.ports.iter().map(|port| port.cell))
    }
}

impl Role {
    pub fn is_output(self) -> bool {
        match self {
            Role::Reset | Role::Scalar(_) => false,
            Role::Read(_, signal) => signal == Signal::Ready,
            Role::Write(_, signal) => signal != Signal::Ready,
            Role::Host(wire) => wire.is_output(),
            Role::Done => true,
        }
    }

    /// The name of the stream that the port belongs to, or of the port itself if it stands alone.
    pub fn bundle(self, interface: &Interface, protocol: Protocol) -> String {
        let (prefix, name) = match self {
            Role::Reset => return if protocol.reset_low { "rst_n" } else { "rst" }.into(),
            Role::Host(_) => return "s_axil".into(),
            Role::Done => return "done".into(),
            Role::Scalar(index) => ("cfg", &interface.inputs[index as usize].name),
            Role::Read(index, _) => ("s_axis", &interface.reads[index as usize].name),
            Role::Write(index, _) => ("m_axis", &interface.writes[index as usize].name),
        };
        format!("{prefix}_{}", names::identifier_part(name))
    }

    pub fn name(self, interface: &Interface, protocol: Protocol) -> String {
        match self {
            Role::Reset | Role::Scalar(_) | Role::Done => self.bundle(interface, protocol),
            Role::Host(wire) => format!("{}_{}", self.bundle(interface, protocol), wire.name()),
            Role::Read(_, signal) | Role::Write(_, signal) => {
                format!("{}_{}", self.bundle(interface, protocol), signal.name())
            }
        }
    }
}

impl Signal {
    pub const ALL: [Signal; 6] =
        [Signal::Data, Signal::Keep, Signal::Valid, Signal::Ready, Signal::Last, Signal::User];

    pub fn name(self) -> &'static str {
        match self {
            Signal::Data => "tdata",
            Signal::Keep => "tkeep",
            Signal::Valid => "tvalid",
            Signal::Ready => "tready",
            Signal::Last => "tlast",
            Signal::User => "tuser",
        }
    }
}

impl Ticks {
    /// How many of these ticks are among the first `ticks`, for a link with so many `items`.
    pub fn count_before(self, ticks: u64, items: Option<u64>) -> u64 {
        ticks.saturating_sub(self.first).div_ceil(self.every).min(items.unwrap_or(u64::MAX))
    }
}
