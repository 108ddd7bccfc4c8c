//! The files that `tybec poly` reads, as `docs/polynomials.md` describes them.

mod values;

use std::ops::{Range, RangeInclusive};

use dashu_base::Abs;
use dashu_ratio::RBig;
use toml::Spanned;
use toml::de::DeTable;
use tybec_ir::{Fault, Type, nearest};

pub use self::values::parse_error;
use self::values::{Item, error, list, number, whole};
use crate::approximate::{self, Fit, Function, MAX_DEGREE};
use crate::polynomial::{Monomial, Polynomial, Term, Variable, dyadic};

pub const WORD_BITS: RangeInclusive<u32> = 8..=64;
const MAX_TERMS: usize = 64;
const MAX_BYTES: usize = 1 << 20;
/// No term is larger than two to this, or smaller than its reciprocal, so that a float holds every bound.
const MAX_EXPONENT: f64 = 400.0;
const KEYS: [&str; 11] = [
    "format",
    "function",
    "coefficients",
    "degree",
    "error",
    "range",
    "ranges",
    "x_fraction_bits",
    "z_range",
    "z_ranges",
    "z_fraction_bits",
];

#[derive(Clone, Debug)]
pub struct Spec {
    pub polynomial: Polynomial,
    /// The function, and how far the polynomial is from it.
    pub approximation: Option<(String, f64)>,
    /// What is left of the file's `error` for the evaluation.
    pub max_error: Option<f64>,
}

struct File<'a> {
    items: Vec<(&'static str, Item<'a>)>,
    word: Type,
}

impl Spec {
    /// The words have the bits of `word`, and if it is a fixed-point type, the inputs have its fraction bits.
    pub fn parse(text: &str, word: Type) -> Result<Spec, Fault> {
        let file = File::parse(text, word)?;
        if let Some(format) = file.get("format").filter(|format| whole(format, 1..=1).is_err()) {
            return Err(Fault::new(
                format.span(),
                "`format` must be 1",
                "a later format needs a later tybec",
            ));
        }
        let variables = file.variables()?;
        let function = file.function(&variables)?;
        let target = file.get("error").map(error).transpose()?;
        let (terms, approximation) = match (file.get("coefficients"), &function) {
            (None, Some((function, place))) => {
                let Fit { coefficients, error } = file.fit(function, place, &variables[0][0], target)?;
                (powers(coefficients.into_iter().map(|each| vec![each])), Some(error))
            }
            (given, _) => {
                file.refuse("degree", "only a `function` with no `coefficients` has a degree to choose")?;
                let terms = file.terms(given, &variables)?;
                let distance = function.as_ref().map(|(function, place)| {
                    approximate::error(function, &ends(&variables[0][0]), &dense(&terms))
                        .map_err(|why| unfit(place, why))
                });
                (terms, distance.transpose()?)
            }
        };
        let polynomial = Polynomial { bits: word.bits(), variables, terms };
        file.check(&polynomial)?;
        let max_error = target.map(|target| target - approximation.unwrap_or(0.0));
        if let (Some(..=0.0), Some(item), Some(distance)) = (max_error, file.get("error"), approximation) {
            let message = format!("the polynomial itself is 2^{:.2} from the function", distance.log2());
            return Err(Fault::new(item.span(), message, "allow a larger error, or a higher degree"));
        }
        let name = file.get("function").and_then(|item| item.get_ref().as_str()).map(String::from);
        Ok(Spec { polynomial, approximation: name.zip(approximation), max_error })
    }
}

impl<'a> File<'a> {
    fn parse(text: &'a str, word: Type) -> Result<File<'a>, Fault> {
        if text.len() > MAX_BYTES {
            return Err(Fault::new(0..0, "the file is larger than 1 MiB", "does it describe a polynomial?"));
        }
        let table = DeTable::parse(text).map_err(|error| {
            Fault::new(
                error.span().unwrap_or(0..0),
                error.message(),
                "this must be TOML, in which a number such as 1/3 or 5b-8 goes in quotes",
            )
        })?;
        let mut file = File { items: Vec::new(), word };
        for (key, item) in table.into_inner() {
            let known = KEYS.into_iter().find(|known| known.eq_ignore_ascii_case(key.get_ref()));
            let known = known.ok_or_else(|| {
                let remedy = nearest(key.get_ref(), KEYS, "docs/polynomials.md lists the keys");
                Fault::new(key.span(), format!("a polynomial has no `{:.40}`", key.get_ref()), remedy)
            })?;
            if file.get(known).is_some() {
                return Err(Fault::new(key.span(), format!("`{known}` is given twice"), "remove one"));
            }
            file.items.push((known, item));
        }
        Ok(file)
    }

    fn get(&self, key: &str) -> Option<&Item<'a>> {
        self.items.iter().find(|item| item.0 == key).map(|item| &item.1)
    }

    fn refuse(&self, key: &str, reason: &str) -> Result<(), Fault> {
        self.get(key).map_or(Ok(()), |item| Err(Fault::new(item.span(), reason, format!("remove `{key}`"))))
    }

    fn variables(&self) -> Result<Vec<Vec<Variable>>, Fault> {
        let Some(ranges) = self.get("ranges") else {
            self.refuse("z_ranges", "`z_ranges` goes with `ranges`")?;
            let remedy = "add one, such as `range = [\"0\", \"1\"]`";
            let x = self.get("range").ok_or_else(|| Fault::new(0..0, "the file gives no range", remedy))?;
            let given = [("x", Some(x)), ("z", self.get("z_range"))];
            let group = given.into_iter().filter_map(|(name, range)| Some(self.variable(name, "", range?)));
            return Ok(vec![group.collect::<Result<_, _>>()?]);
        };
        self.refuse("range", "a sum has `ranges`, and a polynomial a `range`")?;
        self.refuse("z_range", "a dot product has `z_ranges`")?;
        let xs = list(ranges, 1..=MAX_TERMS, "ranges")?;
        let zs = self.get("z_ranges").map(|zs| list(zs, xs.len()..=xs.len(), "ranges")).transpose()?;
        let group = |nth: usize| {
            let given = [("x", Some(&xs[nth])), ("z", zs.map(|zs| &zs[nth]))].into_iter();
            given.filter_map(|(name, range)| Some(self.variable(name, &nth.to_string(), range?))).collect()
        };
        (0..xs.len()).map(group).collect()
    }

    /// Unless the file says otherwise it has all the fraction bits that its range leaves.
    fn variable(&self, letter: &str, suffix: &str, range: &Item) -> Result<Variable, Fault> {
        let (ends, bits) = (list(range, 2..=2, "ends")?, self.word.bits());
        let (low, high) = (number(&ends[0])?, number(&ends[1])?);
        let stated =
            self.get(&format!("{letter}_fraction_bits")).map(|item| whole(item, 0..=bits)).transpose()?;
        let stated = stated.or((!self.word.is_int()).then(|| self.word.places()));
        let with = |fraction: u32| {
            let unit = dyadic(1, fraction as i32);
            let ends = [(&low / &unit).ceil(), (&high / &unit).floor()];
            let types = [true, false].map(|signed| Type::Fixed {
                bits: bits as u8,
                fraction: fraction as u8,
                signed,
            });
            let ty = types.into_iter().find(|ty| ends.iter().all(|end| ty.wrap(end) == *end))?;
            Some(Variable {
                name: format!("{letter}{suffix}"),
                ty,
                range: ends.map(|end| end.try_into().unwrap_or(0)),
            })
        };
        let most = (0..=bits).rev().find_map(with);
        let (message, remedy) = match (stated.map_or(most.clone(), with), most) {
            (Some(variable), _) if variable.range[0] < variable.range[1] => return Ok(variable),
            (Some(_), _) => {
                ("this range has fewer than two values".into(), "write the lower end first".into())
            }
            (None, Some(most)) => (
                format!("{bits} bits cannot hold this range with {} fraction bits", stated.unwrap_or(0)),
                format!("`{letter}_fraction_bits` may be up to {}", most.fraction()),
            ),
            (None, None) => (format!("{bits} bits cannot hold this range"), String::from("widen `--type`")),
        };
        Err(Fault::new(range.span(), message, remedy))
    }

    fn function(&self, variables: &[Vec<Variable>]) -> Result<Option<(Function, Range<usize>)>, Fault> {
        let Some(item) = self.get("function") else { return Ok(None) };
        if variables[0].len() > 1 || self.get("ranges").is_some() {
            self.refuse("function", "a function can have only the one variable `x`")?;
        }
        let (place, remedy) = (item.span(), "write an expression in x, such as \"log2(1+x)/x\"");
        let text =
            item.get_ref().as_str().ok_or_else(|| Fault::new(item.span(), "this is no text", remedy))?;
        let function = Function::parse(text).map_err(|fault| {
            let within = place.start + 1 + fault.bytes.start..place.start + 1 + fault.bytes.end;
            Fault::new(
                if place.len() == text.len() + 2 { within } else { item.span() },
                fault.message,
                remedy,
            )
        })?;
        Ok(Some((function, place)))
    }

    /// At the stated degree, or at the least that leaves half of the `target` for rounding.
    fn fit(
        &self,
        function: &Function,
        place: &Range<usize>,
        x: &Variable,
        target: Option<f64>,
    ) -> Result<Fit, Fault> {
        // One bit is left for a sign, and one more for the sum that the coefficient joins.
        let round = |_, coefficient: &RBig| {
            let exponent =
                coefficient.to_f64().value().abs().log2().floor().clamp(-MAX_EXPONENT, MAX_EXPONENT);
            let unit = dyadic(1, self.word.bits() as i32 - 2 - exponent as i32);
            RBig::from((coefficient / &unit).round()) * unit
        };
        let at =
            |degree| approximate::fit(function, &ends(x), degree, round).map_err(|why| unfit(place, why));
        if let Some(degree) = self.get("degree") {
            return at(whole(degree, 0..=MAX_DEGREE)?);
        }
        let remedy = "add `degree`, `error` or `coefficients`";
        let target = target
            .ok_or_else(|| Fault::new(place.clone(), "nothing says how near to come to this", remedy))?;
        let mut least = f64::INFINITY;
        for degree in 0..=MAX_DEGREE {
            let fit = at(degree)?;
            if fit.error <= target / 2.0 {
                return Ok(fit);
            }
            least = least.min(fit.error);
        }
        let message =
            format!("up to degree {MAX_DEGREE}, the nearest polynomial is 2^{:.2} from this", least.log2());
        Err(Fault::new(place.clone(), message, "allow a larger `error`, narrow the range, or widen `--type`"))
    }

    fn terms(&self, given: Option<&Item>, variables: &[Vec<Variable>]) -> Result<Vec<Term>, Fault> {
        let numbers = |item, sizes| {
            list(item, sizes, "coefficients")?.iter().map(number).collect::<Result<Vec<_>, _>>()
        };
        if self.get("ranges").is_some() {
            let count = variables.len();
            let weights = given.map_or(Ok(vec![RBig::ONE; count]), |given| numbers(given, count..=count))?;
            let monomial = |nth: usize| Monomial::new(nth as u8, [1, variables[nth].len() as u8 - 1]);
            let terms = weights
                .into_iter()
                .enumerate()
                .map(|(nth, coefficient)| Term { monomial: monomial(nth), coefficient });
            return Ok(terms.filter(|term| !term.coefficient.is_zero()).collect());
        }
        let (sizes, remedy) =
            (1..=MAX_DEGREE as usize + 1, "add `coefficients`, lowest degree first, or a `function`");
        let given = given.ok_or_else(|| Fault::new(0..0, "the file gives no polynomial", remedy))?;
        let row = |item| {
            if variables[0].len() == 1 { Ok(vec![number(item)?]) } else { numbers(item, sizes.clone()) }
        };
        let rows =
            list(given, sizes.clone(), "coefficients")?.iter().map(row).collect::<Result<Vec<_>, Fault>>()?;
        Ok(powers(rows.into_iter()))
    }

    fn check(&self, polynomial: &Polynomial) -> Result<(), Fault> {
        let place = ["coefficients", "function", "ranges"].into_iter().find_map(|key| self.get(key));
        let size = |term: &Term| {
            let log = |number: RBig| number.abs().to_f64().value().log2();
            let largest = |(group, nth): (usize, usize)| {
                ends(&polynomial.variables[group][nth]).map(log).into_iter().fold(f64::MIN, f64::max).abs()
            };
            log(term.coefficient.clone()).abs() + term.monomial.factors().map(largest).sum::<f64>()
        };
        let (message, remedy) = match polynomial.terms.len() {
            0 => ("every coefficient is zero".into(), "there is nothing to evaluate"),
            count if count > MAX_TERMS => {
                (format!("there are {count} terms, and the limit is {MAX_TERMS}"), "split the sum")
            }
            _ if polynomial.terms.iter().any(|term| size(term) > MAX_EXPONENT) => {
                (format!("a term has factors past 2^±{MAX_EXPONENT}"), "scale the variable, or drop the term")
            }
            _ => return Ok(()),
        };
        Err(Fault::new(place.map_or(0..0, Spanned::span), message, remedy))
    }
}

/// A row for each power of `x`, with a coefficient for each power of `z`.
fn powers(rows: impl Iterator<Item = Vec<RBig>>) -> Vec<Term> {
    let term = |x: u8| move |(coefficient, z)| Term { monomial: Monomial::new(0, [x, z]), coefficient };
    let terms = rows.zip(0..).flat_map(|(row, x)| row.into_iter().zip(0..).map(term(x)));
    terms.filter(|term| !term.coefficient.is_zero()).collect()
}

fn dense(terms: &[Term]) -> Vec<RBig> {
    let mut coefficients = Vec::new();
    for term in terms {
        coefficients.resize(term.monomial.degree() as usize, RBig::ZERO);
        coefficients.push(term.coefficient.clone());
    }
    coefficients
}

fn ends(variable: &Variable) -> [RBig; 2] {
    variable.range.map(|end| dyadic(end, variable.fraction()))
}

fn unfit(place: &Range<usize>, why: String) -> Fault {
    Fault::new(place.clone(), why, "check the function and its range")
}
