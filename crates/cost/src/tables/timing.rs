//! The longest path through a netlist, by the delays that the scheduler used.

use tybec_ir::Origin;
use tybec_ir::netlist::{Cell, Netlist};
use tybec_ir::target::{MemoryKind, Picos};

use super::packing::Packed;
use crate::Device;

/// A path so far: its delay, and the slowest cell on it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Path {
    delay: Picos,
    slowest: (Picos, Origin),
}

/// The shortest period in picoseconds, and the origin of the slowest cell on the path that sets it.
pub fn longest_path(netlist: &Netlist, packing: &[Packed], device: &Device) -> (f64, Origin) {
    // Delays do not depend on the clock.
    let (cells, target) = (&netlist.cells, device.target(1.0));
    let start = Path { delay: 0, slowest: (0, Origin::NONE) };
    let (mut paths, mut longest) = (vec![start; cells.len()], start);
    for cell in cells.values().filter(|cell| packing[cell.position()] != Packed::Dead) {
        let through = |before: Path, delay: Picos| Path {
            delay: before.delay.saturating_add(delay),
            slowest: if delay > before.slowest.0 { (delay, cells.origin(cell)) } else { before.slowest },
        };
        paths[cell.position()] = match cells.op(cell) {
            Cell::Logic(_) => {
                let before = cells
                    .operands(cell)
                    .iter()
                    .map(|operand| paths[operand.position()])
                    .max()
                    .unwrap_or(start);
                through(
                    before,
                    target
                        .delay(netlist.primitive(cell).filter(|_| packing[cell.position()] == Packed::Alone)),
                )
            }
            Cell::Ram { kind: MemoryKind::Block, .. } | Cell::Rom { kind: MemoryKind::Block, .. } => {
                through(start, target.memory.block_read)
            }
            Cell::Ram { .. } if !netlist.is_read_registered(cell) => {
                through(start, target.memory.distributed_read)
            }
            Cell::Ram { .. } | Cell::Rom { .. } => {
                let address =
                    cells.operands(cell)[if matches!(cells.op(cell), Cell::Rom { .. }) { 0 } else { 3 }];
                longest = longest.max(through(paths[address.position()], target.memory.distributed_read));
                start
            }
            Cell::Const(_)
            | Cell::Input(_)
            | Cell::Register
            | Cell::ResetRegister(_)
            | Cell::ShiftRegister { .. } => start,
        };
        longest = longest.max(paths[cell.position()]);
    }
    (longest.delay.saturating_add(target.register_overhead).into(), longest.slowest.1)
}
