//! From checked functions to one graph: inlining, ordering, and the lengths of streams.

mod cycles;
mod inline;
mod lengths;
mod lower;
mod ports;

use rustc_hash::FxHashSet;
use tybec_ir::{Components, Design, Length, Origin, Value};

use self::inline::{Checked, Inlined, Instance, MAX_SIZE};
use self::lower::Lowering;
use crate::check::{Slot, check};
use crate::parse::{functions, parses_cleanly};
use crate::signature::call_graph;
use crate::ty::Numbering;
use crate::{Code, Db, Diagnostic, Language, Pins, Program};

#[derive(Debug, Default, PartialEq)]
pub struct Elaborated {
    /// `None` if the program has an error at any stage.
    pub design: Option<Design>,
    /// The sum of the design's `!resources` annotations, if it has any.
    pub resources: Option<Resources>,
    pub pins: Pins,
    /// In `.ty`, the sizes that each input's type states.
    pub shapes: Vec<Vec<Length>>,
    /// What the origins stand for, in one language or the other.
    pub(crate) calls: Vec<Instance>,
    pub(crate) numbering: Numbering,
    pub(crate) diagnostics: Vec<Diagnostic<Origin>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    pub luts: u64,
    pub ffs: u64,
    pub bram_bits: u64,
    pub dsps: u64,
}

/// Goes as far as earlier errors allow, so that one run reports all that is wrong.
#[salsa::tracked]
pub fn elaborate(db: &dyn Db, program: Program) -> Elaborated {
    match program.language(db) {
        _ if program.trace(db).is_some() => Elaborated::default(),
        Language::Tirl => lower_all(db, program, |_, _| {}),
        Language::Ty => crate::ty::elaborate(db, program),
    }
}

/// `None` if the program has an error.
pub fn design(db: &dyn Db, program: Program) -> Option<&Design> {
    program.trace(db).as_ref().map(|trace| &trace.design).or(elaborate(db, program).design.as_ref())
}

/// The lengths that a name has in each call of the function at this position.
pub(crate) fn lengths(db: &dyn Db, program: Program, function: usize, slot: Slot) -> Vec<Length> {
    let mut lengths = Vec::new();
    lower_all(db, program, |inlined, lowering| {
        let streams =
            inlined.values_of(function, slot).filter_map(|value| lowering.lowered[value.position()]);
        lengths.extend(streams.map(|stream| lowering.builder.length(stream.value)));
    });
    lengths.sort_unstable();
    lengths.dedup();
    lengths
}

fn lower_all(db: &dyn Db, program: Program, inspect: impl FnOnce(&Inlined, &Lowering)) -> Elaborated {
    let checked = |&function| Checked {
        syntax: crate::parse::Function::syntax(function, db),
        body: check(db, function),
    };
    let functions: Vec<Checked> = functions(db, program).iter().map(checked).collect();
    let Some(inlined) = Inlined::new(&functions, call_graph(db, program)) else {
        let message = format!("with every call inlined, the design has more than {MAX_SIZE} values");
        let diagnostics =
            vec![Diagnostic::unplaced(Code::Limit, message, "stream the data through fewer calls")];
        return Elaborated { diagnostics, ..Elaborated::default() };
    };
    let main = functions.first().filter(|first| first.syntax.is_main());
    let mut lowering =
        Lowering::new(&inlined, main.map(|main| main.body.interface.clone()).unwrap_or_default());
    let dependency = |value: Value, nth| inlined.node(value)?.argument(nth);
    for component in Components::search(inlined.len(), inlined.defined(), dependency).iter() {
        match *component {
            [value]
                if inlined.node(value).is_none_or(|node| node.arguments().all(|other| other != value)) =>
            {
                lowering.lower(value)
            }
            _ => lowering.lower_cycle(component),
        }
    }
    inspect(&inlined, &lowering);
    let mut earlier = functions.iter().flat_map(|function| &function.body.diagnostics);
    let is_sound = parses_cleanly(db, program) && !earlier.any(Diagnostic::is_error);
    let (design, mut diagnostics) = lowering.finish(is_sound);
    // A function that is called many times has its fault in each call.
    let mut seen = FxHashSet::default();
    let elaborated =
        Elaborated { design, resources: inlined.resources, calls: inlined.calls, ..Elaborated::default() };
    diagnostics.retain(|diagnostic| {
        seen.insert((diagnostic.code, diagnostic.labels.first().map(|label| elaborated.statement(label.at))))
    });
    Elaborated { diagnostics, ..elaborated }
}

impl Elaborated {
    /// The positions of the function and of its statement that `origin` stands for.
    pub(crate) fn statement(&self, origin: Origin) -> Option<(usize, usize)> {
        let call = self.calls[..self.calls.partition_point(|call| call.origin <= origin)].last()?;
        (origin != Origin::NONE).then(|| (call.function, (origin.0 - call.origin.0) as usize))
    }
}

impl Resources {
    pub(crate) fn sum(a: Option<Resources>, b: Option<Resources>) -> Option<Resources> {
        a.into_iter().chain(b).reduce(|a, b| Resources {
            luts: a.luts.saturating_add(b.luts),
            ffs: a.ffs.saturating_add(b.ffs),
            bram_bits: a.bram_bits.saturating_add(b.bram_bits),
            dsps: a.dsps.saturating_add(b.dsps),
        })
    }
}
