//! Each integer operation against Rust's own, where other compilers have gone wrong: at the top bit,
//! with a zero divisor, with counts about the width, and on operands that were narrowed.

use crate::support::{Named, Scratch, kernel, on_every_engine};

on_every_engine!(
    edge_values_at_awkward_widths,
    conversions_between_awkward_widths,
    all_four_bit_pairs,
    all_four_bit_constants,
    chained_shifts,
    narrowed_operands,
    wide_division_by_constants
);

const AWKWARD: [u32; 11] = [1, 7, 8, 9, 31, 32, 33, 63, 64, 65, 128];
const CHEAP: [&str; 21] = [
    "add", "sub", "mul", "div", "rem", "and", "or", "xor", "shl", "shr", "min", "max", "eq", "ne", "lt",
    "le", "gt", "ge", "neg", "abs", "not",
];

/// An integer type. Its values are held as raw bits.
#[derive(Clone, Copy)]
struct Ty {
    bits: u32,
    signed: bool,
}

impl Ty {
    fn both(bits: u32) -> impl Iterator<Item = Ty> {
        [false, true]
            .into_iter()
            .filter(move |&signed| bits > 1 || !signed)
            .map(move |signed| Ty { bits, signed })
    }

    fn name(self) -> String {
        format!("{}i{}", if self.signed { "" } else { "u" }, self.bits)
    }

    fn wrap(self, raw: u128) -> u128 {
        raw & (u128::MAX >> (128 - self.bits))
    }

    /// Extended to 128 bits by its sign.
    fn extend(self, raw: u128) -> u128 {
        if self.signed { ((raw << (128 - self.bits)) as i128 >> (128 - self.bits)) as u128 } else { raw }
    }

    /// A key that orders the values of all types.
    fn rank(self, raw: u128) -> (bool, u128) {
        (!self.signed || self.extend(raw) as i128 >= 0, self.extend(raw))
    }

    fn show(self, raw: u128) -> String {
        if self.signed { (self.extend(raw) as i128).to_string() } else { raw.to_string() }
    }

    fn edges(self) -> Vec<u128> {
        let (top, width) = (1u128 << (self.bits - 1), u128::from(self.bits));
        let mut edges = [
            0,
            1,
            2,
            width - 1,
            width,
            width + 1,
            top - 1,
            top,
            top + 1,
            u128::MAX,
            0xa5a5_5a5a_c3c3_3c3c_9696_6969_f00f_0ff1,
        ]
        .map(|raw| self.wrap(raw))
        .to_vec();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// What docs/language.md says of `op`.
    fn apply(self, op: &str, a: u128, b: u128) -> u128 {
        let (x, y, order) = (self.extend(a) as i128, self.extend(b) as i128, self.rank(a).cmp(&self.rank(b)));
        self.wrap(match op {
            "add" => a.wrapping_add(b),
            "sub" => a.wrapping_sub(b),
            "mul" => a.wrapping_mul(b),
            "div" if b == 0 => u128::MAX,
            "rem" if b == 0 => a,
            "div" if self.signed => x.wrapping_div(y) as u128,
            "rem" if self.signed => x.wrapping_rem(y) as u128,
            "div" => a / b,
            "rem" => a % b,
            "and" => a & b,
            "or" => a | b,
            "xor" => a ^ b,
            "shr" if self.signed => (x >> b.min(127)) as u128,
            "shl" | "shr" if b >= u128::from(self.bits) => 0,
            "shl" => a << b,
            "shr" => a >> b,
            "min" => {
                if order.is_lt() {
                    a
                } else {
                    b
                }
            }
            "max" => {
                if order.is_lt() {
                    b
                } else {
                    a
                }
            }
            "eq" => order.is_eq().into(),
            "ne" => order.is_ne().into(),
            "lt" => order.is_lt().into(),
            "le" => order.is_le().into(),
            "gt" => order.is_gt().into(),
            "ge" => order.is_ge().into(),
            "neg" => a.wrapping_neg(),
            "abs" => {
                if self.signed {
                    x.unsigned_abs()
                } else {
                    a
                }
            }
            "not" => !a,
            "pow" if self.signed && y < 0 => {
                if x.abs() == 1 {
                    x.pow(y.unsigned_abs() as u32) as u128
                } else {
                    0
                }
            }
            "pow" => a.wrapping_pow(b as u32),
            "sqrt" => {
                if self.signed && x < 0 {
                    0
                } else {
                    a.isqrt()
                }
            }
            _ => unreachable!("{op}"),
        })
    }

    fn statement(self, result: &str, op: &str, a: &str, b: &str) -> String {
        let ty = self.name();
        match op {
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" => format!("{ty} %{result} = icmp {op} {ty} {a}, {b}\n"),
            "neg" | "abs" | "not" | "sqrt" => format!("{ty} %{result} = {op} {ty} {a}\n"),
            _ => format!("{ty} %{result} = {op} {ty} {a}, {b}\n"),
        }
    }
}

/// A design with its data and what it must give.
#[derive(Default)]
struct Sheet {
    body: String,
    inputs: Vec<(String, Ty, Vec<u128>)>,
    outputs: Vec<(String, Ty, Vec<u128>)>,
}

impl Sheet {
    /// The inputs `%a` and `%b`, which go through every pair of values.
    fn of_pairs((a_ty, a): (Ty, &[u128]), (b_ty, b): (Ty, &[u128])) -> Sheet {
        let (a, b) = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b))).unzip();
        Sheet { inputs: vec![("a".into(), a_ty, a), ("b".into(), b_ty, b)], ..Sheet::default() }
    }

    /// Adds an output, given the statements for its name and its value for each pair.
    fn output(
        &mut self,
        label: &str,
        ty: Ty,
        statements: impl Fn(&str) -> String,
        expected: impl Fn(u128, u128) -> u128,
    ) {
        let name = format!("{label}{}", self.outputs.len());
        self.body += &statements(&name);
        self.outputs.push((
            name,
            ty,
            self.inputs[0].2.iter().zip(&self.inputs[1].2).map(|(&a, &b)| expected(a, b)).collect(),
        ));
    }

    fn check(&self, arguments: &str) {
        let types = [&self.inputs, &self.outputs]
            .map(|all| all.iter().map(|(_, ty, _)| ty.name()).collect::<Vec<_>>());
        let ports = |nth: usize| {
            [&self.inputs, &self.outputs][nth]
                .iter()
                .zip(&types[nth])
                .map(|((name, ..), ty)| (&name[..], &ty[..]))
                .collect::<Vec<_>>()
        };
        let scratch =
            Scratch::with("sheet.tirl", kernel(self.inputs[0].2.len(), &ports(0), &ports(1), &self.body));
        let [inputs, outputs] = [&self.inputs, &self.outputs].map(|all| {
            all.iter()
                .map(|(name, ty, values)| (&name[..], values.iter().map(|&raw| ty.show(raw)).collect()))
                .collect::<Vec<Named<String>>>()
        });
        scratch.expect("sheet.tirl", &format!("{arguments} --simulator icarus"), &inputs, &outputs);
    }
}

fn all_values(ty: Ty) -> Vec<u128> {
    (0..1 << ty.bits).collect()
}

fn every_operation() -> impl Iterator<Item = &'static str> {
    CHEAP.into_iter().chain(["pow", "sqrt"])
}

fn edge_values_at_awkward_widths(engine: &str) {
    for ty in AWKWARD.into_iter().flat_map(Ty::both) {
        let mut sheet = Sheet::of_pairs((ty, &ty.edges()), (ty, &ty.edges()));
        for op in CHEAP.into_iter().chain(["sqrt"]) {
            sheet.output(op, ty, |name| ty.statement(name, op, "%a", "%b"), |a, b| ty.apply(op, a, b));
        }
        // The faster clock cuts the wide operations into pieces.
        sheet.check(&format!("{engine} --clock {}", if ty.bits % 2 == 1 { 200 } else { 100 }));
    }
}

fn conversions_between_awkward_widths(engine: &str) {
    for from in AWKWARD.into_iter().flat_map(Ty::both) {
        let mut sheet = Sheet::of_pairs((from, &from.edges()), (from, &[0]));
        for to in AWKWARD.into_iter().flat_map(Ty::both) {
            let convert =
                |name: &str, mode| format!("{} %{name} = convert {} %a{mode}\n", to.name(), from.name());
            sheet.output("wrapped", to, |name| convert(name, ""), |a, _| to.wrap(from.extend(a)));
            let lowest = if to.signed { 1 << (to.bits - 1) } else { 0 };
            let clamp = |a, _| to.wrap(from.rank(a).clamp(to.rank(lowest), to.rank(to.wrap(!lowest))).1);
            sheet.output("clamped", to, |name| convert(name, ", !saturate"), clamp);
        }
        sheet.check(engine);
    }
}

fn all_four_bit_pairs(engine: &str) {
    for ty in Ty::both(4) {
        let mut sheet = Sheet::of_pairs((ty, &all_values(ty)), (ty, &all_values(ty)));
        for op in every_operation() {
            sheet.output(op, ty, |name| ty.statement(name, op, "%a", "%b"), |a, b| ty.apply(op, a, b));
            sheet.output(op, ty, |name| ty.statement(name, op, "%a", "%a"), |a, _| ty.apply(op, a, a));
        }
        sheet.check(engine);
        sheet.check(&format!("{engine} -O0"));
    }
}

/// A constant on either side is specialised on, and constants on both are folded.
fn all_four_bit_constants(engine: &str) {
    for ty in Ty::both(4) {
        let mut sheet = Sheet::of_pairs((ty, &all_values(ty)), (ty, &[0]));
        for (op, constant) in
            every_operation().flat_map(|op| all_values(ty).into_iter().map(move |constant| (op, constant)))
        {
            let text = ty.show(constant);
            sheet.output(
                op,
                ty,
                |name| ty.statement(name, op, "%a", &text),
                |a, _| ty.apply(op, a, constant),
            );
            sheet.output(
                op,
                ty,
                |name| ty.statement(name, op, &text, "%a"),
                |a, _| ty.apply(op, constant, a),
            );
            if matches!(op, "div" | "rem") {
                let folded = |name: &str| {
                    let lanes: String = (0..16)
                        .map(|a| ty.statement(&format!("{name}.{a}"), op, &ty.show(a), &text))
                        .collect();
                    let names: Vec<String> = (0..16).map(|a| format!("%{name}.{a}")).collect();
                    let one = format!(
                        "{0} %{name}.one = table {0} [0]\n{0} %{name}.last = or {0} %{name}.15, %{name}.one\n",
                        ty.name()
                    );
                    format!(
                        "{lanes}{one}%{name} = merge <16 x {0}> <{1}, %{name}.last> to {0}\n",
                        ty.name(),
                        names[..15].join(", ")
                    )
                };
                sheet.output("folded", ty, folded, |a, _| ty.apply(op, a, constant));
            }
        }
        sheet.check(engine);
    }
}

fn chained_shifts(engine: &str) {
    for ty in [2, 8, 32, 65].into_iter().flat_map(Ty::both) {
        let counts = [1, ty.bits - 1, ty.bits, ty.bits + 1]
            .map(u128::from)
            .into_iter()
            .chain([u128::MAX])
            .map(|count| ty.wrap(count));
        let mut sheet = Sheet::of_pairs((ty, &ty.edges()), (ty, &counts.clone().collect::<Vec<_>>()));
        for (first, second) in [("shl", "shl"), ("shr", "shr"), ("shl", "shr"), ("shr", "shl")] {
            let chain = |name: &str, early: &str, late: &str| {
                ty.statement(&format!("{name}.half"), first, "%a", early)
                    + &ty.statement(name, second, &format!("%{name}.half"), late)
            };
            sheet.output(
                second,
                ty,
                |name| chain(name, "%b", "%b"),
                |a, b| ty.apply(second, ty.apply(first, a, b), b),
            );
            for (early, late) in
                counts.clone().flat_map(|early| counts.clone().map(move |late| (early, late)))
            {
                sheet.output(
                    second,
                    ty,
                    |name| chain(name, &ty.show(early), &ty.show(late)),
                    |a, _| ty.apply(second, ty.apply(first, a, early), late),
                );
            }
        }
        sheet.check(engine);
    }
}

/// Operands extended from different signs and given low zeros, with results cut short, meet every narrowing rule.
fn narrowed_operands(engine: &str) {
    for (a_ty, b_ty) in Ty::both(4).flat_map(|a| Ty::both(3).map(move |b| (a, b))) {
        let (mut sheet, short) = (
            Sheet::of_pairs((a_ty, &all_values(a_ty)), (b_ty, &all_values(b_ty))),
            Ty { bits: 3, signed: true },
        );
        for (ty, a_shift, b_shift) in
            Ty::both(7).flat_map(|ty| [(ty, 0, 0), (ty, 2, 0), (ty, 0, 1), (ty, 1, 3)])
        {
            let widen = |name: &str, input: &str, from: Ty, shift: u32| {
                format!("{} %{name}.{input}0 = convert {} %{input}\n", ty.name(), from.name())
                    + &ty.statement(
                        &format!("{name}.{input}"),
                        "shl",
                        &format!("%{name}.{input}0"),
                        &shift.to_string(),
                    )
            };
            for op in every_operation() {
                let full = |name: &str| {
                    widen(name, "a", a_ty, a_shift)
                        + &widen(name, "b", b_ty, b_shift)
                        + &ty.statement(name, op, &format!("%{name}.a"), &format!("%{name}.b"))
                };
                let expected = |a, b| {
                    ty.apply(op, ty.wrap(a_ty.extend(a) << a_shift), ty.wrap(b_ty.extend(b) << b_shift))
                };
                // Were both in one design, the full result would keep the shared operation wide.
                if a_ty.signed == b_ty.signed || a_shift + b_shift == 0 {
                    sheet.output(op, ty, full, expected);
                } else {
                    sheet.output(
                        op,
                        short,
                        |name| {
                            full(&format!("{name}.full"))
                                + &format!("i3 %{name} = convert {} %{name}.full\n", ty.name())
                        },
                        |a, b| short.wrap(expected(a, b)),
                    );
                }
            }
        }
        sheet.check(engine);
    }
}

/// A reciprocal that is a bit too coarse fails only for dividends near the top, just below a multiple.
fn wide_division_by_constants(engine: &str) {
    for ty in [32, 64].into_iter().flat_map(Ty::both) {
        let divisors = [3, 7, 10, 641, 1 << 20, (1 << 31) - 1, u128::MAX - 6, 1 << (ty.bits - 1)]
            .map(|raw| ty.wrap(raw));
        let near_ends = |&divisor: &u128| {
            let multiples = [u128::MAX, (1 << (ty.bits - 1)) - 1, 1 << (ty.bits - 1)]
                .map(|end| ty.apply("sub", ty.wrap(end), ty.apply("rem", ty.wrap(end), divisor)));
            multiples
                .into_iter()
                .flat_map(|multiple| [u128::MAX, 0, 1].map(|step| ty.wrap(multiple.wrapping_add(step))))
        };
        let dividends: Vec<u128> = divisors.iter().flat_map(near_ends).chain(ty.edges()).collect();
        let mut sheet = Sheet::of_pairs((ty, &dividends), (ty, &[0]));
        for (op, divisor) in
            ["div", "rem", "mul"].into_iter().flat_map(|op| divisors.map(|divisor| (op, divisor)))
        {
            sheet.output(
                op,
                ty,
                |name| ty.statement(name, op, "%a", &ty.show(divisor)),
                |a, _| ty.apply(op, a, divisor),
            );
        }
        sheet.check(engine);
    }
}
