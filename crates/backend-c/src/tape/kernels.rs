//! Prints a tape, and the function that works through it.

use std::fmt::Write;

use tybec_ir::{Op, Type};

use super::shapes::Part;
use super::{Kernel, Tape, VECTOR_BYTES};
use crate::scalar::{literal, local_type};
use crate::{Printer, emit, real};

const NUMBERS_IN_LINE: usize = 24;

/// The slots of a type, as a field of the tape's structure.
pub fn pool(ty: Type) -> String {
    format!("{}s", local_type(ty))
}

impl Printer<'_> {
    pub(crate) fn define_tape(&mut self, tape: &Tape) {
        let Tape { id, lanes, .. } = tape;
        emit!(self, "typedef struct {{");
        for each in &tape.pools {
            emit!(
                self,
                "_Alignas({VECTOR_BYTES}) {} {}[{}][{lanes}];",
                local_type(each.ty),
                pool(each.ty),
                each.size.max(1)
            );
        }
        emit!(self, "}} tybec_slots{id};\n");
        let word = self.numbers(&format!("tybec_tape{id}"), &tape.words);
        let listed = || tape.pools.iter().filter(|each| !each.constants.is_empty());
        for each in listed() {
            emit!(self, "static const {} tybec_{}{id}[] = {{", local_type(each.ty), pool(each.ty));
            for row in each.constants.chunks(4) {
                let text = |&value| Some(literal(self.graph.ty(value), self.graph.as_constant(value)?));
                emit!(self, "{},", row.iter().filter_map(text).collect::<Vec<_>>().join(", "));
            }
            emit!(self, "}};\n");
        }
        self.port_tables(tape);
        emit!(self, "TYBEC_INLINE void tybec_play{id}(tybec_slots{id} *restrict slots) {{");
        for each in listed() {
            emit!(self, "const {0} *next_{0} = tybec_{1}{id};", local_type(each.ty), pool(each.ty));
        }
        for (each, zero) in tape.pools.iter().filter_map(|each| Some((each, each.zero?))) {
            self.lanes(tape, &format!("slots->{}[{zero}][l] = -0.0f;", pool(each.ty)));
        }
        emit!(self, "for (const {word} *t = tybec_tape{id}; t < tybec_tape{id} + {}u;) {{", tape.words.len());
        emit!(self, "size_t times = t[1];");
        emit!(self, "switch (t[0]) {{");
        for (number, kernel) in tape.kernels.iter().enumerate() {
            emit!(self, "case {number}: {{");
            match *kernel {
                Kernel::Tree(ref parts) => self.tree(tape, parts),
                Kernel::Dots { ty, rows, columns } => self.dots(tape, ty, rows, columns),
            }
            emit!(self, "break;");
            emit!(self, "}}");
        }
        (0..2).for_each(|_| emit!(self, "}}"));
        emit!(self, "}}\n");
        self.text += &include_str!("../support/dispatch.c").replace("$ID", &id.to_string());
    }

    /// Prints a table, and returns the type of its elements.
    pub(super) fn numbers(&mut self, name: &str, numbers: &[u32]) -> &'static str {
        let element =
            if numbers.iter().all(|&number| number <= u16::MAX.into()) { "uint16_t" } else { "uint32_t" };
        emit!(self, "static const {element} {name}[] = {{");
        for row in numbers.chunks(NUMBERS_IN_LINE) {
            self.text += "  ";
            row.iter().for_each(|number| write!(self.text, "{number},").expect("writing to memory succeeds"));
            self.text += "\n";
        }
        emit!(self, "}};\n");
        element
    }

    fn lanes(&mut self, tape: &Tape, statement: &str) {
        emit!(self, "for (int l = 0; l < {}; l++) {statement}", tape.lanes);
    }

    fn tree(&mut self, tape: &Tape, parts: &[Part]) {
        let slot_count = parts.iter().filter(|part| matches!(part, Part::Slot(_))).count();
        emit!(self, "for (t += 2; times > 0; times--, t += {}) {{", slot_count + 1);
        let (mut stack, mut lines, mut slots) = (Vec::<(String, Type)>::new(), Vec::new(), 0..);
        for (nth, &part) in parts.iter().enumerate() {
            let (ty, expression) = match part {
                Part::Slot(ty) => (ty, format!("slots->{}[t[{}]][l]", pool(ty), slots.next().unwrap_or(0))),
                Part::Constant(ty) => {
                    emit!(self, "const {0} x{nth} = *next_{0}++;", local_type(ty));
                    stack.push((format!("x{nth}"), ty));
                    continue;
                }
                Part::Arith { arith, ty, operands, is_exposed } => {
                    let (names, types): (Vec<_>, Vec<_>) =
                        stack.drain(stack.len() - usize::from(operands)..).unzip();
                    (ty, self.operation(arith, ty, (&names, &types), is_exposed))
                }
                Part::Table(value) => {
                    let (Op::Table(id), Some((index, _))) = (self.graph.op(value), stack.pop()) else {
                        unreachable!("a table has an index")
                    };
                    (self.graph.ty(value), self.entry(value, id, &index))
                }
            };
            lines.push(format!("const {} x{nth} = {expression};", local_type(ty)));
            stack.push((format!("x{nth}"), ty));
        }
        let (result, ty) = &stack[0];
        emit!(self, "{} y[{}];", local_type(*ty), tape.lanes);
        self.lanes(tape, "{");
        lines.iter().for_each(|line| self.line(line));
        emit!(self, "y[l] = {result};");
        emit!(self, "}}");
        self.lanes(tape, &format!("slots->{}[t[{slot_count}]][l] = y[l];", pool(*ty)));
        emit!(self, "}}");
    }

    fn dots(&mut self, tape: &Tape, ty: Type, rows: usize, columns: usize) {
        let ((name, suffix), count) = (real::native(ty).expect("only C's floats accumulate"), rows * columns);
        let slot = |word: usize| format!("slots->{}[t[{word}]][l]", pool(ty));
        emit!(self, "const size_t terms = t[2];");
        emit!(self, "for (t += 3; times > 0; times--, t += {count}) {{");
        emit!(
            self,
            "{name} {};",
            (0..count).map(|nth| format!("y{nth}[{}]", tape.lanes)).collect::<Vec<_>>().join(", ")
        );
        (0..count).for_each(|nth| self.lanes(tape, &format!("y{nth}[l] = {};", slot(nth))));
        emit!(self, "t += {count};");
        emit!(self, "for (size_t left = terms; left > 0; left--, t += {}) {{", rows + columns);
        for nth in 0..count {
            let [a, b] = [nth % rows, rows + nth / rows].map(slot);
            self.lanes(tape, &format!("y{nth}[l] = fma{suffix}({a}, {b}, y{nth}[l]);"));
        }
        emit!(self, "}}");
        (0..count).for_each(|nth| self.lanes(tape, &format!("{} = y{nth}[l];", slot(nth))));
        emit!(self, "}}");
    }
}
