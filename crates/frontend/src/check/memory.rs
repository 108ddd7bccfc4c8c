//! Memories, scalars, and the streams that read and write them: the design's interface.

use num_integer::Integer;
use rustc_hash::FxHashMap;
use tybec_ir::{Array, Int, Length, Origin, Stream, Type};

use super::metadata::{Key, Metadata};
use super::{Checker, Slot, What};
use crate::syntax::{Atom, Form, Site, Statement, Symbol};
use crate::{Code, Diagnostic};

const SIZE: Key = ("tir.stream.size", 1);
const START: Key = ("tir.stream.saddr", 1);
const STRIDE: Key = ("tir.stream.stride", 1);
const ACCESS_KEYS: [Key; 4] = [SIZE, START, STRIDE, ("tir.stream.type", 1)];

/// In the paper's spelling, a stream with this prefix names its port.
const PORT_PREFIX: &str = "@main.";

#[derive(Default)]
pub struct Memories {
    declared: Vec<Memory>,
    by_name: FxHashMap<Symbol, usize>,
}

struct Memory {
    name: Symbol,
    array: Array,
    /// A scalar's value, and where it was stored.
    stored: Option<(Int, Site)>,
    /// Indexed by whether they write.
    accesses: [Vec<Access>; 2],
    is_mentioned: bool,
}

struct Access {
    /// Its name is the value's, with the sigil, until the ports are named.
    stream: Stream,
    slot: Slot,
    sized: bool,
    site: Site,
}

impl Checker<'_> {
    pub(super) fn declare_memory(&mut self, statement: &Statement) {
        let (target, shape) = (self.target(statement), &self.syntax.terms(statement.operands)[0]);
        let Some(name) = target.name().filter(|_| self.is_assigned_by(target)) else { return };
        let is_memory = shape.atom != Atom::Nothing;
        self.names[name.index()].is_memory = is_memory;
        if (is_memory && !self.syntax.is_main()) || self.names[name.index()].is_parameter {
            let remedy = "declare it in `@main`, and pass a stream to this function";
            self.error::<()>(Code::Memory, statement.site, "only `@main` can declare a memory", remedy);
            return;
        }
        let size = if is_memory { self.size(shape, "a memory's size").map(Some) } else { Some(None) };
        let Some((size, ty)) = size.zip(shape.ty) else { return };
        let array =
            Array { name: self.syntax.text(name)[1..].into(), ty, size, origin: Origin(self.statement) };
        self.memories.by_name.insert(name, self.memories.declared.len());
        self.memories.declared.push(Memory {
            name,
            array,
            stored: None,
            accesses: Default::default(),
            is_mentioned: false,
        });
    }

    pub(super) fn store(&mut self, statement: &Statement) -> Option<()> {
        let [value, pointer] = self.syntax.terms(statement.operands) else { return None };
        let (name, binding) = (pointer.name()?, self.binding(pointer.name()?, pointer.site)?);
        let is_scalar = |&index: &usize| self.memories.declared[index].array.size.is_none();
        let Some(index) = self.memories.by_name.get(&name).copied().filter(is_scalar) else {
            let (text, ty) = (self.syntax.text(name), binding.ty?);
            let remedy = match binding.is_memory {
                true => "write a memory with `streamwrite`".into(),
                false => format!(
                    "`store` only fixes a scalar from `alloca`; to assign, write `{ty} {text} = load {ty} ...`"
                ),
            };
            return self.error(Code::Memory, statement.site, format!("cannot store to `{text}`"), remedy);
        };
        self.memories.declared[index].is_mentioned = true;
        self.check_type(name, pointer.site, pointer.ty)?;
        self.check_type(name, value.site, value.ty)?;
        let bits = self.constant(value, binding.ty?)?;
        if let Some((_, first)) = self.memories.declared[index].stored.replace((bits, statement.site)) {
            self.duplicate(name, statement.site, first);
        }
        Some(())
    }

    pub(super) fn access(&mut self, statement: &Statement) -> Option<()> {
        let [value, pointer] = self.syntax.terms(statement.operands) else { return None };
        let (writes, name) = (statement.form == Form::Write, pointer.name()?);
        let metadata = self.metadata(statement.metadata, &ACCESS_KEYS);
        let written = if writes { self.value(value, None) } else { None };
        if !self.binding(name, pointer.site)?.is_memory {
            let message = format!("`{}` is not a memory", self.syntax.text(name));
            return self.error(
                Code::Memory,
                pointer.site,
                message,
                "declare one in `@main` with `alloca [N x T]`",
            );
        }
        let index = *self.memories.by_name.get(&name)?;
        self.memories.declared[index].is_mentioned = true;
        let (ty, size) = (self.memories.declared[index].array.ty, self.memories.declared[index].array.size?);
        self.check_type(name, pointer.site, pointer.ty)?;
        self.check_type(name, value.site, value.ty)?;
        let metadata = metadata?;
        let mut stream = self.addressing(&metadata, ty, size, statement.site)?;
        let named = if writes { value } else { self.target(statement) };
        stream.name = self.syntax.text(named.name().unwrap_or(name)).into();
        let slot = if writes {
            written?
        } else {
            self.check_type(named.name()?, value.site, Some(ty))?;
            named.name().filter(|_| self.is_assigned_by(named))?.0
        };
        let access = Access { stream, slot, sized: metadata.get(SIZE).is_some(), site: statement.site };
        if let Some(conflict) =
            conflict(&self.memories.declared[index].accesses[usize::from(writes)], &access, writes)
        {
            self.body.diagnostics.push(conflict);
            return None;
        }
        self.memories.declared[index].accesses[usize::from(writes)].push(access);
        Some(())
    }

    fn addressing(&mut self, metadata: &Metadata<'_>, ty: Type, size: u32, site: Site) -> Option<Stream> {
        let last = i64::from(size) - 1;
        let start = metadata
            .first(START)
            .map_or(Some(0), |term| self.whole(term, "an address in this memory", 0..=last));
        let strides = -i64::from(i32::MAX)..=i32::MAX.into();
        let stride = metadata.first(STRIDE).map_or(Some(1), |term| self.whole(term, "a stride", strides));
        let (start, stride) = (start?, stride?);
        let room = match stride {
            0 => None,
            1.. => Some((last - start) / stride + 1),
            _ => Some(start / -stride + 1),
        };
        let length = match metadata.first(SIZE) {
            None => Length::finite(room.map_or(size, |room| room as u32)),
            Some(term) if term.atom == Atom::Endless && (start, stride) != (0, 1) => {
                return self.error(
                    Code::Memory,
                    site,
                    "an endless stream has no addresses",
                    "remove `saddr` and `stride`",
                );
            }
            Some(term) if term.atom == Atom::Endless => Length::ENDLESS,
            Some(term) => {
                let count = self.size(term, "a stream's size")?;
                if let Some(room) = room.filter(|&room| room < count.into()) {
                    let message = format!("{count} elements run past the end of a memory of {size}");
                    return self.error(
                        Code::Memory,
                        term.site,
                        message,
                        format!("with this start and stride, {room} fit"),
                    );
                }
                Length::finite(count)
            }
        };
        Some(Stream {
            name: String::new(),
            ty,
            array: 0,
            start: start as u32,
            stride,
            length,
            lanes: 1,
            origin: Origin(self.statement),
        })
    }

    /// Builds the interface, in order of declaration, now that every use is known.
    pub(super) fn finish_memories(&mut self) {
        for Memory { name, array, stored, accesses, is_mentioned } in
            std::mem::take(&mut self.memories.declared)
        {
            self.statement = array.origin.0;
            let (site, binding) =
                (self.syntax.statements[self.statement as usize].site, self.names[name.index()]);
            match stored {
                Some((bits, _)) => self.push_constant(array.ty, bits, name.0),
                None if array.size.is_some() => {
                    if !is_mentioned && !binding.is_doubtful {
                        let message = format!(
                            "`{}` is neither read nor written, so it is left out",
                            self.syntax.text(name)
                        );
                        self.error::<()>(
                            Code::UnusedMemory,
                            site,
                            message,
                            "add a `streamread` or `streamwrite`, or remove it",
                        );
                    }
                    accesses
                        .into_iter()
                        .zip([false, true])
                        .for_each(|(streams, writes)| self.connect(&array, streams, writes));
                }
                None if is_mentioned || binding.is_doubtful => {}
                None if self.syntax.is_main() => {
                    self.push(What::Scalar(self.body.interface.inputs.len() as u32), array.ty, name.0, []);
                    self.body.interface.inputs.push(array);
                }
                None => {
                    let remedy = "`store` a constant in it, or declare it in `@main` and pass it here";
                    self.error::<()>(
                        Code::Memory,
                        site,
                        "only `@main` can declare a run-time scalar",
                        remedy,
                    );
                }
            }
        }
    }

    fn connect(&mut self, array: &Array, accesses: Vec<Access>, writes: bool) {
        let (mut array, is_alone) = (array.clone(), accesses.len() == 1);
        let interface = &self.body.interface;
        let position = if writes { interface.outputs.len() } else { interface.inputs.len() };
        let is_used = !accesses.is_empty();
        for Access { stream, slot, sized, .. } in accesses {
            let name = match stream.name.strip_prefix(PORT_PREFIX).filter(|port| !port.is_empty()) {
                Some(port) => port.into(),
                None if is_alone => array.name.clone(),
                None => stream.name[1..].into(),
            };
            if is_alone {
                array.name.clone_from(&name);
            }
            self.statement = stream.origin.0;
            let (ty, interface) = (stream.ty, &mut self.body.interface);
            let streams = if writes { &mut interface.writes } else { &mut interface.reads };
            let index = streams.len() as u32;
            streams.push(Stream { name, array: position, ..stream });
            if writes {
                let target = self.fresh_slot();
                self.push(What::Write { index, sized }, ty, target, [Some(slot)]);
            } else {
                self.push(What::Read(index), ty, slot, []);
            }
        }
        let interface = &mut self.body.interface;
        if writes { &mut interface.outputs } else { &mut interface.inputs }.extend(is_used.then_some(array));
    }
}

fn conflict(earlier: &[Access], new: &Access, writes: bool) -> Option<Diagnostic<Site>> {
    let error = |message, remedy| Diagnostic::new(Code::Memory, new.site, message, remedy);
    if writes && new.stream.stride == 0 && new.stream.length != Length::ONE {
        return Some(error("this writes one address many times", "use a stride other than 0"));
    }
    earlier.iter().find_map(|other| {
        let error = if new.stream.length.is_endless() || other.stream.length.is_endless() {
            error("an endless stream cannot share its memory", "use the one stream in both places")
        } else if writes && overlap(&new.stream, &other.stream) {
            error(
                "two streams write the same element",
                "give them different addresses, or different memories",
            )
        } else {
            return None;
        };
        Some(error.with(other.site, "the other stream"))
    })
}

/// Whether two finite streams, neither of which repeats an address, have one in common.
fn overlap(a: &Stream, b: &Stream) -> bool {
    let ascending = |stream: &Stream| {
        let ends = [0, stream.length.elements(0) as usize - 1].map(|k| stream.address(k) as i128);
        (ends[0].min(ends[1]), ends[0].max(ends[1]), i128::from(stream.stride.abs().max(1)))
    };
    let ((a_low, a_high, a_step), (b_low, b_high, b_step)) = (ascending(a), ascending(b));
    // The Chinese remainder theorem gives one common address; the others are a period apart.
    let bezout = a_step.extended_gcd(&b_step);
    let common = a_low + a_step * bezout.x * ((b_low - a_low) / bezout.gcd);
    let low = a_low.max(b_low);
    (b_low - a_low) % bezout.gcd == 0
        && low + (common - low).rem_euclid(a_step.lcm(&b_step)) <= a_high.min(b_high)
}

#[test]
fn overlap_matches_listing_the_addresses() {
    let stream = |start, stride, count| {
        let (name, length) = (String::new(), Length::finite(count));
        Stream { name, ty: Type::BIT, array: 0, start, stride, length, lanes: 1, origin: Origin::NONE }
    };
    let shapes = (20..26).flat_map(|start| [-4, -1, 2, 3, 6].map(|stride| (start, stride)));
    let streams: Vec<Stream> =
        shapes.flat_map(|(start, stride)| [1, 2, 5].map(|count| stream(start, stride, count))).collect();
    let addresses = |stream: &Stream| {
        (0..stream.length.elements(0) as usize).map(|k| stream.address(k)).collect::<Vec<_>>()
    };
    for (a, b) in streams.iter().flat_map(|a| streams.iter().map(move |b| (a, b))) {
        assert_eq!(
            overlap(a, b),
            addresses(a).iter().any(|address| addresses(b).contains(address)),
            "{a:?} {b:?}"
        );
    }
}
