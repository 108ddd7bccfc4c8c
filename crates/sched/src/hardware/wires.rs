//! Making cells. Control logic is folded and shared here; the data path arrives simplified.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tybec_ir::netlist::{Cell, Netlist, Port, Protocol, Role, Signal};
use tybec_ir::target::Target;
use tybec_ir::{Arith, Cond, Dag, Int, Interface, Origin, Type, Value, eval};

pub struct Wires<'a> {
    pub netlist: Netlist,
    pub target: &'a Target,
    /// The origin that new cells get.
    pub origin: Origin,
    /// Active high, whatever the port is.
    pub reset: Value,
    pub zero: Value,
    pub one: Value,
    shared: FxHashMap<(Cell, Type, SmallVec<[Value; 3]>), Value>,
    inputs: FxHashMap<Role, Value>,
    /// What each stand-in turned out to be.
    bindings: FxHashMap<Value, Value>,
    /// The read and write addresses of circular buffers, by depth and enable.
    pub pointers: FxHashMap<(u32, Value), (Value, Value)>,
}

impl<'a> Wires<'a> {
    pub fn new(target: &'a Target, protocol: Protocol, cells: usize) -> Self {
        let (shared, inputs, bindings, pointers) = Default::default();
        let netlist =
            Netlist { cells: Dag::with_capacity(cells), hazards: target.hazards, ..Netlist::default() };
        let none = Value::at(0);
        let mut wires = Wires {
            netlist,
            target,
            origin: Origin::NONE,
            reset: none,
            zero: none,
            one: none,
            shared,
            inputs,
            bindings,
            pointers,
        };
        (wires.zero, wires.one) = (wires.constant(Type::BIT, 0), wires.constant(Type::BIT, 1));
        let reset = wires.add_input(Role::Reset, 1);
        wires.reset = if protocol.reset_low { wires.not(reset) } else { reset };
        wires
    }

    /// Makes ports of all that the core takes.
    pub fn open_streams(&mut self, interface: &Interface, protocol: Protocol) {
        for (index, scalar) in interface.scalars() {
            self.add_input(Role::Scalar(index as u32), scalar.ty.storage_bits());
        }
        for (read, index) in interface.reads.iter().zip(0..) {
            self.add_input(Role::Read(index, Signal::Data), read.data_bits());
            let framing = protocol.line_of(read).map(|_| [Signal::Last, Signal::User]);
            for signal in [Signal::Valid].into_iter().chain(framing.into_iter().flatten()) {
                self.add_input(Role::Read(index, signal), 1);
            }
        }
        for index in (0..interface.writes.len() as u32).filter(|_| !protocol.no_stall) {
            self.add_input(Role::Write(index, Signal::Ready), 1);
        }
    }

    pub fn finish(mut self) -> Netlist {
        let cells = &mut self.netlist.cells;
        let first = self.bindings.keys().min().map_or(cells.len(), |first| first.position());
        for cell in (first..cells.len()).map(Value::at) {
            if !matches!(cells.op(cell), Cell::Logic(_))
                && cells.operands(cell).iter().any(|operand| self.bindings.contains_key(operand))
            {
                let bound = |operand| *self.bindings.get(operand).unwrap_or(operand);
                cells.connect(cell, &cells.operands(cell).iter().map(bound).collect::<Vec<_>>());
            }
        }
        self.netlist.ports.sort_by_key(|port| port.role);
        self.netlist.labels.sort_by_key(|label| label.0);
        self.netlist.labels.dedup_by_key(|label| label.0);
        self.netlist
    }

    pub fn add_input(&mut self, role: Role, bits: u32) -> Value {
        let cell = self.push(Cell::Input(role), Type::unsigned(bits), &[]);
        self.supply(role, cell);
        self.output(role, cell);
        cell
    }

    /// Gives the core a cell where it would have a port.
    pub fn supply(&mut self, role: Role, cell: Value) {
        self.inputs.insert(role, cell);
    }

    pub fn input(&self, role: Role) -> Value {
        self.inputs[&role]
    }

    pub fn output(&mut self, role: Role, cell: Value) {
        self.netlist.ports.push(Port { role, cell });
    }

    pub fn label(&mut self, cell: Value, label: &'static str) -> Value {
        self.netlist.labels.push((cell, label));
        cell
    }

    pub fn ty(&self, cell: Value) -> Type {
        self.netlist.cells.ty(cell)
    }

    pub fn push(&mut self, cell: Cell, ty: Type, operands: &[Value]) -> Value {
        self.netlist.cells.push(cell, ty, operands, self.origin)
    }

    fn share(&mut self, cell: Cell, ty: Type, operands: &[Value]) -> Value {
        let Wires { shared, netlist, origin, .. } = self;
        *shared
            .entry((cell, ty, operands.into()))
            .or_insert_with(|| netlist.cells.push(cell, ty, operands, *origin))
    }

    pub fn constant(&mut self, ty: Type, value: impl Into<Int>) -> Value {
        let id = self.netlist.cells.intern(ty.wrap(&value.into()));
        self.share(Cell::Const(id), ty, &[])
    }

    /// Stands for a cell that comes later, until [`Wires::bind`]. Only state may read it.
    pub fn stand_in(&mut self, ty: Type) -> Value {
        self.push(Cell::Register, ty, &[])
    }

    pub fn bind(&mut self, stand_in: Value, actual: Value) {
        self.bindings.insert(stand_in, actual);
    }

    pub fn logic(&mut self, arith: Arith, ty: Type, operands: &[Value]) -> Value {
        let constants =
            operands.iter().map(|&operand| Some((self.netlist.as_constant(operand)?, self.ty(operand))));
        match constants
            .collect::<Option<SmallVec<[_; 3]>>>()
            .and_then(|constants| eval::fold(arith, ty, &constants))
        {
            Some(folded) => self.constant(ty, folded),
            None => self.share(Cell::Logic(arith), ty, operands),
        }
    }

    /// Extends or truncates.
    pub fn fit(&mut self, cell: Value, ty: Type) -> Value {
        match self.netlist.as_constant(cell) {
            Some(constant) => self.constant(ty, constant.clone()),
            None if self.ty(cell) == ty => cell,
            None => self.push(Cell::Logic(Arith::Slice(0)), ty, &[cell]),
        }
    }

    /// So many `bits` from position `from` upward.
    pub fn field(&mut self, cell: Value, from: u32, bits: u32) -> Value {
        if bits == 0 {
            self.zero
        } else {
            self.logic(Arith::Slice(from as u16), Type::unsigned(bits), &[cell])
        }
    }

    /// The cells side by side, lowest first.
    pub fn concat(&mut self, parts: &[Value]) -> Value {
        let ty = Type::unsigned(parts.iter().map(|&part| self.ty(part).bits()).sum());
        if let [only] = *parts { self.fit(only, ty) } else { self.logic(Arith::Concat, ty, parts) }
    }

    pub fn not(&mut self, bit: Value) -> Value {
        match (self.netlist.cells.op(bit), self.netlist.cells.operands(bit)) {
            (Cell::Logic(Arith::Not), &[inner]) => inner,
            _ => self.logic(Arith::Not, Type::BIT, &[bit]),
        }
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.gate(Arith::And, self.one, self.zero, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.gate(Arith::Or, self.zero, self.one, a, b)
    }

    pub fn and_not(&mut self, a: Value, b: Value) -> Value {
        let opposite = self.not(b);
        self.and(a, opposite)
    }

    /// True unless `a` is and `b` is not.
    pub fn implies(&mut self, a: Value, b: Value) -> Value {
        let opposite = self.not(a);
        self.or(opposite, b)
    }

    pub fn all(&mut self, bits: &[Value]) -> Value {
        let mut varying: Vec<Value> = bits.iter().copied().filter(|&bit| bit != self.one).collect();
        while varying.len() > 1 {
            varying = varying.chunks(2).map(|pair| self.and(pair[0], pair[pair.len() - 1])).collect();
        }
        varying.pop().unwrap_or(self.one)
    }

    pub fn any(&mut self, flags: impl IntoIterator<Item = Value>) -> Value {
        let opposites: Vec<Value> = flags.into_iter().map(|flag| self.not(flag)).collect();
        let none = self.all(&opposites);
        self.not(none)
    }

    /// The cell whose flag is set, or else zero. No two flags are set at once.
    pub fn one_of(&mut self, ty: Type, options: &[(Value, Value)]) -> Value {
        let (ty, nothing) = (Type::unsigned(ty.bits()), self.constant(Type::unsigned(ty.bits()), 0));
        let mask = |&(flag, cell): &(Value, Value)| {
            let (cell, mask) = (self.fit(cell, ty), self.fit(flag, Type::signed(1)));
            (cell != nothing).then(|| self.logic(Arith::And, ty, &[cell, mask]))
        };
        let mut terms: Vec<Value> = options.iter().filter_map(mask).collect();
        while terms.len() > 1 {
            terms = terms
                .chunks(2)
                .map(|pair| if let [only] = *pair { only } else { self.logic(Arith::Or, ty, pair) })
                .collect();
        }
        terms.pop().unwrap_or(nothing)
    }

    fn gate(&mut self, arith: Arith, neutral: Value, dominant: Value, a: Value, b: Value) -> Value {
        match (a.min(b), a.max(b)) {
            (a, b) if a == dominant || b == dominant => dominant,
            (a, b) if a == neutral || a == b => b,
            (a, b) if b == neutral => a,
            (a, b) => self.share(Cell::Logic(arith), Type::BIT, &[a, b]),
        }
    }

    pub fn equals(&mut self, cell: Value, constant: u64) -> Value {
        let constant = self.constant(self.ty(cell), constant);
        self.logic(Arith::Cmp(Cond::Eq), Type::BIT, &[cell, constant])
    }

    /// As [`Wires::equals`], for a constant that may be too large for the cell.
    pub fn is(&mut self, cell: Value, constant: u64) -> Value {
        if constant >> self.ty(cell).bits() == 0 { self.equals(cell, constant) } else { self.zero }
    }

    /// `options[index]`, which are all of one type. Past their end it is any of them.
    pub fn pick(&mut self, index: Value, options: &[Value]) -> Value {
        let bits = self.ty(index).bits();
        match options[..options.len().min(1 << bits.min(30))] {
            _ if let Some(index) = self.netlist.as_constant(index) => {
                options[usize::try_from(index).unwrap_or(0).min(options.len() - 1)]
            }
            [only] => only,
            [no, yes] => {
                let condition = self.field(index, 0, 1);
                self.select(condition, yes, no)
            }
            ref few @ ([_, _, _] | [_, _, _, _]) => {
                let index = self.field(index, 0, 2);
                self.logic(Arith::Pick, self.ty(few[0]), &[&[index], few].concat())
            }
            ref many => {
                let (low, high) = (self.field(index, 0, 2), self.field(index, 2, bits - 2));
                let groups: Vec<Value> = many.chunks(4).map(|group| self.pick(low, group)).collect();
                self.pick(high, &groups)
            }
        }
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        match self.netlist.as_constant(condition) {
            Some(constant) => {
                if constant.is_zero() {
                    no
                } else {
                    yes
                }
            }
            None => self.logic(Arith::Select, self.ty(no), &[condition, yes, no]),
        }
    }

    /// One more than `count`, or zero if `restart`.
    pub fn successor(&mut self, count: Value, restart: Value) -> Value {
        let ty = self.ty(count);
        let (next, zero) = (self.logic(Arith::Add, ty, &[count, self.one]), self.constant(ty, 0));
        self.select(restart, zero, next)
    }

    pub fn register(&mut self, next: Value, enable: Value) -> Value {
        self.push(Cell::Register, self.ty(next), &[next, enable])
    }

    /// Control state, which [`Wires::drive`] must complete.
    pub fn state(&mut self, ty: Type, initial: impl Into<Int>, label: &'static str) -> Value {
        let initial = self.netlist.cells.intern(ty.wrap(&initial.into()));
        let cell = self.push(Cell::ResetRegister(initial), ty, &[]);
        self.label(cell, label)
    }

    pub fn drive(&mut self, state: Value, next: Value, enable: Value) {
        self.netlist.cells.connect(state, &[next, enable, self.reset]);
    }
}
