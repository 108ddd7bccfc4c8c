//! The totals of reductions. A finite loop keeps them in locals, and an endless one in its state between steps.

use tybec_ir::plan::Loop;
use tybec_ir::{Fold, Format, Op, Type, Value};

use crate::helper::{Helper, SUM_BATCH, sum_words};
use crate::loops::Rows;
use crate::scalar::{self, literal, local_type, unsigned_type};
use crate::{Printer, emit, real};

pub struct Total {
    value: Value,
    ty: Type,
    fold: Fold,
    size: u64,
    /// For an exact sum: its functions, and the words that hold it. Its elements wait in an array, to be added in batches.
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

    pub(crate) fn open_totals(&mut self, each: &Loop) {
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
            emit!(self, "{} {name}[{}];", unsigned_type(total.ty), SUM_BATCH);
            emit!(self, "size_t {name}_held = 0;");
            // The quick way to add binary32 numbers goes through doubles.
            let doubles = Helper::Native(Format::BINARY64.ty());
            self.helpers
                .extend([helper].into_iter().chain((total.ty == Format::BINARY32.ty()).then_some(doubles)));
        }
    }

    /// Keeps the totals for the next step.
    pub(crate) fn close_totals(&mut self, each: &Loop) {
        for total in self.totals(each) {
            match total.sum {
                Some(_) => self.add_batch(&total),
                None => emit!(self, "{} = {};", total.home, scalar::store(total.ty, &self.name(total.value))),
            }
        }
    }

    /// Moves the place that element `j` takes in each batch, by a compound assignment.
    pub(crate) fn advance_batches(&mut self, each: &Loop, by: &str) {
        for total in self.totals(each).into_iter().filter(|total| total.sum.is_some()) {
            emit!(self, "{}_held {by};", self.name(total.value));
        }
    }

    fn add_batch(&mut self, total: &Total) {
        let (name, (helper, _)) = (self.name(total.value), total.sum.as_ref().expect("it is an exact sum"));
        emit!(self, "{}_add({}, {name}, {name}_held);", helper.name(), total.home);
        emit!(self, "{name}_held = 0;");
    }

    /// Takes in the current element.
    pub(crate) fn accumulate(&mut self, value: Value, rows: Rows) {
        let Total { ty, fold, size, sum, .. } = self.total(value).expect("it is a reduction");
        let (name, source) = (self.name(value), self.graph.operands(value)[0]);
        if sum.is_some() {
            return emit!(
                self,
                "{name}[{name}_held + (size_t)j] = ({}){};",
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

    /// Stores each total whose group ends with this row.
    pub(crate) fn end_row(&mut self, each: &Loop, rows: Rows) {
        let room = SUM_BATCH.saturating_sub(rows.size);
        for total in self.totals(each) {
            let (&Total { value, ty, ref home, .. }, rows) = (&total, total.size / rows.size);
            let (name, index) = (self.name(value), format!("row / {rows}u"));
            if total.sum.is_some() {
                emit!(self, "if ((row + 1) % {rows}u == 0 || {name}_held > {room}u) {{");
                self.add_batch(&total);
                emit!(self, "}}");
            }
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
