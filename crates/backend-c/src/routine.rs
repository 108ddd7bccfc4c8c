//! An operation that C lacks, as a function of plain words with no branch in it.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use tybec_ir::{Arith, Cond, Format, Graph, Int, Op, Range, Routine, Type, Value};

use crate::real;
use crate::scalar::local_type;

/// A longer routine gains too little from vectors to be worth its copies.
const MAX_INLINED_LINES: usize = 2000;

/// A value is one or more unsigned words, lowest first, of which the last is extended by the value's sign.
struct Printer<'a> {
    graph: &'a Graph,
    name: &'a str,
    word_bits: u32,
    /// The name and the expression of each local.
    locals: Vec<(String, String)>,
    /// The name and the words of each table.
    tables: Vec<(String, Vec<Int>)>,
}

/// The definition of a function on the bits of operands of these `types`.
pub fn function(name: &str, Routine { graph, result }: &Routine, ty: Type, types: &[Type]) -> String {
    let is_live = graph.reachable([*result]);
    let live = || graph.values().filter(|value| is_live[value.position()]);
    let is_narrow = |value: Value| match graph.op(value) {
        Op::Arith(Arith::Shl | Arith::Shr) if graph.bits(graph.operands(value)[1]) > 32u32.ilog2() => false,
        Op::Arith(Arith::Log) => graph.bits(graph.operands(value)[0]) <= Format::BINARY32.fraction,
        _ => graph.bits(value) <= 32,
    };
    // Narrow words double the lanes of a vector.
    let word_bits = if live().all(is_narrow) { 32 } else { Routine::WORD_BITS };
    let locals = vec![("zero".into(), "0".into())];
    let mut printer = Printer { graph, name, word_bits, locals, tables: Vec::new() };
    live().for_each(|value| printer.define(value));

    let returned = local_type(ty.as_int());
    let whole = Type::unsigned(ty.bits());
    let part =
        |nth: u32| format!("({}){} << {}", local_type(whole), printer.word(*result, nth), nth * word_bits);
    let parts: Vec<String> = (0..ty.storage_bits().div_ceil(word_bits)).map(part).collect();
    let last = format!("  return ({returned})({});\n}}\n\n", parts.join(" | "));
    let mut needed: FxHashSet<&str> = identifiers(&last).collect();
    let mut lines = Vec::new();
    for (local, expression) in printer.locals.iter().rev() {
        if needed.contains(&local[..]) {
            needed.extend(identifiers(expression));
            lines.push((local, expression));
        }
    }
    let linkage = if lines.len() <= MAX_INLINED_LINES { "TYBEC_INLINE" } else { "static" };
    let parameters = types.iter().enumerate().map(|(nth, ty)| format!("{} x{nth}", local_type(ty.as_int())));
    let tables = printer.tables.iter().filter(|table| needed.contains(&table.0[..]));
    let mut text: String = tables.map(|(name, words)| table(name, words, word_bits)).collect();
    text += &format!("{linkage} {returned} {name}({}) {{\n", parameters.collect::<Vec<_>>().join(", "));
    for nth in (0..types.len()).filter(|nth| !needed.contains(&format!("x{nth}")[..])) {
        writeln!(text, "  (void)x{nth};").expect("writing to memory succeeds");
    }
    // Constants are variables, so that no compiler warns of a comparison that they decide.
    for (local, expression) in lines.into_iter().rev() {
        writeln!(text, "  uint{word_bits}_t {local} = {expression};").expect("writing to memory succeeds");
    }
    text + &last
}

/// Entries are as wide as the routine's words, so that one instruction gathers a vector of them.
fn table(name: &str, words: &[Int], bits: u32) -> String {
    let row = |words: &[Int]| {
        format!(" {}\n", words.iter().map(|word| format!(" {word:#x}u,")).collect::<String>())
    };
    let rows: String = words.chunks(256 / bits as usize).map(row).collect();
    format!("static const uint{bits}_t {name}[{}] = {{\n{rows}}};\n\n", words.len())
}

/// A compiler may turn `?:` into a branch, which data like these mispredict and no vector can take.
fn choose(flag: &str, yes: &str, no: &str) -> String {
    format!("(({yes} & (0 - {flag})) | ({no} & ({flag} - 1)))")
}

fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

impl Printer<'_> {
    fn count(&self, ty: Type) -> u32 {
        ty.bits().div_ceil(self.word_bits)
    }

    fn signed_shift(&self, word: &str, count: impl std::fmt::Display) -> String {
        format!("(uint{0}_t)((int{0}_t){word} >> {count})", self.word_bits)
    }

    /// The `nth` word of a value, which may be past its last.
    fn word(&self, value: Value, nth: u32) -> String {
        let ty = self.graph.ty(value);
        match self.count(ty) {
            1 if nth == 0 => value.to_string(),
            count if nth < count => format!("{value}_{nth}"),
            count if ty.is_signed() => self.signed_shift(&self.word(value, count - 1), self.word_bits - 1),
            _ => "zero".into(),
        }
    }

    /// A word's worth of bits from position `from`, which may be negative.
    fn window(&self, value: Value, from: i32) -> String {
        let (size, ty) = (self.word_bits, self.graph.ty(value));
        let Ok(from) = u32::try_from(from) else { return format!("{} << {}", self.word(value, 0), -from) };
        let (nth, skip) = (from / size, from % size);
        let low = self.word(value, nth);
        match nth + 1 < self.count(ty) {
            _ if skip == 0 => low,
            true => format!("({low} >> {skip} | {} << {})", self.word(value, nth + 1), size - skip),
            false if ty.is_signed() => self.signed_shift(&low, skip),
            false => format!("{low} >> {skip}"),
        }
    }

    fn define(&mut self, value: Value) {
        let (graph, size) = (self.graph, self.word_bits);
        let (ty, operands) = (graph.ty(value), graph.operands(value));
        for nth in 0..self.count(ty) {
            let word_of = |whole: &Int| Type::unsigned(size).wrap(&(whole >> (nth * size) as usize));
            let (expression, may_wrap) = match graph.op(value) {
                Op::Const(id) => (format!("{:#x}u", word_of(graph.constant(id))), false),
                Op::Table(id) => {
                    let name = format!("{}_{}", self.name, self.word(value, nth));
                    let entry = format!("{name}[{}]", self.word(operands[0], 0));
                    self.tables.push((name, graph.table(id).iter().map(word_of).collect()));
                    (entry, false)
                }
                Op::Read(parameter) => (format!("(uint{size}_t)(x{parameter} >> {})", nth * size), false),
                Op::Arith(arith) => {
                    let ranges: Vec<Range> =
                        operands.iter().map(|&operand| Range::of(graph.ty(operand))).collect();
                    let exact = Range::of_result(arith, &ranges.iter().collect::<Vec<_>>());
                    let fits = exact.map_or(arith != Arith::Shl, |exact| ty.holds(exact.ty()));
                    (self.arith(value, arith, nth), !fits)
                }
                other => unreachable!("{other:?} is not in a routine"),
            };
            let spare = ((nth + 1) * size).saturating_sub(ty.bits());
            let wrapped = match ty.is_signed() {
                _ if spare == 0 || !may_wrap => expression,
                true => self.signed_shift(&format!("((uint{size}_t)({expression}) << {spare})"), spare),
                false => format!("({expression}) & {:#x}u", u64::MAX >> (64 - size + spare)),
            };
            self.locals.push((self.word(value, nth), wrapped));
        }
    }

    /// The `nth` word of a result, before it wraps.
    fn arith(&mut self, value: Value, arith: Arith, nth: u32) -> String {
        let (graph, start) = (self.graph, (nth * self.word_bits) as i32);
        let operands = graph.operands(value);
        let [a, b, c] = [0, 1, 2].map(|position| self.word(operands[position.min(operands.len() - 1)], nth));
        match arith {
            Arith::Add | Arith::Sub => {
                let (operator, passed) = if arith == Arith::Add { ('+', '<') } else { ('-', '>') };
                let Some(lower) = nth.checked_sub(1) else { return format!("{a} {operator} {b}") };
                let carry = |nth| if nth == 0 { "zero".into() } else { format!("{value}_carry{nth}") };
                let (before, after) = (self.word(operands[0], lower), self.word(value, lower));
                self.locals.push((
                    carry(nth),
                    format!("({after} {passed} {before}) | ({} & ({after} == {before}))", carry(lower)),
                ));
                format!("{a} {operator} {b} {operator} {}", carry(nth))
            }
            Arith::Mul => format!("{a} * {b}"),
            Arith::Div => format!("{a} / {b}"),
            Arith::Rem => format!("{a} % {b}"),
            Arith::And => format!("{a} & {b}"),
            Arith::Or => format!("{a} | {b}"),
            Arith::Xor => format!("{a} ^ {b}"),
            Arith::Not => format!("~{a}"),
            Arith::Shl => format!("{a} << {b}"),
            Arith::Shr if graph.ty(operands[0]).is_signed() => self.signed_shift(&a, b),
            Arith::Shr => format!("{a} >> {b}"),
            Arith::Log => self.leading_one(&a),
            Arith::Cmp(cond) => self.compare(cond, operands[0], operands[1]),
            Arith::Select => choose(&self.word(operands[0], 0), &b, &c),
            Arith::Pick => {
                let (index, option) = (self.word(operands[0], 0), |at: usize| {
                    self.word(operands[at.min(operands.len() - 1)], nth)
                });
                let (odd, upper) = (format!("({index} & 1)"), format!("({index} >> 1)"));
                choose(&upper, &choose(&odd, &option(4), &option(3)), &choose(&odd, &c, &b))
            }
            Arith::Slice(from) => self.window(operands[0], start + i32::from(from)),
            Arith::Concat => {
                let ends = operands.iter().scan(0, |end, &part| {
                    Some((part, std::mem::replace(end, *end + graph.bits(part) as i32)))
                });
                let reaches = |&(part, from): &(Value, i32)| {
                    let is_top = from + graph.bits(part) as i32 == graph.bits(value) as i32;
                    from < start + self.word_bits as i32 && (is_top || from + graph.bits(part) as i32 > start)
                };
                let parts = ends.filter(reaches).map(|(part, from)| self.window(part, start - from));
                parts.collect::<Vec<_>>().join(" | ")
            }
            _ => unreachable!("`{}` is expanded before it reaches a routine", arith.name()),
        }
    }

    /// The position of a short word's leading one, read off the float that has its value. That is exact, and
    /// vectors have it where they have no count of zeros.
    fn leading_one(&self, word: &str) -> String {
        let format = if self.word_bits == 32 { Format::BINARY32 } else { Format::BINARY64 };
        let (real, suffix) = real::native(format.ty()).expect("C has the type");
        let (both, places) =
            (format!("union {{ uint{}_t bits; {real} real; }}", self.word_bits), format.fraction);
        let unit = format.one() + (u128::from(places) << places);
        let exact = format!("({both}){{{word} | {unit:#x}u}}.real - 0x1p{places}{suffix}");
        format!("(({both}){{.real = {exact}}}.bits >> {places}) - {}", format.bias())
    }

    fn compare(&self, cond: Cond, a: Value, b: Value) -> String {
        let common = self.graph.ty(a).join(self.graph.ty(b));
        let (count, signed) = (self.count(common), format!("(int{}_t)", self.word_bits));
        // Compilers warn of a word that is compared with itself.
        let words =
            (0..count).map(|nth| (nth, self.word(a, nth), self.word(b, nth))).filter(|(_, a, b)| a != b);
        let extend = |lower: Option<String>, (nth, a, b): (u32, String, String)| {
            let cast = if nth + 1 == count && common.is_signed() { &signed[..] } else { "" };
            Some(match (cond, lower) {
                (Cond::Eq, None) => format!("{a} == {b}"),
                (Cond::Ne, None) => format!("{a} != {b}"),
                (Cond::Lt, None) => format!("{cast}{a} < {cast}{b}"),
                (Cond::Le, None) => format!("{cast}{a} <= {cast}{b}"),
                (Cond::Eq, Some(lower)) => format!("({a} == {b}) & ({lower})"),
                (Cond::Ne, Some(lower)) => format!("({a} != {b}) | ({lower})"),
                (_, Some(lower)) => format!("({cast}{a} < {cast}{b}) | (({a} == {b}) & ({lower}))"),
            })
        };
        words.fold(None, extend).expect("the operands differ")
    }
}
