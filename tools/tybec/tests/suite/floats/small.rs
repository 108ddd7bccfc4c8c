//! Every pair of 8-bit floats. The reference finds the nearest number by comparing exact rationals.

use std::cmp::Ordering;

use fastrand::Rng;
use tybec_driver::ir::Type;

use super::{Engine, Operation, cases, check, operation};
use crate::support::on_every_engine;

const SIGN: u128 = 0x80;

/// An 8-bit format.
struct Small {
    fraction: u32,
    /// The magnitudes in units of the least, by their bits. The last is where the infinity would be.
    magnitudes: Vec<i128>,
    /// 1.0 in those units.
    one: i128,
}

impl Small {
    fn new(exponent: u32) -> Small {
        let fraction = 7 - exponent;
        let magnitude = |bits: i128| match bits >> fraction {
            0 => bits,
            field => ((1 << fraction) + bits % (1 << fraction)) << (field - 1),
        };
        let magnitudes: Vec<i128> = (0..=((1 << exponent) - 1) << fraction).map(magnitude).collect();
        Small { fraction, one: magnitudes[((1 << (exponent - 1)) - 1) << fraction], magnitudes }
    }

    fn ty(&self) -> Type {
        Type::Float { exponent: 7 - self.fraction as u8, fraction: self.fraction as u8 }
    }

    fn infinity(&self) -> u128 {
        self.magnitudes.len() as u128 - 1
    }

    fn nan(&self) -> u128 {
        self.infinity() | 1 << (self.fraction - 1)
    }

    fn units(&self, bits: u128) -> i128 {
        self.magnitudes[(bits % SIGN).min(self.infinity()) as usize] * if bits < SIGN { 1 } else { -1 }
    }

    fn real(&self, bits: u128) -> f64 {
        let magnitude = match (bits % SIGN).cmp(&self.infinity()) {
            Ordering::Less => self.units(bits).abs() as f64 / self.one as f64,
            Ordering::Equal => f64::INFINITY,
            Ordering::Greater => f64::NAN,
        };
        if bits < SIGN { magnitude } else { -magnitude }
    }

    /// `estimate` decides the sign, and any result that is zero or not finite. `versus` compares twice the
    /// exact magnitude with so many units.
    fn round(&self, estimate: f64, versus: impl Fn(i128) -> Ordering) -> u128 {
        let sign = if estimate.is_sign_negative() { SIGN } else { 0 };
        if estimate == 0.0 || !estimate.is_finite() {
            return if estimate.is_nan() {
                self.nan()
            } else {
                sign | if estimate == 0.0 { 0 } else { self.infinity() }
            };
        }
        let above = self.magnitudes.partition_point(|&magnitude| versus(2 * magnitude).is_ge());
        let goes_up = self.magnitudes.get(above).is_some_and(|next| {
            versus(self.magnitudes[above - 1] + next).then((above as u128 % 2).cmp(&1).reverse()).is_gt()
        });
        sign | (above as u128 - 1 + u128::from(goes_up))
    }

    /// `numerator / denominator` units.
    fn ratio(&self, estimate: f64, numerator: i128, denominator: i128) -> u128 {
        self.round(estimate, |units| (2 * numerator.abs()).cmp(&(units * denominator.abs())))
    }

    fn arithmetic(&self, name: &str, operands: [u128; 3]) -> u128 {
        let ([a, b, c], [x, y, z]) =
            (operands.map(|bits| self.units(bits)), operands.map(|bits| self.real(bits)));
        match name {
            "add" => self.ratio(x + y, a + b, 1),
            "sub" => self.ratio(x - y, a - b, 1),
            "mul" => self.ratio(x * y, a * b, self.one),
            "div" => self.ratio(x / y, a * self.one, b),
            "rem" => self.ratio(x % y, if y.is_finite() { a.checked_rem(b).unwrap_or(0) } else { a }, 1),
            "fma" => self.ratio(x.mul_add(y, z), a * b + c * self.one, self.one),
            _ => self.round(x.sqrt(), |units| (4 * a * self.one).cmp(&(units * units))),
        }
    }

    /// With `--fuse`, subnormals are `flushed`.
    fn rounding(&self, flushed: bool) -> Vec<Operation<'_>> {
        let flush =
            move |bits: u128| if flushed && bits % SIGN < 1 << self.fraction { bits & SIGN } else { bits };
        let general = [
            "add T %a, %b",
            "sub T %a, %b",
            "mul T %a, %b",
            "div T %a, %b",
            "rem T %a, %b",
            "sqrt T %a",
            "fma T %a, %b, %c",
        ];
        let mut all: Vec<_> = general.map(|text| (text.to_string(), [None; 3])).into();
        all.extend(["add", "mul"].map(|name| (format!("{name} T %a, %a"), [None, Some(None), None])));
        // Each constant makes hardware of its own.
        let constants = (0..0x100).filter(|bits| {
            bits % SIGN < self.infinity() && (bits % 13 == 0 || bits % (1 << self.fraction) == 0)
        });
        for (bits, name) in constants.flat_map(|bits| ["add", "mul", "div"].map(|name| (bits, name))) {
            all.push((format!("{name} T %a, {:?}", self.real(bits)), [None, Some(Some(bits)), None]));
        }
        let define = |(text, fixed): (String, [Option<Option<u128>>; 3])| {
            let name = text[..text.find(' ').unwrap()].to_string();
            operation(self.ty(), text, move |case| {
                let operands =
                    [0, 1, 2].map(|nth| fixed[nth].map_or(case[nth], |constant| constant.unwrap_or(case[0])));
                flush(self.arithmetic(&name, operands.map(flush)))
            })
        };
        all.into_iter().map(define).collect()
    }

    fn others<'a>(&'a self, formats: &'a [Small]) -> Vec<Operation<'a>> {
        let mut all = vec![
            operation(self.ty(), "neg T %a", |[a, ..]| a ^ SIGN),
            operation(self.ty(), "abs T %a", |[a, ..]| a % SIGN),
        ];
        for (name, winner) in [("min", Ordering::Less), ("max", Ordering::Greater)] {
            all.push(operation(self.ty(), format!("{name} T %a, %b"), move |[a, b, _]| {
                match (self.real(a), self.real(b)) {
                    (x, y) if x.is_nan() => {
                        if y.is_nan() {
                            self.nan()
                        } else {
                            b
                        }
                    }
                    (x, y) => {
                        if y.is_nan() || x.total_cmp(&y) == winner {
                            a
                        } else {
                            b
                        }
                    }
                }
            }));
        }
        let conditions = [
            ("eq", f64::eq as fn(&f64, &f64) -> bool),
            ("ne", f64::ne),
            ("lt", f64::lt),
            ("le", f64::le),
            ("gt", f64::gt),
            ("ge", f64::ge),
        ];
        for (name, holds) in conditions {
            all.push(operation(Type::BIT, format!("icmp {name} T %a, %b"), move |[a, b, _]| {
                holds(&self.real(a), &self.real(b)).into()
            }));
        }
        for to in formats {
            all.push(operation(to.ty(), "convert T %a", |[a, ..]| {
                to.ratio(self.real(a), self.units(a) * to.one, self.one)
            }));
        }
        for (to, nearest) in wholes().into_iter().flat_map(|to| [(to, false), (to, true)]) {
            let rounding = if nearest {
                f64::round_ties_even
            } else if to.is_int() {
                f64::trunc
            } else {
                f64::floor
            };
            let [low, high] = [to.lowest(), to.highest()].map(|end| i128::try_from(end).unwrap());
            all.push(operation(
                to,
                format!("convert T %a{}", if nearest { ", !nearest" } else { "" }),
                move |[a, ..]| {
                    (rounding(self.real(a) * f64::from(1 << to.places())) as i128).clamp(low, high) as u128
                },
            ));
        }
        all
    }
}

fn wholes() -> Vec<Type> {
    ["i1", "ui3", "i8", "ui8", "i33", "fix_i4f4", "ufix_i0f8", "fix_i1f7", "fix_i0f2"]
        .map(|name| Type::parse(name).unwrap().unwrap())
        .into()
}

fn formats() -> [Small; 4] {
    [2, 3, 4, 5].map(Small::new)
}

/// Every pair, with each third operand that `TYBEC_CASES` leaves room for, or else one at random.
fn operands() -> impl Iterator<Item = Vec<[u128; 3]>> {
    let mut rng = Rng::with_seed(8);
    let offsets: Vec<u128> = (0..1 << 16).map(|_| rng.u128(..0x100)).collect();
    let round = move |nth: usize| {
        (0..1 << 16)
            .map(|pair| [pair >> 8, pair & 0xff, (offsets[pair as usize] + nth as u128) & 0xff])
            .collect()
    };
    (0..cases(1).div_ceil(1 << 16).min(0x100)).map(round)
}

/// Operations on one operand need only 256 cases, and those on two only the first round.
fn check_all(format: &Small, formats: &[Small], flags: &str, engine: Engine) {
    let others = if flags.contains("--fuse") { Vec::new() } else { format.others(formats) };
    let (mut binary, unary): (Vec<_>, Vec<_>) = format
        .rounding(flags.contains("--fuse"))
        .into_iter()
        .chain(others)
        .partition(|each| each.text.contains("%b"));
    for operands in operands() {
        check(format.ty(), &binary, &operands, flags, engine);
        binary.retain(|each| each.text.contains("%c"));
    }
    check(format.ty(), &unary, &(0..0x100).map(|bits| [bits; 3]).collect::<Vec<_>>(), flags, engine);
}

#[test]
fn every_operation_rounds_correctly() {
    let formats = formats();
    for (format, flags) in formats.iter().flat_map(|format| ["", "--fuse"].map(|flags| (format, flags))) {
        check_all(format, &formats, flags, Engine::InProcess);
    }
}

on_every_engine!(agrees_in_one_format);

fn agrees_in_one_format(engine: &'static str) {
    let formats = formats();
    check_all(&formats[2], &formats, "", Engine::Program(engine));
}

#[test]
fn every_whole_number_converts_correctly() {
    let formats = formats();
    for from in wholes().into_iter().filter(|ty| ty.bits() <= 8) {
        let convert = |to| {
            let to: &Small = to;
            operation(to.ty(), "convert T %a", move |[a, ..]| {
                let whole = i128::try_from(from.wrap(&a.into())).unwrap();
                to.ratio(whole as f64, whole * to.one, 1 << from.places())
            })
        };
        let (operations, operands): (Vec<_>, Vec<_>) =
            (formats.iter().map(convert).collect(), (0..1 << from.bits()).map(|bits| [bits; 3]).collect());
        check(from, &operations, &operands, "", Engine::InProcess);
    }
}
