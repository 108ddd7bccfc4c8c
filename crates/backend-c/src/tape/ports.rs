//! The loop around a tape, which fills its slots for several elements and empties them again.

use std::collections::BTreeMap;

use tybec_ir::plan::Loop;
use tybec_ir::{Graph, Op, Value};

use super::Tape;
use super::kernels::pool;
use crate::loops::Rows;
use crate::{Printer, emit, scalar};

impl Tape {
    /// The imports that are lanes of a split, by its operand and its number of lanes. Each is a lane and a slot.
    fn splits(&self, graph: &Graph) -> BTreeMap<(Value, u32), Vec<u32>> {
        let mut splits = BTreeMap::<_, Vec<_>>::new();
        for &value in &self.imports {
            if let Op::Split { lanes, lane } = graph.op(value) {
                splits
                    .entry((graph.operands(value)[0], lanes))
                    .or_default()
                    .extend([lane, self.slots[value]]);
            }
        }
        splits
    }

    fn slot(&self, graph: &Graph, value: Value) -> String {
        format!("slots->{}[{}][l]", pool(graph.ty(value)), self.slots[value])
    }
}

impl Printer<'_> {
    pub(super) fn port_tables(&mut self, tape: &Tape) {
        for (nth, pairs) in tape.splits(self.graph).values().enumerate() {
            self.numbers(&format!("tybec_split{}_{nth}", tape.id), pairs);
        }
        for &merge in &tape.merges {
            let slots: Vec<u32> =
                self.graph.operands(merge).iter().map(|&operand| tape.slots[operand]).collect();
            self.numbers(&format!("tybec_merge{}", merge.position()), &slots);
        }
    }

    /// The elements `j` of a row, from `first` up to `end`.
    pub(crate) fn taped_elements(&mut self, tape: &Tape, each: &Loop, rows: Rows, [first, end]: [&str; 2]) {
        let (graph, Tape { id, lanes, .. }) = (self.graph, tape);
        emit!(
            self,
            "tybec_slots{id} *const slots = aligned_alloc(_Alignof(tybec_slots{id}), sizeof *slots);"
        );
        emit!(self, "if (!slots) abort();");
        emit!(self, "for (uint64_t lead = {first}; lead < {end}; lead += {lanes}) {{");
        // Spare lanes repeat the last element, so that none is left undefined.
        emit!(self, "for (size_t l = 0; l < {lanes}; l++) {{");
        emit!(self, "const uint64_t j = lead + l < {end} ? lead + l : {end} - 1;");
        self.position(each, rows);
        for &value in tape.imports.iter().filter(|&&value| !matches!(graph.op(value), Op::Split { .. })) {
            if each.loads.contains(&value) {
                self.load(value);
            } else if !graph.length(value).is_uniform() {
                self.statement(value, rows, true);
            }
            emit!(self, "{} = {};", tape.slot(graph, value), self.name(value));
        }
        for (nth, ((source, parts), pairs)) in tape.splits(graph).into_iter().enumerate() {
            let table = format!("tybec_split{id}_{nth}");
            emit!(self, "for (size_t n = 0; n < {}u; n += 2)", pairs.len());
            let element = self.element(source, &format!("k * {parts}u + {table}[n]"));
            emit!(self, "  slots->{}[{table}[n + 1]][l] = {element};", pool(graph.ty(source)));
        }
        emit!(self, "}}");
        emit!(self, "tybec_run{id}(slots);");
        emit!(self, "for (size_t l = 0; l < {lanes} && lead + l < {end}; l++) {{");
        emit!(self, "const uint64_t j = lead + l;");
        self.position(each, rows);
        for &value in &tape.exports {
            emit!(self, "const {} = {};", self.declaration(value), tape.slot(graph, value));
        }
        for &value in &each.body {
            if let Op::Reduce { .. } = graph.op(value) {
                self.accumulate(value, rows);
            }
            self.keep_if_stored(value);
        }
        for &merge in &tape.merges {
            let (ty, parts) = (graph.ty(merge), graph.operands(merge).len());
            let slot = format!("slots->{}[tybec_merge{}[n]][l]", pool(ty), merge.position());
            emit!(self, "for (size_t n = 0; n < {parts}u; n++)");
            emit!(
                self,
                "  {} = {};",
                self.slot(merge, &format!("k * {parts}u + n")),
                scalar::store(ty, &slot)
            );
        }
        self.writes(each);
        (0..2).for_each(|_| emit!(self, "}}"));
        emit!(self, "free(slots);");
    }
}
