//! The totals of reductions. A finite loop keeps them in locals, and an endless one in its state between steps.

use tybec_ir::plan::Loop;
use tybec_ir::{Fold, Op, Type, Value};

use crate::helper::{Helper, SUM_BATCH, sum_words};
use crate::loops::Rows;
use crate::scalar::{self, literal, local_type, unsigned_type};
use crate::{Printer, emit, real};

pub struct Total {
    value: Value,
    ty: Type,
    fold: Fold,
    size: u64,
    /// For an exact sum: its functions, and the words that hold it. Its elements wait in a row's array.
    pub sum: Option<(Helper, u32)>,
    /// Where an endless design keeps it, and any design an exact sum.
    home: String,
}

impl Total {
    fn identity(&self) -> String {
        literal(self.ty, &self.fold.identity(self.ty))
    }
}

impl Printer<'_> {
    fn total(&self, value: Value) -> Option<Total> {
        let (Op::Reduce { fold, size, window }, ty) = (self.graph.op(value), self.graph.ty(value)) else {
            return None;
        };
        let sum =
            (fold == Fold::Add && ty.is_float()).then(|| (Helper::Sum(ty, window), sum_words(ty, window)));
        let owner = if self.graph.length(value).is_endless() { "state->" } else { "" };
        Some(Total {
            value,
            ty,
            fold,
            size: size.into(),
            sum,
            home: format!("{owner}total{}", value.position()),
        })
    }

    pub(crate) fn totals(&self, each: &Loop) -> Vec<Total> {
        each.body.iter().filter_map(|&value| self.total(value)).collect()
    }

    /// The fields of an endless design's state.
    pub(crate) fn declare_totals(&mut self, each: &Loop) {
        for Total { value, ty, sum, .. } in self.totals(each) {
            match sum {
                Some((_, words)) => emit!(self, "int64_t total{}[{words}];", value.position()),
                None => emit!(self, "{} total{};", scalar::element_type(ty, self.top), value.position()),
            }
        }
    }

    /// Gives those fields, which are zeros, their first values.
    pub(crate) fn reset_totals(&mut self, each: &Loop) {
        for total in self.totals(each).into_iter().filter(|total| total.sum.is_none()) {
            emit!(self, "{} = {};", total.home, scalar::store(total.ty, &total.identity()));
        }
    }

    pub(crate) fn open_totals(&mut self, each: &Loop, rows: Rows) {
        for total in self.totals(each) {
            let (name, is_endless) = (self.name(total.value), each.length.is_endless());
            let Some((helper, words)) = total.sum else {
                let first =
                    if is_endless { scalar::load(total.ty, &total.home, true) } else { total.identity() };
                emit!(self, "{} {name} = {first};", local_type(total.ty));
                continue;
            };
            if !is_endless {
                emit!(self, "int64_t {}[{words}] = {{0}};", total.home);
            }
            emit!(self, "{} {name}[{}];", unsigned_type(total.ty), rows.size.min(SUM_BATCH));
            self.helpers.insert(helper);
        }
    }

    /// Keeps the totals for the next step.
    pub(crate) fn close_totals(&mut self, each: &Loop) {
        for Total { value, ty, home, .. } in self.totals(each).into_iter().filter(|total| total.sum.is_none())
        {
            emit!(self, "{home} = {};", scalar::store(ty, &self.name(value)));
        }
    }

    /// Takes in the current element.
    pub(crate) fn accumulate(&mut self, value: Value, rows: Rows) {
        let Total { ty, fold, size, sum, .. } = self.total(value).expect("it is a reduction");
        let (name, source) = (self.name(value), self.graph.operands(value)[0]);
        if sum.is_some() {
            return emit!(
                self,
                "{name}[j] = ({}){};",
                unsigned_type(ty),
                real::to_bits(ty, &self.name(source))
            );
        }
        let next = self.arith(fold.arith(), value, &[value, source]);
        if fold == Fold::Mul && matches!(ty, Type::Fixed { .. }) {
            emit!(self, "{name} = {} == 0 ? {} : {next};", rows.remainder(size), self.name(source));
        } else {
            emit!(self, "{name} = {next};");
        }
    }

    /// Adds the elements of this row that have waited to their exact sums.
    pub(crate) fn flush_row(&mut self, each: &Loop, from: &str, to: &str) {
        for Total { value, sum, home, .. } in self.totals(each) {
            let Some((helper, _)) = sum else { continue };
            emit!(
                self,
                "{}_add({home}, {} + {from}, (size_t)({to} - {from}));",
                helper.name(),
                self.name(value)
            );
        }
    }

    /// Stores each total whose group ends with this row.
    pub(crate) fn end_row(&mut self, each: &Loop, rows: Rows) {
        for total in self.totals(each) {
            let (&Total { value, ty, ref home, .. }, rows) = (&total, total.size / rows.size);
            let (name, index) = (self.name(value), format!("row / {rows}u"));
            emit!(self, "if ((row + 1) % {rows}u == 0) {{");
            if let Some((helper, _)) = &total.sum {
                let bits = format!("({}){}_take({home})", local_type(ty.as_int()), helper.name());
                emit!(self, "const {} sum = {};", local_type(ty), real::from_bits(ty, &bits));
                self.keep(value, &index, "sum");
            } else {
                self.keep(value, &index, &name);
                emit!(self, "{name} = {};", total.identity());
            }
            emit!(self, "}}");
        }
    }
}
