//! RAMs and ROMs as bits.

use tybec_ir::target::{Blocks, MemoryKind};
use tybec_ir::{Int, Value};

use super::gates::{Bit, FALSE, Kind};
use super::lower::{Lowering, constant};
use crate::Area;

/// The operands of a RAM.
struct Ports {
    write: Bit,
    write_at: Vec<Bit>,
    read_at: Vec<Bit>,
}

impl Lowering<'_> {
    pub fn ram(&mut self, cell: Value, depth: u32, kind: MemoryKind) -> Vec<Bit> {
        let operands = self.netlist.cells.operands(cell);
        let [write, write_at, data, read_at] = [0, 1, 2, 3].map(|nth| self.awaited(operands[nth]));
        let (ports, read) = (
            Ports { write: write[0], write_at, read_at },
            operands.get(4).map(|&read| self.awaited(read)[0]),
        );
        // Synthesis drops the bits that are always the same.
        let lanes: Vec<Bit> = data.iter().copied().filter(|bit| !bit.is_constant()).collect();
        let outputs = match kind {
            MemoryKind::Block => {
                let control: Vec<Bit> =
                    ports.write_at.iter().chain([&ports.write]).chain(&read).copied().collect();
                let blocks =
                    Blocks::new(&self.device.memory.block_shapes, depth.into(), lanes.len() as u32, false);
                self.blocks(blocks, &lanes, &ports.read_at, &control, read.unwrap_or(FALSE))
            }
            MemoryKind::Distributed => self.lut_ram(depth, &lanes, &ports),
            MemoryKind::Registers => self.register_file(depth, &lanes, &ports),
        };
        let mut outputs = match read.filter(|_| kind != MemoryKind::Block) {
            Some(read) => self.register(&outputs, read),
            None => outputs,
        }
        .into_iter();
        data.into_iter()
            .map(|bit| if bit.is_constant() { bit } else { outputs.next().expect("each lane has one") })
            .collect()
    }

    pub fn rom(&mut self, cell: Value, entries: &[Int], kind: MemoryKind) -> Vec<Bit> {
        let cells = &self.netlist.cells;
        let ([address, read], bits) =
            ([0, 1].map(|nth| self.awaited(cells.operands(cell)[nth])), cells.bits(cell));
        if kind == MemoryKind::Block {
            let blocks = Blocks::new(&self.device.memory.block_shapes, entries.len() as u64, bits, true);
            return self.blocks(blocks, &vec![FALSE; bits as usize], &address, &read, read[0]);
        }
        let rows: Vec<Vec<Bit>> = entries.iter().map(|entry| constant(entry, bits).collect()).collect();
        let column = |position: usize| {
            self.circuit.gates.pick(&address, &rows.iter().map(|row| row[position]).collect::<Vec<_>>())
        };
        let outputs: Vec<Bit> = (0..bits as usize).map(column).collect();
        self.register(&outputs, read[0])
    }

    /// The end of the paths into a memory.
    fn write_ports(&mut self, bits: &[Bit]) -> Bit {
        let gates = &mut self.circuit.gates;
        bits.chunks(2).fold(FALSE, |rest, pair| {
            gates.push(Kind::Write, [pair[0], pair.get(1).copied().unwrap_or(FALSE), rest])
        })
    }

    /// The enable of each bank of so many `rows`.
    fn bank_enables(&mut self, depth: u32, rows: u32, Ports { write, write_at, .. }: &Ports) -> Vec<Bit> {
        let high = &write_at[write_at.len().min(rows.ilog2() as usize)..];
        let enable = |bank: u32| {
            let wanted =
                high.iter().enumerate().map(|(position, bit)| bit.inverted_if(bank >> position & 1 == 0));
            wanted.fold(*write, |all, next| self.circuit.gates.and(all, next))
        };
        (0..depth.div_ceil(rows)).map(enable).collect()
    }

    /// Each lane's bit from the bank that the `select` bits name.
    fn choose_bank(&mut self, banks: &[Vec<Bit>], select: &[Bit]) -> Vec<Bit> {
        let lane = |lane: usize| {
            self.circuit.gates.pick(select, &banks.iter().map(|bank| bank[lane]).collect::<Vec<_>>())
        };
        (0..banks[0].len()).map(lane).collect()
    }

    fn blocks(
        &mut self,
        blocks: Blocks,
        lanes: &[Bit],
        read_at: &[Bit],
        control: &[Bit],
        read: Bit,
    ) -> Vec<Bit> {
        let Blocks { count: mut unpriced, banks, rows, width } = blocks;
        let control = self.write_ports(&[read_at, control].concat());
        let mut bank = || -> Vec<Bit> {
            let column = |lanes: &[Bit]| {
                let (data, brams) = (self.write_ports(lanes), unpriced.min(1));
                unpriced -= brams;
                let block = self.circuit.priced(
                    Kind::Write,
                    [data, control, FALSE],
                    Area { brams, ..Area::default() },
                );
                lanes
                    .iter()
                    .map(|_| self.circuit.gates.push(Kind::Block, [block, FALSE, FALSE]))
                    .collect::<Vec<_>>()
            };
            lanes.chunks(width as usize).flat_map(column).collect()
        };
        let banks: Vec<_> = (0..banks).map(|_| bank()).collect();
        let select = self.register(&read_at[read_at.len().min(rows.ilog2() as usize)..], read);
        self.choose_bank(&banks, &select)
    }

    fn lut_ram(&mut self, depth: u32, lanes: &[Bit], ports: &Ports) -> Vec<Bit> {
        let shape = self.device.memory.distributed_shape(depth, lanes.len() as u64);
        let (low, high) = ports.read_at.split_at(ports.read_at.len().min(shape.depth.ilog2() as usize));
        let enables = self.bank_enables(depth, shape.depth, ports);
        let bank = |enable: Bit| -> Vec<Bit> {
            let column = |lanes: &[Bit]| {
                let inputs = [
                    self.write_ports(&[lanes, &ports.write_at[..low.len()], &[enable]].concat()),
                    FALSE,
                    FALSE,
                ];
                let stored = self.circuit.priced(
                    Kind::Write,
                    inputs,
                    Area { luts: shape.luts.into(), ..Area::default() },
                );
                let address = self.circuit.gates.pins(low.iter().copied());
                lanes
                    .iter()
                    .map(|_| self.circuit.gates.push(Kind::Read, [address, stored, FALSE]))
                    .collect::<Vec<_>>()
            };
            lanes.chunks(shape.bits as usize).flat_map(column).collect()
        };
        let banks: Vec<_> = enables.into_iter().map(bank).collect();
        self.choose_bank(&banks, high)
    }

    fn register_file(&mut self, depth: u32, lanes: &[Bit], ports: &Ports) -> Vec<Bit> {
        let words: Vec<_> = self
            .bank_enables(depth, 1, ports)
            .into_iter()
            .map(|enable| self.register(lanes, enable))
            .collect();
        self.choose_bank(&words, &ports.read_at)
    }
}
