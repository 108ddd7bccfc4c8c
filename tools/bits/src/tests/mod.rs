//! Tests that need no C compiler. `Software::new` proves each program that it makes, or panics.

mod language;
mod search;
mod sketches;

use crate::matrix::Matrix;
use crate::{Error, Filter, Kind, Order, Sketch, Software, Target};

fn parse(text: &str) -> Filter {
    Filter::parse(text, &[], &[]).unwrap_or_else(|error| panic!("{error:?} in {text}"))
}

/// Output `n` is input `from[n]`.
fn picking(pop: usize, from: &[usize]) -> Filter {
    Filter::new(pop, Matrix::routing(pop, from.len(), from, &(0..from.len()).collect::<Vec<_>>()))
}

/// Whether the portable path does so many `bits` in at most so many `operations`.
fn is_within(filter: &Filter, sketch: Option<&Sketch>, order: Order, [operations, bits]: [usize; 2]) -> bool {
    let software = Software::new(filter, sketch, &Target::default(), order);
    software.portable().operations * bits <= operations * software.portable().input_bits
}

/// The text's fault is between `«` and `»`.
#[track_caller]
fn assert_fault<T>(marked: &str, kind: Kind, message: &str, read: impl Fn(&str) -> Result<T, Error>) {
    let text = marked.replace(['«', '»'], "");
    let Err(error) = read(&text) else { panic!("no fault in {marked:.300}") };
    assert!(error.fault.message.contains(message) && error.kind == kind, "{error:?} in {marked:.300}");
    if let Some((start, end)) = marked.find('«').zip(marked.find('»')) {
        assert_eq!(error.fault.bytes, start..end - '«'.len_utf8(), "{marked}");
    }
}
