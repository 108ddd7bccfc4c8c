//! Selection patterns, from the graph of an instruction that works on integer registers alone.
//!
//! LLVM selects after it has widened all integers to a register. So a narrow value is an expression whose low bits are
//! right, and is extended only where the bits above would show.

use std::cell::Cell;

use tybec_driver::Compiler;
use tybec_driver::ir::{Arith, Cond, Graph, Int, Op, Type, Value};

use super::{class, record};
use crate::{Extension, Instruction, Kind, Operand, joined};

/// No compiler would find a larger tree in a program. This also bounds the recursion.
const MAX_NODES: u32 = 64;

struct Selector<'a> {
    extension: &'a Extension,
    instruction: &'a Instruction,
    graph: &'a Graph,
    nodes: Cell<u32>,
}

/// None if LLVM has no nodes for what it does.
pub fn patterns(extension: &Extension, instruction: &Instruction, compiler: &Compiler) -> String {
    let is_plain =
        instruction.is_pure() && instruction.ports().all(|port| port.shape.is_empty() && port.ty.is_int());
    let design = instruction.build.reference(compiler).expect("it was checked");
    let selector = Selector { extension, instruction, graph: &design.graph, nodes: Cell::new(0) };
    let operands: Vec<String> = instruction.arguments().map(|(_, operand)| selector.leaf(operand)).collect();
    let is_whole = |tree: &String| {
        tree.starts_with('(') && operands.iter().all(|operand| tree.contains(&format!("{operand})")))
    };
    let trees = is_plain.then(|| selector.trees(design.results[0])).flatten().unwrap_or_default();
    let selected = format!("({} {})", record(extension, instruction), operands.join(", "));
    joined(
        trees
            .iter()
            .filter(|tree| is_whole(tree))
            .map(|tree| format!("def : Pat<{tree},\n          {selected}>;\n")),
        "",
    )
}

impl Selector<'_> {
    fn trees(&self, result: Value) -> Option<Vec<String>> {
        let Op::Arith(arith) = self.graph.op(result) else { return None };
        if (self.graph.bits(result), self.extension.xlen) != (32, 64) {
            return Some(vec![self.exact(result)?]);
        }
        let low = self.low(result)?;
        let mut trees = vec![format!("(sext_inreg {low}, i32)")];
        // Where only the low half is read, LLVM has dropped the extension.
        if matches!(arith, Arith::Add | Arith::Sub | Arith::Mul | Arith::Shl) {
            trees.push(format!("(binop_allwusers<{}> {}", arith.name(), low.split_once(' ')?.1));
        }
        Some(trees)
    }

    fn leaf(&self, operand: &Operand) -> String {
        format!("{}:${}", class(self.extension, operand), operand.variable())
    }

    fn constant(&self, value: impl Into<Int>) -> String {
        let xlen = self.extension.xlen;
        format!("(i{xlen} {})", Type::signed(xlen).wrap(&value.into()))
    }

    fn operand(&self, input: u32) -> Option<&Operand> {
        Some(&self.instruction.operands[self.instruction.inputs[input as usize].place.holder()?])
    }

    /// The value, extended to a register by its own sign.
    fn exact(&self, value: Value) -> Option<String> {
        let (ty, low) = (self.graph.ty(value), self.low(value)?);
        let first = || self.graph.ty(self.graph.operands(value)[0]);
        let is_extended = match self.graph.op(value) {
            Op::Const(_) | Op::Arith(Arith::Cmp(_)) => true,
            Op::Scalar(input) => matches!(self.operand(input)?.kind, Kind::Immediate(own) if ty.holds(own)),
            Op::Arith(Arith::Shr | Arith::Min | Arith::Max) => ty == first(),
            Op::Arith(Arith::Convert(_)) => ty != first() && ty.holds(first()),
            _ => false,
        };
        let spare = self.constant(self.extension.xlen - ty.bits());
        Some(match (ty.is_signed(), ty.bits()) {
            (_, bits) if is_extended || bits == self.extension.xlen => low,
            (true, 32) => format!("(sext_inreg {low}, i32)"),
            (true, _) => format!("(sra (shl {low}, {spare}), {spare})"),
            (false, _) => format!("(and {low}, {})", self.constant(ty.highest())),
        })
    }

    /// An expression that agrees with the value in the bits of its type.
    fn low(&self, value: Value) -> Option<String> {
        let (graph, ty, xlen) = (self.graph, self.graph.ty(value), self.extension.xlen);
        if self.nodes.replace(self.nodes.get() + 1) > 2 * MAX_NODES || !ty.is_int() || ty.bits() > xlen {
            return None;
        }
        let arith = match graph.op(value) {
            Op::Const(id) => return Some(self.constant(graph.constant(id).clone())),
            Op::Scalar(input) => return Some(format!("(i{xlen} {})", self.leaf(self.operand(input)?))),
            Op::Arith(arith) => arith,
            _ => return None,
        };
        let operands = graph.operands(value);
        let operand = |position: usize| {
            let (operand, read) = (operands[position], arith.low_bits_read(position, ty.bits()));
            if read.is_some_and(|read| read <= graph.bits(operand)) {
                self.low(operand)
            } else {
                self.exact(operand)
            }
        };
        let by_sign = |signed, unsigned| if graph.ty(operands[0]).is_signed() { signed } else { unsigned };
        let node = match arith {
            Arith::Convert(_) | Arith::Bitcast if let Some(high) = self.high_product(operands[0]) => {
                return Some(high);
            }
            Arith::Convert(conversion) if !conversion.saturate => return operand(0),
            Arith::Bitcast => return operand(0),
            Arith::Neg => return Some(format!("(sub {}, {})", self.constant(0), operand(0)?)),
            Arith::Not => return Some(format!("(xor {}, {})", operand(0)?, self.constant(-1))),
            Arith::Fma => {
                return Some(format!("(add (mul {}, {}), {})", operand(0)?, operand(1)?, operand(2)?));
            }
            Arith::Add | Arith::Sub | Arith::Mul | Arith::And | Arith::Or | Arith::Xor | Arith::Shl => {
                arith.name()
            }
            Arith::Shr => by_sign("sra", "srl"),
            Arith::Div => by_sign("sdiv", "udiv"),
            Arith::Rem => by_sign("srem", "urem"),
            Arith::Min => by_sign("smin", "umin"),
            Arith::Max => by_sign("smax", "umax"),
            Arith::Cmp(Cond::Eq) => "seteq",
            Arith::Cmp(Cond::Ne) => "setne",
            Arith::Cmp(Cond::Lt) => by_sign("setlt", "setult"),
            _ => return None,
        };
        // LLVM puts a constant second wherever it can.
        let is_immediate =
            |input| self.operand(input).is_some_and(|own| matches!(own.kind, Kind::Immediate(_)));
        let swaps = arith.is_commutative()
            && matches!(graph.op(operands[0]), Op::Scalar(input) if is_immediate(input));
        Some(format!("({node} {}, {})", operand(swaps.into())?, operand((!swaps).into())?))
    }

    /// The upper half of a product of two registers, which is how `mulh` is built.
    fn high_product(&self, value: Value) -> Option<String> {
        let (graph, xlen, wide) = (self.graph, self.extension.xlen, self.graph.ty(value));
        let &[product, count] = graph.as_arith(value, Arith::Shr)? else { return None };
        let factors = graph.as_arith(product, Arith::Mul).filter(|_| graph.bits(product) == 2 * xlen)?;
        let factor = |nth: usize| {
            let word = graph.as_arith(factors[nth], Arith::CONVERT)?[0];
            (graph.ty(word) == Type::int(xlen, wide.is_signed())).then(|| self.low(word))?
        };
        let node = if wide.is_signed() { "mulhs" } else { "mulhu" };
        (graph.as_constant(count) == Some(&xlen.into()))
            .then(|| Some(format!("({node} {}, {})", factor(0)?, factor(1)?)))?
    }
}
