//! What the optimiser and the scheduler know about a device: plain data, filled in from its file.

use crate::{Arith, Cond, Type};

/// A time in picoseconds.
pub type Picos = u32;

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub period: Picos,
    /// The period of a path from one register straight to another.
    pub register_overhead: Picos,
    /// What each primitive adds to a path, by width, in the order of [`Primitive::ALL`].
    pub delays: [Curve; Primitive::ALL.len()],
    /// Whether a comparison is best read off a difference's sign. Synthesis would finish `<` in logic, and
    /// copy that into every bit of a multiplexer after it.
    pub compares_by_subtracting: bool,
    /// Whether products are rows of adders, which leaves the DSP blocks free.
    pub multiplies_in_logic: bool,
    pub hazards: DspHazards,
    pub dsp: DspShape,
    pub memory: MemoryRules,
}

/// The kinds of combinational hardware, as far as their delay and area differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Logic,
    Add,
    AddConstant,
    Equal,
    EqualConstant,
    Less,
    LessConstant,
    Mux2,
    Mux4,
    Multiply,
}

/// Measured points `(width, figure)` in ascending order of width, joined by straight lines.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve(pub Vec<(u32, f64)>);

/// The operand widths of one DSP block's multiplier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DspShape {
    pub long_bits: u32,
    pub short_bits: u32,
    /// Whether an unsigned operand must leave the top bit clear.
    pub signed_only: bool,
}

/// What a family's synthesis gets wrong when it packs adders into DSP blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DspHazards {
    /// It may pass one block's result straight to another's adder.
    pub cascades: bool,
    /// It fails on a sum of so many bits, whose last is the block's carry.
    pub carry_bits: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryRules {
    /// The depth from which a delay is a circular buffer in RAM.
    pub ram_delay_from: u32,
    /// A memory deeper than this, with more bits than `distributed_bits`, is block RAM.
    pub distributed_depth: u32,
    pub distributed_bits: u32,
    /// The depth of the shallowest LUT RAM, or zero if there is none.
    pub distributed_bank: u32,
    /// The blocks that the device has, and the `(depth, bits)` that one can have.
    pub blocks: u64,
    pub block_shapes: Vec<(u32, u32)>,
    /// What each kind of memory adds to a path that starts at its read port.
    pub block_read: Picos,
    pub distributed_read: Picos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryKind {
    /// What a device with no LUT RAM has in its place.
    Registers,
    Distributed,
    Block,
}

/// A memory in block RAM: `banks` of so many `rows`, in blocks of this `width`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    pub count: u64,
    pub banks: u64,
    pub rows: u32,
    pub width: u32,
}

impl Target {
    /// The time that logic may take between two registers.
    pub fn budget(&self) -> Picos {
        self.period.saturating_sub(self.register_overhead)
    }

    /// `None` is wiring.
    pub fn delay(&self, sized: Option<(Primitive, u32)>) -> Picos {
        sized.map_or(0, |(primitive, bits)| self.delays[primitive as usize].at(bits).round() as Picos)
    }
}

impl MemoryRules {
    pub fn kind(&self, depth: u64, bits: u32) -> MemoryKind {
        let is_small = depth <= self.distributed_depth.into()
            || depth.saturating_mul(bits.into()) <= self.distributed_bits.into();
        if is_small { self.small_kind() } else { MemoryKind::Block }
    }

    /// The kind that can be read without a clock.
    pub fn small_kind(&self) -> MemoryKind {
        if self.distributed_bank == 0 { MemoryKind::Registers } else { MemoryKind::Distributed }
    }

    pub fn read_delay(&self, kind: MemoryKind) -> Picos {
        match kind {
            MemoryKind::Registers | MemoryKind::Distributed => self.distributed_read,
            MemoryKind::Block => self.block_read,
        }
    }
}

impl Blocks {
    /// Of these `(depth, bits)`, the one that needs the fewest blocks, and of those the fewest banks. A ROM has no
    /// write enables to keep its banks apart, so their spare columns can share a block.
    pub fn new(shapes: &[(u32, u32)], depth: u64, bits: u32, is_rom: bool) -> Blocks {
        let with = |&(rows, width): &(u32, u32)| {
            let (banks, bits) = (depth.div_ceil(rows.into()), u64::from(bits));
            let count = if is_rom {
                (banks * bits).div_ceil(width.into())
            } else {
                banks * bits.div_ceil(width.into())
            };
            Blocks { count, banks, rows, width }
        };
        shapes
            .iter()
            .map(with)
            .min_by_key(|blocks| (blocks.count, blocks.banks))
            .expect("a device has block RAM")
    }
}

impl Primitive {
    pub const ALL: [Primitive; 10] = {
        use Primitive::*;
        [Logic, Add, AddConstant, Equal, EqualConstant, Less, LessConstant, Mux2, Mux4, Multiply]
    };

    /// Its key in a device file.
    pub fn name(self) -> &'static str {
        match self {
            Primitive::Logic => "logic",
            Primitive::Add => "add",
            Primitive::AddConstant => "add_constant",
            Primitive::Equal => "equal",
            Primitive::EqualConstant => "equal_constant",
            Primitive::Less => "less",
            Primitive::LessConstant => "less_constant",
            Primitive::Mux2 => "mux2",
            Primitive::Mux4 => "mux4",
            Primitive::Multiply => "multiply",
        }
    }

    /// The primitive and width that build an expanded operation, or `None` for wiring.
    /// Each operand comes as its type and whether it is constant.
    pub fn of(
        arith: Arith,
        ty: Type,
        operands: impl Iterator<Item = (Type, bool)>,
    ) -> Option<(Primitive, u32)> {
        let is_mux = matches!(arith, Arith::Select | Arith::Pick);
        let (mut variables, mut constants, mut widest, mut has_flag) = (0, 0, 0, is_mux);
        for (ty, is_constant) in operands.skip(is_mux.into()) {
            if is_constant {
                constants += 1;
            } else {
                variables += 1;
                widest = widest.max(ty.bits());
                has_flag |= ty == Type::signed(1);
            }
        }
        let either = |general, with_constant| if constants > 0 { with_constant } else { general };
        // A flag that reaches every bit is as slow as a multiplexer's select.
        let gates = if has_flag && ty.bits() > 1 { Primitive::Mux2 } else { Primitive::Logic };
        Some(match arith {
            // A unit has registers on both sides.
            Arith::Slice(_) | Arith::Concat | Arith::Not | Arith::Unit(_) => return None,
            Arith::And | Arith::Or | Arith::Xor if constants > 0 => return None,
            Arith::And | Arith::Or | Arith::Xor => (gates, ty.bits()),
            Arith::Add | Arith::Sub => (either(Primitive::Add, Primitive::AddConstant), ty.bits()),
            Arith::Cmp(Cond::Eq | Cond::Ne) => (either(Primitive::Equal, Primitive::EqualConstant), widest),
            Arith::Cmp(Cond::Lt | Cond::Le) => (either(Primitive::Less, Primitive::LessConstant), widest),
            Arith::Select if variables == 0 => return None,
            Arith::Select | Arith::Pick if variables < 2 => (gates, ty.bits()),
            Arith::Select => (Primitive::Mux2, ty.bits()),
            Arith::Pick => (Primitive::Mux4, ty.bits()),
            Arith::Mul => (Primitive::Multiply, ty.bits()),
            _ => unreachable!("`{}` is expanded before it reaches hardware", arith.name()),
        })
    }
}

impl Curve {
    /// Past the last point, the line through the last two goes on, but never falls.
    pub fn at(&self, width: u32) -> f64 {
        let points = &self.0;
        let after = points.partition_point(|point| point.0 < width).min(points.len() - 1);
        let Some(before) = after.checked_sub(1) else { return points[0].1 };
        let ((x0, y0), (x1, y1)) = (points[before], points[after]);
        let on_line = y0 + (y1 - y0) * f64::from(width - x0) / f64::from(x1 - x0);
        if width > x1 { on_line.max(y1) } else { on_line }
    }
}
