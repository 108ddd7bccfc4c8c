//! Names and bit ranges of nets, as text. This is the printer's inner loop, so it avoids `format!`.

use std::io::Write;

use tybec_ir::netlist::{Cell, Netlist, Role};
use tybec_ir::{Int, Origin, Sources, Type, Value};

/// The most of a source name that a net's name keeps.
const MAX_NAME: usize = 48;

pub type PortNames<'a> = &'a (dyn Fn(Role) -> String + Sync);

pub struct Nets<'a> {
    pub netlist: &'a Netlist,
    port_names: PortNames<'a>,
    pub names: &'a [&'a str],
    /// By cell: whether some reader takes all its bits.
    pub fully_read: Vec<bool>,
    pub text: Vec<u8>,
}

/// By cell: its label, or else its name in the source.
pub fn names<'a>(netlist: &Netlist, sources: &'a dyn Sources) -> Vec<&'a str> {
    let mut last = (Origin::NONE, "");
    let name = |cell| {
        let origin = netlist.cells.origin(cell);
        if origin != last.0 {
            last = (origin, sources.name(origin).unwrap_or(""));
        }
        last.1
    };
    let mut names: Vec<&str> = netlist.cells.values().map(name).collect();
    netlist.labels.iter().for_each(|&(cell, label)| names[cell.position()] = label);
    names
}

impl<'a> Nets<'a> {
    pub fn new(netlist: &'a Netlist, port_names: PortNames<'a>, names: &'a [&'a str]) -> Self {
        Nets { netlist, port_names, names, fully_read: vec![false; names.len()], text: Vec::new() }
    }

    pub fn put(&mut self, text: &str) -> &mut Self {
        self.text.extend_from_slice(text.as_bytes());
        self
    }

    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    /// `[high:0] `, or nothing for one bit.
    pub fn range(&mut self, bits: u32) -> &mut Self {
        if bits > 1 { self.put("[").number(bits - 1).put(":0] ") } else { self }
    }

    /// Starting with `n` and a number, it can be no keyword, no port and no other net.
    pub fn name(&mut self, cell: Value) -> &mut Self {
        if let Cell::Input(role) = self.netlist.cells.op(cell) {
            return self.put(&(self.port_names)(role));
        }
        let name = self.names[cell.position()];
        self.put("n").number(cell.as_u32()).put(if name.is_empty() { "" } else { "_" });
        self.text.extend(
            name.bytes().take(MAX_NAME).map(|byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' }),
        );
        self
    }

    pub fn literal(&mut self, bits: u32, value: &Int) -> &mut Self {
        let raw = Type::unsigned(bits).wrap(value);
        match u32::try_from(&raw) {
            Ok(small) if small < 1 << 16 => {
                self.number(bits).put(if bits == 1 { "'b" } else { "'d" }).number(small)
            }
            _ => {
                write!(self.text, "{bits}'h{raw:x}").expect("writing to memory succeeds");
                self
            }
        }
    }

    pub fn whole(&mut self, cell: Value) -> &mut Self {
        self.bits(cell, 0, self.netlist.cells.bits(cell))
    }

    /// Exactly `count` bits from position `from`, extended by the cell's own sign.
    pub fn bits(&mut self, cell: Value, from: u32, count: u32) -> &mut Self {
        if let Some(constant) = self.netlist.as_constant(cell) {
            return self.literal(count, &(constant >> from as usize));
        }
        let ty = self.netlist.cells.ty(cell);
        let present = ty.bits().saturating_sub(from).min(count);
        if present == count {
            return self.select(cell, from, count);
        }
        self.put("{");
        if ty.is_signed() {
            self.put("{").number(count - present).put("{").select(cell, ty.bits() - 1, 1).put("}}");
        } else {
            self.literal(count - present, &Int::ZERO);
        }
        if present > 0 {
            self.put(", ").select(cell, from, present);
        }
        self.put("}")
    }

    fn select(&mut self, cell: Value, from: u32, count: u32) -> &mut Self {
        self.name(cell);
        if count == self.netlist.cells.bits(cell) {
            self.fully_read[cell.position()] = true;
            return self;
        }
        self.put("[");
        if count > 1 {
            self.number(from + count - 1).put(":");
        }
        self.number(from).put("]")
    }
}
