//! Statements that compute: element-wise operations and reductions.

use smallvec::SmallVec;
use tybec_ir::{Arith, Cond, Conversion, Fold, Type, Window};

use super::metadata::Key;
use super::{Checker, Slot, What};
use crate::diagnostic::counted;
use crate::syntax::{Site, Statement, Term};
use crate::{Code, nearest};

const REDUCTION_SIZE: Key = ("tir.reduction.size", 1);
const REDUCTION_RANGE: Key = ("tir.reduction.range", 2);
const NEAREST: Key = ("nearest", 0);
const SATURATE: Key = ("saturate", 0);

const OTHER_OPERATIONS: [&str; 16] = [
    "load",
    "select",
    "convert",
    "bitcast",
    "icmp",
    "udiv",
    "sdiv",
    "offstream",
    "autoindex",
    "repeat",
    "tile",
    "lookup",
    "table",
    "merge",
    "alloca",
    "streamread",
];

/// Each condition, and whether its operands change places.
const CONDITIONS: [(&str, Cond, bool); 6] = [
    ("eq", Cond::Eq, false),
    ("ne", Cond::Ne, false),
    ("lt", Cond::Lt, false),
    ("le", Cond::Le, false),
    ("gt", Cond::Lt, true),
    ("ge", Cond::Le, true),
];

impl<'a> Checker<'a> {
    pub(super) fn plain(&mut self, statement: &Statement, op: &str, site: Site) -> Option<()> {
        let spelling = if matches!(op, "udiv" | "sdiv") { "div" } else { op };
        if let Some(&(arith, count)) = Arith::PLAIN.iter().find(|(arith, _)| arith.name() == spelling) {
            return self.arithmetic(statement, arith, count, site);
        }
        match op {
            "load" => {
                self.metadata(statement.metadata, &[]);
                let [source] = self.operands(statement, op, 1)? else { return None };
                let slot = self.value(source, None);
                self.define(self.target(statement), What::Copy, source.ty?, [slot])
            }
            "select" => self.select(statement),
            "convert" | "bitcast" => self.convert(statement, op),
            _ => {
                let known = Arith::PLAIN.iter().map(|(arith, _)| arith.name()).chain(OTHER_OPERATIONS);
                let remedy = nearest(op, known, "docs/language.md lists the operations");
                self.error(Code::UnknownName, site, format!("there is no operation `{op}`"), remedy)
            }
        }
    }

    pub(super) fn compare(&mut self, statement: &Statement, condition: &str, site: Site) -> Option<()> {
        self.metadata(statement.metadata, &[]);
        let operands = self.operands(statement, "icmp", 2)?;
        let mut slots = self.alike(operands);
        let Some(&(_, cond, swap)) = CONDITIONS.iter().find(|known| known.0 == condition) else {
            let remedy = "the conditions are `eq ne lt le gt ge`; the type decides the sign";
            return self.error(
                Code::UnknownName,
                site,
                format!("there is no condition `{condition}`"),
                remedy,
            );
        };
        if swap {
            slots.reverse();
        }
        let (target, ty) = (self.target(statement), self.declared_type(statement)?);
        self.require_integer(ty, target.site, "the result of `icmp`")?;
        self.define(target, What::Arith(Arith::Cmp(cond)), ty, slots)
    }

    fn arithmetic(&mut self, statement: &Statement, arith: Arith, count: usize, site: Site) -> Option<()> {
        let metadata = self.metadata(
            statement.metadata,
            if arith.fold().is_some() { &[REDUCTION_SIZE, REDUCTION_RANGE] } else { &[] },
        );
        let (target, operands) = (self.target(statement), self.operands(statement, arith.name(), count)?);
        let (ty, name) = (operands[0].ty?, self.syntax.text(target.name()?));
        if !arith.accepts(ty) {
            let remedy = if ty.is_int() {
                "`convert` to a float or fixed-point type first"
            } else {
                "`bitcast` to an integer first"
            };
            return self.error(
                Code::Type,
                site,
                format!("`{}` has no meaning on `{ty}`", arith.name()),
                remedy,
            );
        }
        let (size, range) =
            metadata.map(|given| (given.first(REDUCTION_SIZE), given.get(REDUCTION_RANGE)))?;
        // The paper writes an accumulator as `@total = add T %x, %total`.
        let is_global = name.starts_with('@');
        let is_total = |operand: &Term| {
            operand
                .name()
                .map(|other| self.syntax.text(other))
                .is_some_and(|other| other == name || (is_global && other[1..] == name[1..]))
        };
        let slots = match (arith.fold(), operands.iter().rposition(is_total)) {
            (Some(fold), Some(total)) if size.is_some() || is_global => {
                let stream = self.value(&operands[1 - total], Some(ty));
                let size = size.map_or(Some(None), |size| self.size(size, "a reduction's size").map(Some))?;
                let global = is_global && !self.names[target.name()?.index()].is_parameter;
                let window = range.map_or(Some(Window::ALL), |range| self.window(fold, ty, range))?;
                return self.define(target, What::Reduce { fold, size, window, global }, ty, [stream]);
            }
            _ if size.is_some() || range.is_some() => {
                let remedy = format!("write `{ty} {name} = {} {ty} %stream, {name}, ...`", arith.name());
                return self.error(
                    Code::Operands,
                    statement.site,
                    if size.is_some() {
                        "a reduction must have its own result as an operand"
                    } else {
                        "only a reduction has a range"
                    },
                    remedy,
                );
            }
            _ if matches!(arith, Arith::Shl | Arith::Shr) && !ty.is_int() => {
                let count = self.integer(&operands[1], Type::unsigned(32), "a shift count");
                [self.value(&operands[0], None), count].into_iter().collect()
            }
            _ => self.alike(operands),
        };
        self.define(target, What::Arith(arith), ty, slots)
    }

    /// The exponents of the least and the greatest magnitude in `range`.
    fn window(&mut self, fold: Fold, ty: Type, range: &[Term]) -> Option<Window> {
        let Some(format) = ty.format().filter(|_| fold == Fold::Add) else {
            return self.error(
                Code::Metadata,
                range[0].site,
                "only a sum of floats has a range",
                "remove it",
            );
        };
        let [least, greatest] = [0, 1].map(|nth| self.number(&range[nth]));
        Window::between(format, least?, greatest?).or_else(|| {
            let remedy = "give the least magnitude that matters and then the greatest, as in `!1e-6 !1000`";
            self.error(Code::Constant, range[0].site, "this is not a range of magnitudes", remedy)
        })
    }

    fn select(&mut self, statement: &Statement) -> Option<()> {
        self.metadata(statement.metadata, &[]);
        let operands = self.operands(statement, "select", 3)?;
        // Files write the condition's type loosely, and only whether it is zero matters.
        let loose = Term { ty: self.type_of(&operands[0]), ..operands[0] };
        let condition = self.integer(&loose, Type::BIT, "a condition");
        let ty = self.declared_type(statement)?;
        let [yes, no] = [1, 2].map(|nth| self.typed(&operands[nth], ty));
        self.define(self.target(statement), What::Arith(Arith::Select), ty, [condition, yes, no])
    }

    fn convert(&mut self, statement: &Statement, op: &str) -> Option<()> {
        let metadata =
            self.metadata(statement.metadata, if op == "convert" { &[NEAREST, SATURATE] } else { &[] });
        let [source] = self.operands(statement, op, 1)? else { return None };
        let slot = self.value(source, None);
        let (from, to, metadata) = (source.ty?, self.declared_type(statement)?, metadata?);
        if op == "bitcast" && from.bits() != to.bits() {
            let message = format!(
                "`{from}` has {}, but `{to}` has {}",
                counted(from.bits() as usize, "bit"),
                to.bits()
            );
            return self.error(
                Code::Type,
                statement.site,
                message,
                "`bitcast` keeps the width; `convert` changes it",
            );
        }
        let conversion = Conversion {
            nearest: metadata.get(NEAREST).is_some(),
            saturate: metadata.get(SATURATE).is_some(),
        };
        let arith = if op == "convert" { Arith::Convert(conversion) } else { Arith::Bitcast };
        self.define(self.target(statement), What::Arith(arith), to, [slot])
    }

    fn operands(&mut self, statement: &Statement, op: &str, count: usize) -> Option<&'a [Term]> {
        let operands = self.syntax.terms(statement.operands);
        if operands.len() != count {
            let message = format!("`{op}` takes {}, not {}", counted(count, "operand"), operands.len());
            return self.error(Code::Operands, statement.site, message, "operands are separated by commas");
        }
        Some(operands)
    }

    /// Operands that all have the type written on the first.
    fn alike(&mut self, operands: &[Term]) -> SmallVec<[Option<Slot>; 3]> {
        operands.iter().map(|operand| self.typed(operand, operands[0].ty?)).collect()
    }

    /// An operand that must be of type `ty`, whatever is written on it.
    pub(super) fn typed(&mut self, operand: &Term, ty: Type) -> Option<Slot> {
        match operand.ty.filter(|&written| written != ty) {
            Some(written) => {
                let message = format!("this operand is `{written}`, where `{ty}` is needed");
                self.error(Code::Type, operand.site, message, "nothing converts implicitly; use `convert`")
            }
            None => self.value(operand, Some(ty)),
        }
    }

    /// An operand of any integer type, which is `default` for a bare literal.
    pub(super) fn integer(&mut self, operand: &Term, default: Type, what: &str) -> Option<Slot> {
        let ty = self.type_of(operand);
        let slot = self.value(operand, ty.or(Some(default)))?;
        self.require_integer(ty.unwrap_or(default), operand.site, what)?;
        Some(slot)
    }

    fn require_integer(&mut self, ty: Type, site: Site, what: &str) -> Option<()> {
        if ty.is_int() {
            return Some(());
        }
        self.error(
            Code::Type,
            site,
            format!("{what} must be an integer, not `{ty}`"),
            "use a type such as `i32`",
        )
    }
}
