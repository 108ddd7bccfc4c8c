//! The functions that stand for a processor's instructions.

use std::collections::BTreeSet;
use std::fmt::Write;

use tybec_ir::{Arith, Op, Routine, Type, Value, names};

use crate::helper::Helper;
use crate::scalar::{self, literal, local_type};
use crate::{Printer, real};

/// What [`Arith::Unit`] calls, by its number. Like arithmetic, it must hide which NaN an operand is.
pub struct Instruction<'a> {
    pub name: &'a str,
    /// What it computes, in the type of its parameters.
    pub routine: Routine,
    /// C that defines `__name__`, to be used in place of the routine.
    pub text: Option<&'a str>,
}

impl Instruction<'_> {
    fn ty(&self) -> Type {
        self.routine.graph.ty(self.routine.result)
    }

    /// The number keeps apart names that differ only in punctuation.
    fn function(&self, number: u16) -> String {
        format!("tybec_{}_{number}", names::identifier_part(self.name))
    }

    /// A call on locals, whose result is cut to `ty`.
    fn call(&self, number: u16, ty: Type, operands: &[String], is_exposed: bool) -> String {
        let word = local_type(self.ty());
        let arguments: Vec<String> = operands.iter().map(|operand| format!("({word}){operand}")).collect();
        let call = format!("{}({})", self.function(number), arguments.join(", "));
        match real::native(ty) {
            Some(_) if is_exposed => format!("tybec_one_nan_{ty}({call})"),
            Some(_) => call,
            None => scalar::wrap(ty.as_int(), &call),
        }
    }

    fn definition(&self, number: u16, helpers: &mut BTreeSet<Helper>) -> String {
        let (name, Routine { graph, result }) = (self.function(number), &self.routine);
        if let Some(text) = self.text {
            return format!("{}\n\n", text.replace("__name__", &name));
        }
        let (is_live, mut parameters, mut body) = (graph.reachable([*result]), Vec::new(), String::new());
        for value in graph.values() {
            let (ty, operands) = (graph.ty(value), graph.operands(value));
            helpers.extend((ty.bits() > 64).then_some(Helper::Wide));
            let expression = match graph.op(value) {
                Op::Read(_) => {
                    parameters.push(format!("{} {value}", local_type(ty)));
                    continue;
                }
                Op::Const(id) if is_live[value.position()] => literal(ty, graph.constant(id)),
                Op::Arith(arith) if is_live[value.position()] => {
                    let operand = |operand: &Value| (operand.to_string(), graph.ty(*operand));
                    let (names, types): (Vec<_>, Vec<_>) = operands.iter().map(operand).unzip();
                    operation(arith, ty, &names, &types, false, helpers)
                }
                _ => continue,
            };
            writeln!(body, "  {} {value} = {expression};", local_type(ty))
                .expect("writing to memory succeeds");
        }
        helpers.insert(Helper::Inline);
        let (word, parameters) = (local_type(self.ty()), parameters.join(", "));
        format!("TYBEC_INLINE {word} {name}({parameters}) {{\n{body}  return {result};\n}}\n\n")
    }
}

fn operation(
    arith: Arith,
    ty: Type,
    operands: &[String],
    types: &[Type],
    is_exposed: bool,
    helpers: &mut BTreeSet<Helper>,
) -> String {
    match ty.is_int() && types.iter().all(|ty| ty.is_int()) {
        true => scalar::arith(arith, ty, types[0], operands, helpers),
        false => real::arith(arith, ty, operands, types, is_exposed, helpers),
    }
}

impl Printer<'_> {
    /// Any operation on locals of these `types`.
    pub(crate) fn operation(
        &mut self,
        arith: Arith,
        ty: Type,
        (operands, types): (&[String], &[Type]),
        is_exposed: bool,
    ) -> String {
        let Arith::Unit(number) = arith else {
            return operation(arith, ty, operands, types, is_exposed, &mut self.helpers);
        };
        self.called.insert(number);
        self.instructions[usize::from(number)].call(number, ty, operands, is_exposed)
    }

    /// Those that have been called.
    pub(crate) fn instruction_definitions(&mut self) -> String {
        let define =
            |&number: &u16| self.instructions[usize::from(number)].definition(number, &mut self.helpers);
        self.called.iter().map(define).collect()
    }
}
