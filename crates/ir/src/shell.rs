//! The on-chip unit as its host sees it. `docs/shell.md` describes it.

use crate::{Array, Interface, Iteration, Stream, bits_for};

/// The address space is equal slots: one for the registers, then one for each input, then one for each output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shell {
    pub iteration: Iteration,
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    /// The bits of a byte's address within a slot, and in all.
    pub slot_bits: u32,
    pub address_bits: u32,
    /// The rows that are zeroed before each pass, for the elements that no stream writes.
    pub cleared_rows: u32,
}

/// An array, in rows of one element for each lane. A row is padded to a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub base: u64,
    pub elements: u32,
    pub lanes: u32,
    /// The 32-bit words in an element.
    pub words: u32,
}

/// The wires of an AXI4-Lite port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Bus {
    AwAddr,
    AwValid,
    AwReady,
    WData,
    WStrb,
    WValid,
    WReady,
    BResp,
    BValid,
    BReady,
    ArAddr,
    ArValid,
    ArReady,
    RData,
    RResp,
    RValid,
    RReady,
}

impl Shell {
    /// The addresses of the registers.
    pub const CONTROL: u64 = 0;
    pub const ITERATIONS: u64 = 4;
    pub const SWEEPS: u64 = 8;
    /// The bits of `CONTROL`. Writing `BUSY` starts the unit.
    pub const BUSY: u32 = 1;
    pub const DONE: u32 = 2;
    pub const CONVERGED: u32 = 4;

    /// The cycles in each pass to fetch the first beats, and after the last one to decide on another.
    const TURNAROUND: u64 = 5;

    pub fn new(interface: &Interface, iteration: Iteration) -> Shell {
        let slot = |array: &Array, lanes: Option<u32>| Slot {
            base: 0,
            elements: array.size.unwrap_or(1),
            lanes: lanes.unwrap_or(1),
            words: array.ty.storage_bits().div_ceil(32),
        };
        let slots = |arrays: &[Array], streams: &[Stream]| -> Vec<Slot> {
            let lanes =
                |index| streams.iter().find(|stream| stream.array == index).map(|stream| stream.lanes);
            arrays.iter().enumerate().map(|(index, array)| slot(array, lanes(index))).collect()
        };
        let (mut inputs, mut outputs) =
            (slots(&interface.inputs, &interface.reads), slots(&interface.outputs, &interface.writes));
        let last = inputs.iter().chain(&outputs).map(|slot| slot.last_word()).fold(Shell::SWEEPS, u64::max);
        let slot_bits = bits_for(last);
        inputs.iter_mut().chain(&mut outputs).zip(1..).for_each(|(slot, nth)| slot.base = nth << slot_bits);
        let is_partial = |&(index, slot): &(usize, &Slot)| {
            let writes = interface.writes.iter().filter(|write| write.array == index);
            writes.clone().count() > 1
                || writes.map(|write| write.length.elements(0)).sum::<u64>() < slot.elements.into()
        };
        Shell {
            cleared_rows: outputs
                .iter()
                .enumerate()
                .filter(is_partial)
                .map(|(_, slot)| slot.rows())
                .max()
                .unwrap_or(0),
            address_bits: slot_bits + bits_for((inputs.len() + outputs.len()) as u64),
            iteration,
            inputs,
            outputs,
            slot_bits,
        }
    }

    /// The cycles that each pass takes beside the core's own.
    pub fn overhead(&self) -> u64 {
        Shell::TURNAROUND + u64::from(self.cleared_rows)
    }
}

impl Slot {
    pub fn rows(self) -> u32 {
        self.elements.div_ceil(self.lanes)
    }

    /// The address of an element's lowest word.
    pub fn address(self, element: u32) -> u64 {
        let (row, lane) = (u64::from(element / self.lanes), u64::from(element % self.lanes));
        self.base + (row * u64::from(self.lanes.next_power_of_two()) + lane) * u64::from(4 * self.words)
    }

    /// Its address, from the slot's base.
    pub fn last_word(self) -> u64 {
        self.address(self.elements - 1) - self.base + u64::from(4 * (self.words - 1))
    }
}

impl Bus {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_output(self) -> bool {
        use Bus::*;
        matches!(self, AwReady | WReady | BResp | BValid | ArReady | RData | RResp | RValid)
    }
}
