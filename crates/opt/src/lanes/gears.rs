//! Changing the number of lanes, and tables that several lanes fill and read.

use num_integer::Integer;
use tybec_ir::{Arith, Length, Op, Type, Value};

use super::{MAX_NODES, Wide, Widener};

impl Widener<'_> {
    /// The same elements in `count` lanes, by way of rows that hold whole beats of both.
    pub(super) fn regear(&mut self, wide: Wide, count: u32) -> Option<Wide> {
        let (Wide { lanes, length }, first) = (&wide, wide.lanes[0]);
        let (ty, from, to) = (self.builder.ty(first), wide.beats()?, length.in_lanes(count)?);
        if wide.count() == count {
            return Some(wide);
        } else if self.builder.length(first).is_uniform() && lanes.iter().all(|&lane| lane == first) {
            return Some(Wide { lanes: vec![first; count as usize], ..wide });
        }
        let width = u64::from(wide.count()).lcm(&count.into());
        let width = Some(width).filter(|&width| width <= MAX_NODES as u64)? as u32;
        let (rows, zero) = (length.in_lanes(width)?, self.builder.constant(ty, 0));
        let [splits, merges] = [(wide.count(), from), (count, to)]
            .map(|(lanes, beats)| (width / lanes).min(beats.count().unwrap_or(u32::MAX)));
        let (padded, merged) = (rows.times(splits)?, rows.times(merges)?);
        let lanes: Vec<Value> = lanes.iter().map(|&lane| self.resize(lane, from, padded)).collect();
        let cells = (0..splits).flat_map(|nth| lanes.iter().map(move |&lane| (nth, lane)));
        let split = |(nth, lane)| match splits {
            1 => lane,
            _ => self.moved(Op::Split { lanes: splits, lane: nth }, lane, rows),
        };
        let row: Vec<Value> = cells.map(split).collect();
        let merge = |lane: u32| {
            let parts =
                (0..merges).map(|nth| row.get((nth * count + lane) as usize).copied().unwrap_or(zero));
            let whole = match parts.collect::<Vec<_>>()[..] {
                [only] => only,
                ref parts => self.builder.node(Op::Merge, ty, merged, parts),
            };
            self.resize(whole, merged, to)
        };
        Some(Wide { lanes: (0..count).map(merge).collect(), length: *length })
    }

    pub(super) fn resize(&mut self, lane: Value, from: Length, to: Length) -> Value {
        match from.count().filter(|_| from != to) {
            Some(from) => self.moved(Op::Resize { from }, lane, to),
            None => lane,
        }
    }

    /// An operation that only moves elements, and so leaves a uniform value as it is.
    pub(super) fn moved(&mut self, op: Op, lane: Value, length: Length) -> Value {
        if self.builder.length(lane).is_uniform() {
            return lane;
        }
        self.builder.node(op, self.builder.ty(lane), length, &[lane])
    }

    pub(super) fn tile(&mut self, value: Value, factor: u32) -> Option<Wide> {
        let (source, length) = (self.operand(value, 0), self.old.length(value));
        let (size, count) = (source.length.count()?, self.layout.of(length));
        let lanes = if size.is_multiple_of(count) {
            let (beats, source) = (length.in_lanes(count)?, self.regear(source, count)?);
            source.lanes.into_iter().map(|lane| self.moved(Op::Tile(factor), lane, beats)).collect()
        } else {
            let positions = self.index(Type::unsigned(32), 1, size - 1, length)?.lanes;
            positions.into_iter().map(|position| self.look_up(value, position)).collect::<Option<_>>()?
        };
        Some(Wide { lanes, length })
    }

    /// One lane's entry of the table that is the first operand of `value`.
    ///
    /// A memory takes one element in a cycle, so the table has a bank for each of its lanes. They are a power of
    /// two, so that the low bits of the index choose one.
    pub(super) fn look_up(&mut self, value: Value, index: Value) -> Option<Value> {
        if !self.banks.contains_key(&value) {
            let table = self.operand(value, 0);
            let count = table.count().next_power_of_two();
            let banks = self.regear(table, count)?;
            let banks = self.zero_spare_lanes(banks)?;
            self.banks.insert(value, banks);
        }
        let (banks, length) = (self.banks[&value].clone(), self.old.length(value));
        let (beats, size) = (length.in_lanes(self.layout.of(length))?, banks.beats()?.count()?);
        let ty = self.builder.ty(index).join(Type::unsigned(banks.count().ilog2() + 1));
        let ty = Type::int(ty.bits().min(Type::MAX_SOURCE_BITS), ty.is_signed());
        let index = self.convert(index, ty);
        let row = self.with_constant(Arith::Shr, index, banks.count().ilog2().into());
        let entry =
            |&bank: &Value| self.builder.node(Op::Lookup { size }, self.old.ty(value), beats, &[bank, row]);
        let mut entries: Vec<Value> = banks.lanes.iter().map(entry).collect();
        for bit in 0..banks.count().ilog2() {
            let shifted = self.with_constant(Arith::Shr, index, bit.into());
            let is_odd = self.convert(shifted, Type::BIT);
            entries = entries.chunks(2).map(|pair| self.select(is_odd, pair[1], pair[0])).collect();
        }
        Some(entries[0])
    }
}
