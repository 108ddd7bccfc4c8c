//! Where lanes meet the outside.

use tybec_ir::{Arith, Op, Stream, Type, Value};

use super::{Wide, Widener};

impl Widener<'_> {
    pub(super) fn read(&mut self, value: Value, index: u32) -> Option<Wide> {
        let Some(port) = self.ports.map(|ports| &ports.reads[index as usize]).filter(|port| port.lanes > 1)
        else {
            return Some(self.as_written(value));
        };
        let beats = port.length.in_lanes(port.lanes)?;
        let beat = self.builder.node(Op::Read(index), port.beat_type(), beats, &[]);
        let lane = |lane: u32| {
            let from = (lane * port.ty.storage_bits()) as u16;
            let bits = self.builder.arith(Arith::Slice(from), port.ty.as_int(), &[beat]);
            let element = self.builder.arith(Arith::Bitcast, port.ty, &[bits]);
            self.moved(Op::SEAM, element, beats)
        };
        Some(Wide { lanes: (0..port.lanes).map(lane).collect(), length: port.length })
    }

    /// Hardware takes it once for each beat.
    pub(super) fn changing_scalar(&mut self, value: Value) -> Option<Wide> {
        if self.ports.is_none() {
            return Some(self.as_written(value));
        }
        let (length, count) = (self.old.length(value), self.layout.of(self.old.length(value)));
        let held = self.builder.node(self.old.op(value), self.old.ty(value), length.in_lanes(count)?, &[]);
        Some(Wide { lanes: vec![held; count as usize], length })
    }

    fn as_written(&mut self, input: Value) -> Wide {
        let lane = self.builder.copy(self.old, input, self.old.ty(input), &[]);
        Wide { lanes: vec![lane], length: self.old.length(input) }
    }

    pub(super) fn write(&mut self, port: &Stream, result: Value) -> Option<Value> {
        self.builder.origin = port.origin;
        let wide = self.regear(self.wide(result, port.length), port.lanes)?;
        if let [only] = wide.lanes[..] {
            return Some(only);
        }
        let stored = Type::unsigned(port.ty.storage_bits());
        let lanes = self.zero_spare_lanes(wide)?.lanes.into_iter().map(|lane| {
            let bits = self.builder.arith(Arith::Bitcast, port.ty.as_int(), &[lane]);
            self.builder.arith(Arith::Slice(0), stored, &[bits])
        });
        let parts: Vec<Value> = lanes.collect();
        Some(self.builder.arith(Arith::Concat, port.beat_type(), &parts))
    }
}
