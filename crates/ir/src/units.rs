//! Shared units: what they compute, the platform that holds many, and how well a schedule uses them.

use crate::netlist::Netlist;
use crate::{Arith, Chain, Format, Origin, Type, bits_for};

/// Units of one function, among which some operations are shared out. [`Arith::Unit`] names one by its position.
#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    pub function: Function,
    /// The most units that it may have.
    pub most: u32,
    /// Its first operation's.
    pub origin: Origin,
}

/// A pool, and the hardware of each unit in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub pool: Pool,
    /// A pipeline that never stalls, with an input for each port. Its inputs and its output are registered.
    pub body: Netlist,
    /// The cycles from an operation's last beat to its result.
    pub latency: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// It takes one beat.
    Plain {
        arith: Arith,
        ty: Type,
        operands: Vec<Type>,
    },
    Hybrid(Hybrid),
}

/// A float multiplier and a fixed-point accumulator, which take a sum of a [`Chain`] at one term in each beat.
///
/// A beat is a factor, another factor, a [`Beat`], and if it `carries`, the sum that may stand for the first factor. The
/// result is the rounded sum, and above that, the sum as it may be carried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hybrid {
    pub format: Format,
    /// The most in a sum, and the most sums in a chain.
    pub terms: u32,
    pub sums: u32,
    /// The bits above the point in any sum, and in one that is carried, their signs included.
    pub whole_bits: u32,
    pub carried_whole_bits: u32,
}

/// The fields that steer a [`Hybrid`], lowest first: two flags, and two of [`Hybrid::count_bits`] bits.
pub struct Beat {
    pub is_first: bool,
    pub is_carried: bool,
    pub terms_left: u32,
    /// A mask of the low places that this sum, being shorter than the longest, does not keep.
    pub dropped: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    MultiplyAdd,
    Divide,
    SquareRoot,
    Integer,
    Other,
}

/// What an array is built on. Whatever is `None` is chosen for the design.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Platform {
    /// In the order of [`Kind::ALL`]: the units, and the least latency.
    pub counts: [Option<u32>; Kind::ALL.len()],
    pub latencies: [Option<u32>; Kind::ALL.len()],
    /// The words in each local memory.
    pub depth: Option<u32>,
    /// Those of each local memory: one for its own unit, and the rest for the buses.
    pub read_ports: Option<u32>,
    pub buses: Option<u32>,
    /// The last words on each bus that every unit can still read.
    pub window: Option<u32>,
    /// The cycles from a memory's output to the windows.
    pub bus_latency: Option<u32>,
    /// The most that the program may have.
    pub program_bits: Option<u64>,
}

/// How a design uses its shared units.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sharing {
    pub pools: Vec<Usage>,
    /// No schedule on these units takes fewer cycles for a run than any of: its longest chain, its work, and its beats.
    pub bounds: [u64; 3],
    /// The units that start a beat in each cycle of the schedule's period.
    pub occupancy: Vec<u32>,
    pub array: Option<Array>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    pub function: Function,
    pub units: u32,
    pub latency: u32,
    /// In a run.
    pub beats: u64,
}

/// Units that a program steers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Array {
    pub buses: u32,
    pub bus_latency: u32,
    /// The words that cross the buses in a period.
    pub transfers: u64,
    /// Of the deepest local memory.
    pub depth: u32,
    pub memory_bits: u64,
    pub program_bits: u64,
    /// The cycles of a run's first and last output beats.
    pub output_cycles: [u64; 2],
}

impl Function {
    pub fn ports(&self) -> Vec<Type> {
        match self {
            Function::Plain { operands, .. } => operands.clone(),
            Function::Hybrid(hybrid) => {
                let (factor, beat) = (hybrid.format.ty(), Type::unsigned(2 + 2 * hybrid.count_bits()));
                [factor, factor, beat].into_iter().chain(hybrid.carried_type()).collect()
            }
        }
    }

    pub fn result(&self) -> Type {
        match self {
            Function::Plain { ty, .. } => *ty,
            Function::Hybrid(hybrid) => {
                Type::unsigned(hybrid.format.ty().bits() + hybrid.carried_type().map_or(0, Type::bits))
            }
        }
    }

    /// The beats that follow an operation's last before its result is in the unit's output stream.
    pub fn lag(&self) -> u32 {
        if let Function::Hybrid(hybrid) = self { hybrid.terms - 1 } else { 0 }
    }

    pub fn kind(&self) -> Kind {
        let Function::Plain { arith, ty, .. } = self else { return Kind::MultiplyAdd };
        match arith.unflushed() {
            Arith::Div | Arith::Rem => Kind::Divide,
            Arith::Sqrt => Kind::SquareRoot,
            _ if !ty.is_float() => Kind::Integer,
            Arith::Add | Arith::Mul | Arith::Fma => Kind::MultiplyAdd,
            _ => Kind::Other,
        }
    }

    pub fn name(&self) -> String {
        match self {
            Function::Plain { arith, ty, .. } => format!("{} {ty}", arith.name()),
            Function::Hybrid(hybrid) => format!("hybrid {}", hybrid.format.ty()),
        }
    }
}

impl Hybrid {
    /// The flags of a carried sum, which lie between its whole number and its exponent.
    pub const FLAGS: u32 = 5;

    pub fn new(format: Format) -> Hybrid {
        Hybrid { format, terms: 1, sums: 1, whole_bits: 0, carried_whole_bits: 0 }
    }

    /// Makes room for the sums of `chain`.
    pub fn admit(&mut self, chain: Chain) {
        let (mut start, mut before) = (Chain::default(), 0);
        for (terms, sums) in chain.sizes().zip(1..) {
            start = start.then(terms).expect("it is no longer than the chain");
            self.carried_whole_bits = self.carried_whole_bits.max(before);
            before = start.width(self.format) - Chain::places(self.format, terms);
            (self.terms, self.sums) = (self.terms.max(terms as u32), self.sums.max(sums));
            self.whole_bits = self.whole_bits.max(before);
        }
    }

    pub fn places(self) -> u32 {
        Chain::places(self.format, self.terms as usize)
    }

    pub fn count_bits(self) -> u32 {
        bits_for((self.terms - 1).into())
    }

    /// It holds the sum of the exponent fields along a chain, less all their biases but one.
    pub fn exponent_type(self) -> Type {
        Type::signed(self.format.exponent + bits_for((self.sums + 1).into()) + 1)
    }

    pub fn carried_type(self) -> Option<Type> {
        let bits = self.carried_whole_bits + self.places() + Hybrid::FLAGS + self.exponent_type().bits();
        (self.sums > 1).then(|| Type::unsigned(bits))
    }

    pub fn encode(self, Beat { is_first, is_carried, terms_left, dropped }: Beat) -> u32 {
        u32::from(is_first) | u32::from(is_carried) << 1 | (terms_left | dropped << self.count_bits()) << 2
    }
}

impl Kind {
    pub const ALL: [Kind; 5] =
        [Kind::MultiplyAdd, Kind::Divide, Kind::SquareRoot, Kind::Integer, Kind::Other];

    /// Its key in a platform file.
    pub fn name(self) -> &'static str {
        ["multiply_add", "divide", "square_root", "integer", "other"][self as usize]
    }
}

impl Sharing {
    pub fn lower_bound(&self) -> u64 {
        self.bounds.into_iter().fold(0, u64::max)
    }

    /// The share of its cycles in which the busiest pool starts a beat.
    pub fn utilisation(&self, cycles: u64) -> f64 {
        self.pools.iter().map(|pool| pool.utilisation(cycles)).fold(0.0, f64::max)
    }
}

impl Usage {
    pub fn utilisation(&self, cycles: u64) -> f64 {
        self.beats as f64 / (f64::from(self.units) * cycles as f64)
    }
}
