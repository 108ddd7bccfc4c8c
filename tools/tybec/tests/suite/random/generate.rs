//! Seeded random designs that are always valid, with the flags to build them by.

use fastrand::Rng;
use tybec_driver::ir::number::Number;
use tybec_driver::ir::{Arith, Fold, Length, Type, elementary};

const WIDTHS: [u32; 20] = [1, 2, 3, 5, 7, 8, 8, 9, 13, 16, 18, 24, 31, 32, 33, 47, 63, 64, 65, 128];
const REALS: [&str; 16] = [
    "float32",
    "float32",
    "float32",
    "float16",
    "bfloat16",
    "float24",
    "float64",
    "float_e2m1",
    "float_e3m4",
    "float_e4m13",
    "float_e7m60",
    "fix_i4f4",
    "ufix_i0f9",
    "fix_i16f16",
    "ufix_i3f30",
    "fix_i30f70",
];
const MAX_LENGTH: u64 = 400;

pub struct Case {
    /// A statement of `@main` on each line, after the functions.
    pub text: String,
    pub flags: Vec<String>,
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: Type,
    length: Length,
    /// It comes from reductions alone, so it may meet a longer stream.
    repeats: bool,
}

struct Generator {
    rng: Rng,
    functions: String,
    lines: Vec<String>,
    streams: Vec<Value>,
    scalars: Vec<Value>,
    is_endless: bool,
    /// The elements in the first input's memory.
    first_size: u32,
    /// The widest type in this design. Most designs stay narrow, which simulates faster.
    widest: u32,
    /// The floats and fixed-point types in this design. Having few makes them meet.
    reals: Vec<Type>,
}

pub fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let (is_endless, widest) = (rng.u8(..5) == 0, [9, 33, 33, 65, 128][rng.usize(..5)]);
    let (functions, lines, streams, scalars) = Default::default();
    let count = [0, 0, 0, 1, 1, 1, 2, 3][rng.usize(..8)];
    let reals = (0..count).map(|_| Type::parse(REALS[rng.usize(..REALS.len())]).unwrap().unwrap()).collect();
    let mut generator =
        Generator { rng, functions, lines, streams, scalars, is_endless, first_size: 0, widest, reals };
    generator.inputs();
    (0..generator.rng.usize(1..18)).for_each(|_| generator.statement());
    (0..generator.rng.usize(1..4)).for_each(|nth| generator.output(nth));
    let iteration =
        if !is_endless && generator.rng.u8(..4) == 0 { generator.iteration() } else { Vec::new() };
    let Generator { mut rng, functions, lines, streams, .. } = generator;
    let line = streams[0].length.count().map(|count| format!("--frame={}", divisor(&mut rng, count)));
    let choices = [
        (2, Some(format!("--clock={}", [20, 60, 150, 250, 400][rng.usize(..5)]))),
        (
            3,
            Some(format!(
                "--device={}",
                ["xc7k325t", "xc7a100t", "ice40-up5k", "stratix-v-d5"][rng.usize(..4)]
            )),
        ),
        (5, Some("-O0".into())),
        (4, Some("--no-stall".into())),
        (8, Some("--reset-low".into())),
        (6, line),
        (2, (count > 0).then(|| ["--fast-math", "--fuse", "--reassociate"][rng.usize(..3)].into())),
    ];
    let mut flags: Vec<String> =
        choices.into_iter().filter(|choice| rng.u8(..choice.0) == 0).filter_map(|choice| choice.1).collect();
    // Many lanes of wide numbers are slow to simulate, and show nothing more.
    let lanes =
        [1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 16][rng.usize(..if widest > 33 || count > 0 { 7 } else { 12 })];
    let has_streams =
        is_endless || flags.iter().any(|flag| flag == "--no-stall" || flag.starts_with("--frame"));
    flags.extend((lanes > 1).then(|| format!("--lanes={lanes}")));
    flags.extend((rng.u8(..8) == 0 && widest <= 33).then(|| "--multipliers=lut".into()));
    flags.extend(
        (!has_streams && rng.u8(..if iteration.is_empty() { 6 } else { 2 }) == 0)
            .then(|| "--shell=onchip".into()),
    );
    flags.extend(iteration);
    flags.extend((rng.u8(..3) == 0).then(|| "--max-unrolled=0".into()));
    flags.extend((rng.u8(..2) == 0).then(|| format!("--units={}", [1, 1, 1, 2, 3][rng.usize(..5)])));
    Case { text: format!("{functions}define void @main() {{\n{}\n}}\n", lines.join("\n")), flags }
}

fn divisor(rng: &mut Rng, count: u32) -> u32 {
    let divisors: Vec<u32> = (1..=count).filter(|&divisor| count.is_multiple_of(divisor)).collect();
    divisors[rng.usize(..divisors.len())]
}

impl Generator {
    fn ty(&mut self) -> Type {
        match self.reals.len() {
            count @ 1.. if self.rng.u8(..5) > 0 => self.reals[self.rng.usize(..count)],
            _ => self.integer(),
        }
    }

    fn integer(&mut self) -> Type {
        let bits = WIDTHS[self.rng.usize(..WIDTHS.partition_point(|&bits| bits <= self.widest))];
        Type::int(bits, bits > 1 && self.rng.bool())
    }

    fn literal(&mut self, ty: Type) -> String {
        let bits = ty.bits();
        if let Some(format) = ty.format() {
            let number = Number::from_bits(ty, &format.element(tybec::edgy_float(&mut self.rng, format)));
            return number.map_or("1".into(), |number| number.to_string());
        }
        let raw = match self.rng.u8(..6) {
            0 => self.rng.i128(-2..=3),
            1 => (1u128 << self.rng.u32(..bits)).wrapping_sub(self.rng.u128(..2)) as i128,
            2 => i128::from(bits) + self.rng.i128(-1..=1),
            3 => self.rng.i128(..),
            _ => self.rng.i128(..) >> self.rng.u32(112..127),
        };
        Number::from_bits(ty, &ty.wrap(&raw.into())).unwrap().to_string()
    }

    fn name(&self) -> String {
        format!("%v{}", self.lines.len())
    }

    fn define(&mut self, like: &Value, ty: Type, right: &str) -> Value {
        let name = self.name();
        self.lines.push(format!("{ty} {name} = {right}"));
        Value { name, ty, ..like.clone() }
    }

    fn inputs(&mut self) {
        let count = [1, 2, 6, 12, 24, 30, 48, 144][self.rng.usize(..8)];
        for nth in 0..self.rng.usize(1..4) {
            let (ty, is_other) = (self.ty(), nth > 0 && self.rng.u8(..4) == 0);
            let count = if is_other { self.rng.u32(1..10) } else { count };
            let (length, size, addressing) = match self.rng.u8(..8) {
                _ if self.is_endless && !is_other => {
                    (Length::ENDLESS, count + 20, ", !tir.stream.size !endless".into())
                }
                0 => (
                    Length::finite(count),
                    2 * count + 1,
                    format!(", !tir.stream.saddr !1, !tir.stream.stride !2, !tir.stream.size !{count}"),
                ),
                1 => (
                    Length::finite(count),
                    count,
                    format!(", !tir.stream.saddr !{}, !tir.stream.stride !-1", count - 1),
                ),
                _ => (Length::finite(count), count, String::new()),
            };
            self.first_size = if nth == 0 { size } else { self.first_size };
            let name = self.name();
            self.lines.push(format!(
                "%in{nth} = alloca [{size} x {ty}] {name} = streamread {ty}, {ty}* %in{nth}{addressing}"
            ));
            self.streams.push(Value { name, ty, length, repeats: false });
        }
        for _ in 0..self.rng.usize(..5).saturating_sub(2) {
            let (name, ty) = (self.name(), self.ty());
            self.lines.push(format!("{name} = alloca {ty}, addrspace(3)"));
            self.scalars.push(Value { name, ty, length: Length::UNIFORM, repeats: false });
        }
    }

    /// Recent values are likelier, so that chains grow deep.
    fn stream(&mut self) -> Value {
        let count = self.streams.len();
        self.streams[self.rng.usize(..count).max(self.rng.usize(..count))].clone()
    }

    /// An operand of type `ty` that may meet `other`.
    fn partner(&mut self, other: &Value, ty: Type) -> String {
        let fits = |value: &&Value| {
            let stretches = (value.repeats && other.length.multiple_of(value.length).is_some())
                || value.length == Length::ONE;
            value.length == other.length || stretches
        };
        let scalars = self.scalars.iter().filter(|_| self.is_endless == other.length.is_endless());
        let candidates: Vec<Value> = self.streams.iter().filter(fits).chain(scalars).cloned().collect();
        match candidates.get(self.rng.usize(..candidates.len() + 1 + candidates.len() / 3)) {
            None => self.literal(ty),
            Some(value) if value.ty == ty => value.name.clone(),
            Some(value) => self.define(value, ty, &format!("convert {} {}", value.ty, value.name)).name,
        }
    }

    fn statement(&mut self) {
        let x = self.stream();
        let (ty, name, count) = (x.ty, x.name.clone(), x.length.count());
        let result = match self.rng.u8(..24) {
            0..=2 if ty.is_float() => self.sum_of_products(&x),
            0..=9 => self.element_wise(&x),
            10..=12 => {
                let reach = if self.rng.u8(..4) == 0 { count.unwrap_or(40) as i32 + 1 } else { 3 };
                let by = self.rng.i32(-reach..=reach);
                self.define(&x, ty, &format!("offstream {name}, !tir.stream.offset !{by}"))
            }
            13 => self.counter(&x),
            14 | 15 => {
                let (fold, size) = (
                    Fold::ALL[if ty.is_float() {
                        self.rng.usize(..7).saturating_sub(3)
                    } else {
                        self.rng.usize(..7)
                    }]
                    .arith()
                    .name(),
                    divisor(&mut self.rng, count.unwrap_or(6)),
                );
                let ranges = [
                    "",
                    "",
                    ", !tir.reduction.range !0.01 !2",
                    ", !tir.reduction.range !1 !1e9",
                    ", !tir.reduction.range !0 !1",
                ];
                let range = ranges[if ty.is_float() && fold == "add" { self.rng.usize(..5) } else { 0 }];
                let total = Value { length: x.length.over(size).unwrap(), repeats: true, ..x };
                self.define(
                    &total,
                    ty,
                    &format!("{fold} {ty} {name}, {}, !tir.reduction.size !{size}{range}", self.name()),
                )
            }
            16 | 17 => {
                let (op, factor) =
                    (if count.is_some() && self.rng.bool() { "tile" } else { "repeat" }, self.rng.u32(1..7));
                self.define(
                    &Value { length: x.length.times(factor).unwrap(), ..x },
                    ty,
                    &format!("{op} {name}, !{factor}"),
                )
            }
            18 => self.split(&x),
            19 => {
                let lanes: Vec<String> =
                    (0..self.rng.usize(1..6)).map(|_| self.partner(&x, ty)).chain([name]).collect();
                let merged =
                    Value { length: x.length.times(lanes.len() as u32).unwrap(), repeats: false, ..x };
                self.define(
                    &merged,
                    ty,
                    &format!("merge <{} x {ty}> <{}> to {ty}", lanes.len(), lanes.join(", ")),
                )
            }
            20 => self.lookup(&x),
            21 | 22 => self.recurrence(&x),
            _ => self.call(&x),
        };
        let (elements, per) = result.length.rate();
        if elements <= if result.length.is_endless() { 6 } else { MAX_LENGTH } && per <= 12 {
            self.streams.push(result);
        }
    }

    /// Now and then, a function of so many operands. Wide ones would take up the simulation time.
    fn elementary(&self, ty: Type, count: usize) -> Option<Arith> {
        let functions =
            Arith::PLAIN.into_iter().filter(|plain| plain.0.is_elementary(ty) && plain.1 == count);
        let nth = self.rng.clone().usize(..if count == 1 { 7 } else { 10 });
        functions.map(|plain| plain.0).nth(nth).filter(|_| ty.bits() <= 32 && elementary::supports(ty))
    }

    fn element_wise(&mut self, x: &Value) -> Value {
        let (ty, other, x) = (x.ty, self.integer(), &Value { repeats: false, ..x.clone() });
        // The slow operations at full width would take up all the simulation time.
        let is_slow = |arith| {
            (arith == Arith::Pow && ty.bits() > 33)
                || (arith == Arith::Rem && ty.is_float() && ty.bits() > 16)
        };
        let suits = |&arith: &Arith| arith.accepts(ty) && !arith.is_elementary(ty) && !is_slow(arith);
        let plain: Vec<_> = Arith::PLAIN.into_iter().filter(|plain| suits(&plain.0)).collect();
        let operands = |generator: &mut Generator, count: usize| {
            let mut operands: Vec<String> = (1..count).map(|_| generator.partner(x, ty)).collect();
            operands.insert(if generator.rng.u8(..3) == 0 { count - 1 } else { 0 }, x.name.clone());
            operands.join(", ")
        };
        let (result, right) = match self.rng.u8(..12) {
            0 => (
                other,
                format!(
                    "icmp {} {ty} {}",
                    ["eq", "ne", "lt", "le", "gt", "ge"][self.rng.usize(..6)],
                    operands(self, 2)
                ),
            ),
            1 => (ty, format!("select {other} {}, {ty} {}", self.partner(x, other), operands(self, 2))),
            2 => {
                let options = ["", ", !saturate", ", !nearest", ", !nearest, !saturate"][self.rng.usize(..4)];
                (self.ty(), format!("convert {ty} {}{options}", x.name))
            }
            3 => (Type::int(ty.bits(), !ty.is_signed() && ty.bits() > 1), format!("bitcast {ty} {}", x.name)),
            _ => {
                let (arith, count) = plain[self.rng.usize(..plain.len())];
                let arith = self.elementary(ty, count).unwrap_or(arith);
                let operands = match arith {
                    Arith::Shl | Arith::Shr if !ty.is_int() => {
                        format!("{}, {other} {}", x.name, self.partner(x, other))
                    }
                    _ => operands(self, count),
                };
                (ty, format!("{} {ty} {operands}", arith.name()))
            }
        };
        self.define(x, result, &right)
    }

    /// A chain of the kind that `--fast-math` rewrites.
    fn sum_of_products(&mut self, x: &Value) -> Value {
        let (ty, x) = (x.ty, &Value { repeats: false, ..x.clone() });
        (0..self.rng.usize(2..9)).fold(x.clone(), |chain, _| {
            let mut other = self.partner(x, ty);
            if self.rng.bool() {
                let factor = self.partner(x, ty);
                other = self.define(x, ty, &format!("mul {ty} {other}, {factor}")).name;
            }
            let (op, mut operands) =
                (["add", "add", "sub", "sub", "mul", "mul", "div"][self.rng.usize(..7)], [chain.name, other]);
            self.rng.shuffle(&mut operands);
            self.define(x, ty, &format!("{op} {ty} {}", operands.join(", ")))
        })
    }

    fn counter(&mut self, x: &Value) -> Value {
        let (ty, mut inner) = (Type::signed(self.rng.u32(6..20)), None::<Value>);
        for _ in 0..self.rng.usize(1..4) {
            let (low, nest) = (
                self.rng.i32(-3..3),
                inner.map_or(String::new(), |inner| format!(", !tir.aindex.nestOver !{}", inner.name)),
            );
            let right = format!(
                "autoindex {}, !tir.aindex.range !{low} !{}{nest}",
                x.name,
                low + [0, 1, 2, 3, 5, 11, 23][self.rng.usize(..7)]
            );
            inner = Some(self.define(x, ty, &right));
        }
        inner.unwrap()
    }

    fn split(&mut self, x: &Value) -> Value {
        let lanes = Some(divisor(&mut self.rng, x.length.count().unwrap_or(6)))
            .filter(|&lanes| lanes <= 12)
            .unwrap_or(1);
        let (stem, ty, length) = (self.name(), x.ty, x.length.over(lanes).unwrap());
        let mut all: Vec<Value> =
            (0..lanes).map(|lane| Value { name: format!("{stem}.{lane}"), length, ..x.clone() }).collect();
        let names: Vec<&str> = all.iter().map(|lane| &lane.name[..]).collect();
        self.lines.push(format!("{ty} <{}> = split {ty} {} to <{lanes} x {ty}>", names.join(", "), x.name));
        self.rng.shuffle(&mut all);
        self.streams.extend(all.iter().skip(1).take(2).filter(|_| length.rate().1 <= 12).cloned());
        all.swap_remove(0)
    }

    fn lookup(&mut self, x: &Value) -> Value {
        let table = Some(self.stream())
            .filter(|table| !table.length.is_endless() && self.rng.bool())
            .unwrap_or_else(|| {
                let (ty, count) = (self.ty(), [1, 2, 3, 7, 16, 300][self.rng.usize(..6)]);
                let entries: Vec<String> = (0..count).map(|_| self.literal(ty)).collect();
                self.define(
                    &Value { length: Length::finite(count), repeats: false, ..x.clone() },
                    ty,
                    &format!("table {ty} [{}]", entries.join(", ")),
                )
            });
        let narrow = Type::int(self.rng.u32(2..10), self.rng.u8(..4) == 0);
        let index = self.define(x, narrow, &format!("convert {} {}", x.ty, x.name));
        self.streams.push(table.clone());
        self.define(
            &Value { repeats: false, ..index.clone() },
            table.ty,
            &format!("lookup {}, {narrow} {}", table.name, index.name),
        )
    }

    fn recurrence(&mut self, x: &Value) -> Value {
        let (ty, result, mut carried) = (x.ty, format!("{}.loop", self.name()), x.clone());
        for _ in 0..self.rng.usize(1..4) {
            let distance = [1, 1, 2, 3, 7, 20][self.rng.usize(..6)];
            let earlier = self.define(x, ty, &format!("offstream {result}, !tir.stream.offset !-{distance}"));
            let op = ["add", "sub", "mul", "max", "xor"][self.rng.usize(..if ty.is_float() { 4 } else { 5 })];
            carried = self.define(x, ty, &format!("{op} {ty} {}, {}", carried.name, earlier.name));
            let next = match self.rng.u8(..6) {
                0 | 1 if ty.bits() <= 18 => self.element_wise(&carried),
                2 => self.lookup(&carried),
                3 => {
                    let (op, other) = (
                        ["mul", "mul", "sub", "shl"][self.rng.usize(..if ty.is_int() { 4 } else { 3 })],
                        self.partner(x, ty),
                    );
                    self.define(x, ty, &format!("{op} {ty} {}, {other}", carried.name))
                }
                _ => continue,
            };
            carried = self.define(x, ty, &format!("convert {} {}", next.ty, next.name));
        }
        self.lines.push(format!("{ty} {result} = load {ty} {}", carried.name));
        Value { name: result, repeats: false, ..carried }
    }

    fn call(&mut self, x: &Value) -> Value {
        let (ty, kind, other) =
            (x.ty, ["pipe", "comb", "comb", "par", "seq"][self.rng.usize(..5)], self.partner(x, x.ty));
        let (function, name) = (format!("@f{}", self.lines.len()), self.name());
        let middle = if self.rng.u8(..4) == 0 {
            "offstream %p, !tir.stream.offset !1".into()
        } else {
            format!("max {ty} %p, %a")
        };
        self.functions += &format!(
            "define void {function}({ty} %a, {ty} %b, {ty} %r) {kind} {{ {ty} %p = mul {ty} %a, %b {ty} %q = {middle} {ty} %r = sub {ty} %q, %b }}\n"
        );
        self.lines.push(format!("call {function}({ty} {}, {ty} {other}, {ty} {name})", x.name));
        Value { name, repeats: false, ..x.clone() }
    }

    /// Adds an output that can feed the first input, written in one of several ways. Returns the flags that iterate it.
    fn iteration(&mut self) -> Vec<String> {
        let (first, source) = (self.streams[0].clone(), self.stream());
        let (size, ty) = (self.first_size, first.ty);
        let source = if source.length.elements(0) <= size.into() { source } else { first };
        let (count, value) = (
            source.length.elements(0),
            self.define(&source, ty, &format!("convert {} {}", source.ty, source.name)),
        );
        let walks = match self.rng.u8(..4) {
            0 if 2 * count <= size.into() => vec![(0, 2), (1, 2)],
            1 => vec![(size - 1, -1)],
            2 => vec![(self.rng.u32(..=size - count as u32), 1)],
            _ => vec![(0, 1)],
        };
        self.lines.push(format!("%back = alloca [{size} x {ty}]"));
        for (start, stride) in walks {
            let name = self.define(&value, ty, &format!("load {ty} {}", value.name)).name;
            let walk = format!(
                "!tir.stream.saddr !{start}, !tir.stream.stride !{stride}, !tir.stream.size !{count}"
            );
            self.lines.push(format!("streamwrite {ty} {name}, {ty}* %back, {walk}"));
        }
        let chain = self.rng.u32(1..4);
        let mut flags = vec![
            "--feed=back=in0".into(),
            format!("--chain={chain}"),
            format!("--iterations={}", chain * self.rng.u32(1..5)),
        ];
        if self.rng.bool() {
            let (most, bound) = (
                format!("%most = max {ty} {}, %most, !tir.reduction.size !{count}", value.name),
                self.literal(ty),
            );
            self.lines
                .push(format!("{ty} {most} %test = alloca [1 x {ty}] streamwrite {ty} %most, {ty}* %test"));
            let (sign, every) = (["<", "<=", ">", ">="][self.rng.usize(..4)], chain * self.rng.u32(1..3));
            flags.extend([format!("--until=test{sign}{bound}"), format!("--check-every={every}")]);
        }
        flags
    }

    fn output(&mut self, nth: usize) {
        let Value { name, ty, length, .. } =
            if nth == 0 { self.streams[self.streams.len() - 1].clone() } else { self.stream() };
        let (size, addressing) = match length.count() {
            None => (4, ", !tir.stream.size !endless".into()),
            Some(count) if self.rng.u8(..6) == 0 => (
                3 * count,
                format!(", !tir.stream.stride !3, !tir.stream.saddr !1, !tir.stream.size !{count}"),
            ),
            Some(count) => (count, String::new()),
        };
        self.lines.push(format!(
            "%out{nth} = alloca [{size} x {ty}] streamwrite {ty} {name}, {ty}* %out{nth}{addressing}"
        ));
    }
}
