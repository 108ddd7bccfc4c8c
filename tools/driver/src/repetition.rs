//! Finds what the options of an iteration name in a design, and checks that they agree.

use std::cmp::Ordering;

use tybec_frontend::{Code, Diagnostic, nearest};
use tybec_ir::number::{Number, Rounded};
use tybec_ir::{Array, Cond, Feed, Interface, Iteration, Origin, Type, Until};

use crate::{Options, Stop};

type Result<T> = std::result::Result<T, Diagnostic<Origin>>;

fn refuse<T>(origin: Origin, message: impl Into<String>, remedy: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(Code::Option, origin, message, remedy))
}

pub fn resolve(interface: &Interface, options: &Options) -> Result<Iteration> {
    let (repetition, chain) = (&options.repetition, options.variant.chain);
    let sweeps = repetition.sweeps.unwrap_or(chain);
    let repeats = sweeps > 1 || !repetition.feeds.is_empty() || repetition.until.is_some();
    if let Some(read) = interface.reads.iter().find(|read| read.length.is_endless())
        && (repeats || options.has_shell())
    {
        let cannot = if repeats { "be iterated" } else { "be kept on chip" };
        return refuse(read.origin, format!("an endless stream cannot {cannot}"), "give the stream a size");
    }
    let every = repetition.until.as_ref().map(|until| (until.every, "--check-every"));
    for (count, flag) in [(sweeps, "--iterations")].into_iter().chain(every) {
        if !count.is_multiple_of(chain) {
            let message = format!("a chain of {chain} sweeps cannot stop after {count}");
            return refuse(Origin::NONE, message, format!("make `{flag}` a multiple of `--chain`"));
        }
    }
    let feeds = match &repetition.feeds[..] {
        [] if sweeps > 1 => inferred(interface)?,
        named => named.iter().try_fold(Vec::new(), |feeds, names| with_feed(interface, feeds, names))?,
    };
    let until = repetition.until.as_ref().map(|stop| until(interface, stop)).transpose()?;
    Ok(Iteration { sweeps, chain, feeds, until })
}

fn find(arrays: &[Array], side: &str, name: &str) -> Result<usize> {
    let (name, names) =
        (name.trim().trim_start_matches(['%', '@']), || arrays.iter().map(|array| &array.name[..]));
    names().position(|known| known == name).map_or_else(
        || {
            let listing = format!("the {side}s are `{}`", names().collect::<Vec<_>>().join("`, `"));
            refuse(
                Origin::NONE,
                format!("the design has no {side} `{name}`"),
                nearest(name, names(), &listing),
            )
        },
        Ok,
    )
}

fn fits(output: &Array, input: &Array) -> bool {
    (output.ty, output.size) == (input.ty, input.size)
}

fn with_feed(interface: &Interface, mut feeds: Vec<Feed>, names: &(String, String)) -> Result<Vec<Feed>> {
    let feed = Feed {
        output: find(&interface.outputs, "output", &names.0)?,
        input: find(&interface.inputs, "input", &names.1)?,
    };
    let (output, input) = (&interface.outputs[feed.output], &interface.inputs[feed.input]);
    if !fits(output, input) {
        let shape =
            |array: &Array| array.size.map_or("a scalar".into(), |size| format!("[{size} x {}]", array.ty));
        let message = format!(
            "`{}` is {}, so it cannot feed `{}`, {}",
            output.name,
            shape(output),
            input.name,
            shape(input)
        );
        let error =
            Diagnostic::new(Code::Option, output.origin, message, "feed a memory of the same size and type");
        return Err(error.with(input.origin, "the input"));
    }
    feeds.retain(|&other| other != feed);
    if let Some(other) = feeds.iter().find(|other| other.output == feed.output || other.input == feed.input) {
        let twice = if other.input == feed.input { input } else { output };
        return refuse(
            twice.origin,
            format!("`--feed` names `{}` twice", twice.name),
            "pair each output with one input",
        );
    }
    feeds.push(feed);
    Ok(feeds)
}

/// The memories that are both read and written, or else the only output and input that fit each other.
fn inferred(interface: &Interface) -> Result<Vec<Feed>> {
    let Interface { inputs, outputs, .. } = interface;
    let pairs =
        (0..outputs.len()).flat_map(|output| (0..inputs.len()).map(move |input| Feed { output, input }));
    let fitting: Vec<Feed> = pairs.filter(|feed| fits(&outputs[feed.output], &inputs[feed.input])).collect();
    let in_place =
        fitting.iter().copied().filter(|feed| outputs[feed.output].name == inputs[feed.input].name);
    match (in_place.collect::<Vec<_>>(), &fitting[..]) {
        (in_place, _) if !in_place.is_empty() => Ok(in_place),
        (_, [_]) => Ok(fitting),
        (_, []) => refuse(
            Origin::NONE,
            "no output has the size and type of an input, so nothing can feed the next sweep",
            "leave out `--iterations` and `--chain`",
        ),
        (_, [first, ..]) => refuse(
            Origin::NONE,
            "it is not clear which output feeds which input",
            format!(
                "name each pair, as in `--feed {}={}`",
                outputs[first.output].name, inputs[first.input].name
            ),
        ),
    }
}

fn until(interface: &Interface, stop: &Stop) -> Result<Until> {
    let output = find(&interface.outputs, "output", &stop.output)?;
    let Array { name, ty, size, origin } = &interface.outputs[output];
    if let Some(size @ 2..) = size {
        let message = format!("`--until` needs an output of one element, and `{name}` has {size}");
        return refuse(*origin, message, "reduce it, with `add` or `max`, into a memory of one element");
    }
    let Ok(exact) = Number::parse(&stop.bound) else {
        return refuse(
            Origin::NONE,
            format!("in `--until`, `{}` is not a number", stop.bound),
            "write it like `1e-3`",
        );
    };
    let rounding = if ty.is_int() {
        Type::Fixed { bits: ty.bits() as u8, fraction: 0, signed: ty.is_signed() }
    } else {
        *ty
    };
    let Rounded::InRange(bound) = exact.round(rounding) else {
        let message =
            format!("in `--until`, {} is outside the range of `{name}`, which is `{ty}`", stop.bound);
        return refuse(*origin, message, "give a bound that the output can reach");
    };
    // The test is on the number as it was written, so its rounded value passes if that is on the right side.
    let cond = match Number::from_bits(*ty, &bound).expect("it is in range").compare(&exact) {
        Ordering::Equal => stop.cond,
        side if (side == Ordering::Greater) == stop.above => Cond::Le,
        _ => Cond::Lt,
    };
    Ok(Until { output, ty: *ty, cond, above: stop.above, bound, every: stop.every })
}
