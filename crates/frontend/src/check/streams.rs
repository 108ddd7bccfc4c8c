//! Statements that look across elements or change the rate.

use tybec_ir::number::Number;
use tybec_ir::{Int, Type};

use super::metadata::{Key, UNKEYED};
use super::{Checker, Slot, What};
use crate::Code;
use crate::diagnostic::counted;
use crate::syntax::{Atom, Statement, Term};

const OFFSET: Key = ("tir.stream.offset", 1);
/// The paper's `!offset, !E`.
const SHORT_OFFSET: Key = ("offset", 1);
const RANGE: Key = ("tir.aindex.range", 2);
const NEST_OVER: Key = ("tir.aindex.nestOver", 1);
const NEST_UNDER: Key = ("tir.aindex.nestUnder", 1);
const INDEX_KEYS: [Key; 5] = [RANGE, NEST_OVER, NEST_UNDER, ("tir.aindex.type", 1), ("tir.aindex.dimNum", 1)];

impl Checker<'_> {
    pub(super) fn offset(&mut self, statement: &Statement) -> Option<()> {
        let metadata = self.metadata(statement.metadata, &[OFFSET, SHORT_OFFSET]);
        let (ty, stream) = self.same_typed_stream(statement)?;
        let metadata = metadata?;
        let Some(distance) = metadata.first(OFFSET).or(metadata.first(SHORT_OFFSET)) else {
            return self.missing(statement.site, "the offset", "!tir.stream.offset !+1");
        };
        let by = self.whole(distance, "an offset", -i64::MAX..=i64::MAX)?;
        self.define(self.target(statement), What::Offset(by), ty, [stream])
    }

    pub(super) fn replicate(&mut self, statement: &Statement, what: fn(u32) -> What) -> Option<()> {
        let metadata = self.metadata(statement.metadata, &[UNKEYED]);
        let (ty, stream) = self.same_typed_stream(statement)?;
        let Some(count) = metadata?.first(UNKEYED) else {
            return self.missing(statement.site, "the count", "!4");
        };
        let count = self.size(count, "a count")?;
        self.define(self.target(statement), what(count), ty, [stream])
    }

    /// Notes `nestUnder`, which says of another counter what `nestOver` says of this one.
    pub(super) fn declare_nesting(&mut self, statement: &Statement) {
        for pair in self.syntax.terms(statement.metadata).windows(2) {
            if let (Atom::Key(key), Atom::Name(outer)) = (pair[0].atom, pair[1].atom)
                && self.syntax.text(key) == NEST_UNDER.0
            {
                self.nested_under.insert(outer, *self.target(statement));
            }
        }
    }

    pub(super) fn index(&mut self, statement: &Statement) -> Option<()> {
        let (target, guide) = (self.target(statement), &self.syntax.terms(statement.operands)[0]);
        let metadata = self.metadata(statement.metadata, &INDEX_KEYS);
        let guide = self.value(guide, self.type_of(guide).or(Some(Type::signed(128))));
        let (ty, metadata) = (self.declared_type(statement)?, metadata?);
        let Some([low, high]) = metadata.get(RANGE) else {
            return self.missing(statement.site, "the range", "!tir.aindex.range !0 !N-1");
        };
        let (first, _) = self.constant(low, ty).zip(self.constant(high, ty))?;
        let steps = self.number(high)?.plus(&self.number(low)?.clone().negated()).ok();
        let Some(last) = steps.as_ref().and_then(Number::whole).filter(|&last| *last >= Int::ZERO) else {
            return self.error(
                Code::Constant,
                high.site,
                "the range does not count up in whole steps",
                "write its lowest value first",
            );
        };
        if let Some(outer) = metadata.first(NEST_UNDER) {
            self.counter_name(outer);
        }
        let inner = metadata.first(NEST_OVER).or(self.nested_under.get(&target.name()?)).copied();
        let arguments = [guide, Some(self.constant_slot(ty, first))];
        let inner = inner.map(|inner| self.counter_name(&inner));
        self.define(
            target,
            What::Index { last: last.try_into().unwrap_or(u64::MAX) },
            ty,
            arguments.into_iter().chain(inner),
        )
    }

    fn counter_name(&mut self, term: &Term) -> Option<Slot> {
        match term.name() {
            Some(_) => self.value(term, None),
            None => self.error(
                Code::Metadata,
                term.site,
                "this must name a counter",
                "write the name of an `autoindex`, like `!%j`",
            ),
        }
    }

    pub(super) fn table(&mut self, statement: &Statement) -> Option<()> {
        self.metadata(statement.metadata, &[]);
        let entries = self.syntax.terms(statement.operands);
        let ty = entries[0].ty?;
        let entries: Vec<Option<Int>> = entries.iter().map(|entry| self.constant(entry, ty)).collect();
        self.body.tables.push(entries.into_iter().collect::<Option<_>>()?);
        self.define(self.target(statement), What::Table(self.body.tables.len() as u32 - 1), ty, [])
    }

    pub(super) fn lookup(&mut self, statement: &Statement) -> Option<()> {
        self.metadata(statement.metadata, &[]);
        let index = self.integer(&self.syntax.terms(statement.operands)[1], Type::signed(64), "an index");
        let (ty, table) = self.same_typed_stream(statement)?;
        self.define(self.target(statement), What::Lookup, ty, [table, index])
    }

    pub(super) fn split(&mut self, statement: &Statement) -> Option<()> {
        self.metadata(statement.metadata, &[]);
        let (targets, [stream, shape]) =
            (self.syntax.terms(statement.targets), self.syntax.terms(statement.operands))
        else {
            return None;
        };
        let (ty, lanes) = (shape.ty?, self.lanes(shape, targets.len()));
        let (stream, lanes) = (self.typed(stream, ty), lanes?);
        targets
            .iter()
            .zip(0..)
            .try_for_each(|(target, lane)| self.define(target, What::Split { lanes, lane }, ty, [stream]))
    }

    pub(super) fn merge(&mut self, statement: &Statement) -> Option<()> {
        self.metadata(statement.metadata, &[]);
        let [shape, result, lanes @ ..] = self.syntax.terms(statement.operands) else { return None };
        let ty = shape.ty?;
        let slots: Vec<_> = lanes.iter().map(|lane| self.typed(lane, ty)).collect();
        self.lanes(shape, lanes.len())?;
        if result.ty? != ty {
            return self.error(
                Code::Type,
                result.site,
                format!("lanes of `{ty}` merge into `{ty}`"),
                format!("write `to {ty}`"),
            );
        }
        self.define(self.target(statement), What::Merge, ty, slots)
    }

    fn lanes(&mut self, shape: &Term, listed: usize) -> Option<u32> {
        let lanes = self.size(shape, "a number of lanes")?;
        if lanes as usize != listed {
            let message = format!("this says {}, but the list has {listed}", counted(lanes as usize, "lane"));
            return self.error(Code::Operands, shape.site, message, "list every lane");
        }
        Some(lanes)
    }

    /// The first operand of a statement whose result has the same type.
    fn same_typed_stream(&mut self, statement: &Statement) -> Option<(Type, Option<Slot>)> {
        let (stream, ty) = (&self.syntax.terms(statement.operands)[0], self.declared_type(statement)?);
        Some((ty, self.typed(stream, ty)))
    }
}
