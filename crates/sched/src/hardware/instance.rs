//! A copy of a unit's body.
//!
//! Its operands depend on its result, and logic may read only earlier cells. So the result is made first, from
//! registers that get their inputs later.

use tybec_ir::Value;
use tybec_ir::netlist::{Cell, Netlist, Role, Signal};

use super::wires::Wires;

pub struct Instance<'a> {
    body: &'a Netlist,
    /// By cell of the body.
    is_live: Vec<bool>,
    copies: Vec<Option<Value>>,
    pub result: Value,
}

impl<'a> Instance<'a> {
    pub fn open(wires: &mut Wires, body: &'a Netlist) -> Instance<'a> {
        let output = body
            .ports
            .iter()
            .find(|port| port.role == Role::Write(0, Signal::Data))
            .expect("a unit has a result")
            .cell;
        let (is_live, copies) = (body.cells.reachable([output]), vec![None; body.cells.len()]);
        let mut instance = Instance { body, is_live, copies, result: output };
        instance.copy(wires, &[]);
        instance.result = instance.copies[output.position()].expect("the result is registered");
        instance
    }

    /// It moves only when it is `enabled`.
    pub fn close(mut self, wires: &mut Wires, operands: &[Value], enabled: Value) {
        self.copy(wires, operands);
        let (cells, copy) = (&self.body.cells, |cell: Value| {
            self.copies[cell.position()].expect("every live cell is copied")
        });
        for state in
            cells.values().filter(|&cell| self.is_live[cell.position()] && cells.op(cell).holds_state())
        {
            let operand = |(position, &operand)| match cells.op(state).is_enabled_by(position) {
                true => wires.and(copy(operand), enabled),
                false => copy(operand),
            };
            let operands: Vec<Value> = cells.operands(state).iter().enumerate().map(operand).collect();
            wires.netlist.cells.connect(copy(state), &operands);
        }
    }

    /// Adds every cell whose operands exist.
    fn copy(&mut self, wires: &mut Wires, operands: &[Value]) {
        let (cells, outer) = (&self.body.cells, wires.origin);
        for cell in cells.values().filter(|cell| self.is_live[cell.position()]) {
            let ty = cells.ty(cell);
            wires.origin = cells.origin(cell);
            self.copies[cell.position()] = self.copies[cell.position()].or_else(|| match cells.op(cell) {
                Cell::Input(Role::Read(port, Signal::Data)) => {
                    Some(wires.fit(*operands.get(port as usize)?, ty))
                }
                Cell::Input(Role::Reset) => Some(wires.reset),
                Cell::Input(_) => Some(wires.one),
                Cell::Const(id) => Some(wires.constant(ty, cells.constant(id).clone())),
                Cell::Logic(arith) => {
                    let operands = cells.operands(cell).iter().map(|operand| self.copies[operand.position()]);
                    Some(wires.logic(arith, ty, &operands.collect::<Option<Vec<_>>>()?))
                }
                _ => {
                    let state = wires.netlist.adopt(self.body, cell);
                    Some(wires.push(state, ty, &[]))
                }
            });
        }
        wires.origin = outer;
    }
}
