//! The outputs of a design, and the names of all its ports.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tybec_ir::{Array, Design, Length, Origin, Value, names};

use super::lower::{Lowering, Stream, Stretch};
use crate::{Code, Diagnostic};

impl Lowering<'_> {
    pub(super) fn write(&mut self, index: usize, sized: bool, stream: Stream) -> Option<Value> {
        let (own, write) = (self.builder.length(stream.value), &self.interface.writes[index]);
        let is_alone = self.interface.writes.iter().filter(|other| other.array == write.array).count() == 1;
        let is_open = !sized && is_alone && write.covers(&self.interface.outputs[write.array]);
        let length =
            if own.is_endless() && (write.length.is_endless() || is_open) { own } else { write.length };
        if length.is_endless() && !self.interface.is_endless() {
            return self.error(
                Code::Length,
                "an output is endless, but no input is",
                "give this stream a size",
            );
        }
        let Some(value) = self.fit(stream, length) else {
            let mut error = self.mismatch(stream, length, "a `streamwrite`");
            if own.is_longer_than(length) && stream.stretch != Stretch::Scalar {
                let size = own.count().map_or("endless".into(), |count| count.to_string());
                error.remedy =
                    format!("write it with `!tir.stream.size !{size}`, to a memory that is large enough");
            }
            self.diagnostics.push(error);
            return None;
        };
        if value != stream.value && stream.stretch == Stretch::Repeats && !length.is_endless() {
            let message = format!("a stream with {own} is repeated to fill an output with {length}");
            self.error::<()>(
                Code::RepeatedOutput,
                message,
                format!("to write each once, give the output {own}"),
            );
        }
        self.interface.writes[index].length = length;
        self.results[index] = Some(value);
        Some(value)
    }

    /// The design, if earlier stages were `sound` and this one was too.
    pub fn finish(mut self, sound: bool) -> (Option<Design>, Vec<Diagnostic<Origin>>) {
        self.accumulate_globals();
        self.check_names();
        let sound = sound && !self.diagnostics.iter().any(Diagnostic::is_error);
        if sound && self.results.is_empty() {
            let remedy = "write a result to a memory with `streamwrite`";
            self.diagnostics.push(Diagnostic::new(
                Code::Main,
                Origin::NONE,
                "the design has no output",
                remedy,
            ));
        }
        let results: Option<Vec<Value>> = self.results.into_iter().collect();
        let design = results.filter(|results| sound && !results.is_empty()).map(|results| Design {
            graph: self.builder.finish(),
            interface: Arc::new(self.interface),
            results,
            combinational: self.inlined.combinational.clone(),
            sequential: self.inlined.sequential.clone(),
        });
        (design, self.diagnostics)
    }

    /// Makes an output of each global, folding together what every call adds to it.
    fn accumulate_globals(&mut self) {
        let mut globals = std::mem::take(&mut self.globals);
        globals.sort_by_key(|global| global.2.origin);
        let (mut totals, mut positions) = (Vec::new(), FxHashMap::default());
        for (name, fold, part) in globals {
            let position = *positions.entry(name).or_insert(totals.len());
            let Some((_, first_fold, total)) = totals.get_mut(position) else {
                totals.push((name, fold, part));
                continue;
            };
            let (ty, total): (_, &mut Stream) = (self.builder.ty(part.value), total);
            self.builder.origin = part.origin;
            if (*first_fold, self.builder.ty(total.value)) != (fold, ty) {
                let message = format!("`@{name}` accumulates with two different operations or types");
                let error = Diagnostic::new(Code::Type, part.origin, message, "use two globals");
                self.diagnostics.push(error.with(total.origin, "the other"));
            } else if let Some(both) = self.meet(&[*total, part]) {
                total.value = self.builder.arith(fold.arith(), ty, &both);
            }
        }
        for (name, _, Stream { value, origin, .. }) in totals {
            let (ty, length, array) =
                (self.builder.ty(value), self.builder.length(value), self.interface.outputs.len());
            let size = length.count().or(Length::ONE.count());
            self.interface.outputs.push(Array { name: name.into(), ty, size, origin });
            self.interface.writes.push(tybec_ir::Stream {
                name: name.into(),
                ty,
                array,
                start: 0,
                stride: 1,
                length,
                lanes: 1,
                origin,
            });
            self.results.push(Some(value));
        }
    }

    /// No port is ever renamed, so two that would get one name are an error.
    fn check_names(&mut self) {
        let interface = &self.interface;
        let arrays = [&interface.inputs, &interface.outputs]
            .map(|all| all.iter().map(|one| (&one.name, one.origin)).collect());
        let streams = [&interface.reads, &interface.writes]
            .map(|all| all.iter().map(|one| (&one.name, one.origin)).collect());
        let groups: [[Vec<(&String, Origin)>; 2]; 2] = [arrays, streams];
        for direction in 0..2 {
            let clashes =
                groups.iter().map(|kind| clashes(&kind[direction])).find(|clashes| !clashes.is_empty());
            self.diagnostics.extend(clashes.into_iter().flatten());
        }
    }
}

fn clashes(ports: &[(&String, Origin)]) -> Vec<Diagnostic<Origin>> {
    let mut taken = FxHashMap::default();
    let clash = |&(name, origin): &(&String, Origin)| {
        let name = names::identifier_part(name);
        let other = taken.insert(name.clone(), origin)?;
        let error = Diagnostic::new(
            Code::Duplicate,
            origin,
            format!("two ports would be named `{name}`"),
            "rename one of them",
        );
        Some(error.with(other, "the other"))
    };
    ports.iter().filter_map(clash).collect()
}
