//! Joins the block RAMs of lanes into one, as a block that holds a lane's short line is mostly empty.

use rustc_hash::FxHashMap;
use tybec_ir::netlist::{Cell, Netlist};
use tybec_ir::target::MemoryKind;
use tybec_ir::{Arith, Dag, Type, Value};

const DATA: usize = 2;
const MAX_BITS: u32 = 4096;

/// RAMs with the same addresses and enables become fields of one.
pub fn join(netlist: Netlist) -> Netlist {
    let old = &netlist.cells;
    // Each bank's members and width, and for each member its bank and its lowest bit.
    let (mut banks, mut open, mut fields) =
        (Vec::<(Vec<Value>, u32)>::new(), FxHashMap::default(), FxHashMap::default());
    for ram in old.values().filter(|&cell| matches!(old.op(cell), Cell::Ram { kind: MemoryKind::Block, .. }))
    {
        let controls = [&old.operands(ram)[..DATA], &old.operands(ram)[DATA + 1..]].concat();
        let bank = open.entry((old.op(ram), controls)).or_insert(banks.len());
        if banks.get(*bank).is_none_or(|bank| bank.1 + old.bits(ram) > MAX_BITS) {
            *bank = banks.len();
            banks.push(Default::default());
        }
        let (members, bits) = &mut banks[*bank];
        fields.insert(ram, (*bank, *bits));
        members.push(ram);
        *bits += old.bits(ram);
    }
    if banks.len() == fields.len() {
        return netlist;
    }
    // The banks go first, as logic may read only what is before it.
    let moved = |cell: &Value| Value::at(cell.position() + banks.len());
    let mut new = Netlist { cells: Dag::with_capacity(old.len() + 2 * banks.len()), ..Netlist::default() };
    for (members, bits) in &banks {
        new.cells.push(old.op(members[0]), Type::unsigned(*bits), &[], old.origin(members[0]));
    }
    for cell in old.values() {
        let (op, operands) = match (fields.get(&cell), old.op(cell)) {
            (Some(&(bank, from)), _) => (Cell::Logic(Arith::Slice(from as u16)), vec![Value::at(bank)]),
            (None, _) => (new.adopt(&netlist, cell), old.operands(cell).iter().map(moved).collect()),
        };
        new.cells.push(op, old.ty(cell), &operands, old.origin(cell));
    }
    for (bank, (members, bits)) in banks.iter().enumerate() {
        let mut operands: Vec<Value> = old.operands(members[0]).iter().map(moved).collect();
        if members.len() > 1 {
            let data: Vec<Value> = members.iter().map(|&ram| moved(&old.operands(ram)[DATA])).collect();
            operands[DATA] = new.cells.push(
                Cell::Logic(Arith::Concat),
                Type::unsigned(*bits),
                &data,
                old.origin(members[0]),
            );
        }
        new.cells.connect(Value::at(bank), &operands);
    }
    let mut netlist = Netlist { cells: new.cells, ..netlist };
    netlist.ports.iter_mut().for_each(|port| port.cell = moved(&port.cell));
    netlist.labels.iter_mut().for_each(|label| label.0 = moved(&label.0));
    netlist
}
