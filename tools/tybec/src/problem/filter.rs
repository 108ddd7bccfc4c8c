//! A filter on bits that a design is made from.

use std::path::Path;
use std::sync::OnceLock;

use serde_json::{Map, Value, json};
use tybec_backend_c::Source;
use tybec_bits::{Error, Kind, Order, Sketch, Software, Target};
use tybec_driver::frontend::{Code, SourceFile};
use tybec_driver::ir::trace::Trace;
use tybec_driver::ir::{Column, Int, Type};
use tybec_report::{counted, grouped};

use super::{Request, placed_as};
use crate::failure::{Failure, Result};
use crate::{files, platform};

/// Unless `--count` says otherwise, a run is about this long: enough to test, and quick to simulate.
const NOMINAL_BITS: usize = 1024;
const MAX_NOMINAL_BITS: usize = 1 << 30;

pub struct Filter {
    filter: tybec_bits::Filter,
    sketch: Option<Sketch>,
    target: Target,
    order: Order,
    element_bits: usize,
    periods: usize,
    /// Hardware has no need of it.
    software: OnceLock<Software>,
}

impl Filter {
    pub fn open(Request { compiler, file, defines, shared, options, inputs }: Request) -> Result<Filter> {
        let flags = &shared.generators.bits;
        let stem = Path::new(file.path(compiler)).file_stem().unwrap_or_default().to_string_lossy();
        let names = [shared.top.as_deref().unwrap_or_default(), &stem];
        let defines = defines.iter().map(|given| parameter(given)).collect::<Result<Vec<_>>>()?;
        let filter = tybec_bits::Filter::parse(file.text(compiler), &names, &defines)
            .map_err(|error| placed(file, error))?;
        let complete = |name: &String| {
            let text =
                files::read_text(name.as_ref()).map_err(|error| files::cannot_read(name.as_ref(), &error))?;
            let file = SourceFile::new(compiler, name.clone(), text);
            let sketch =
                compiler.timed("complete the sketch", || Sketch::complete(file.text(compiler), &filter));
            sketch.map_err(|error| placed(file, error))
        };
        let sketch = flags.sketch.as_ref().map(complete).transpose()?;
        inputs.extend(flags.sketch.iter().map(Into::into));
        let target = match &options.isa {
            Some(set) => Target::new(set).or_else(|fault| {
                let (_, file) =
                    platform::instruction_set(compiler, shared.isa.as_deref().unwrap_or_default().as_ref())?;
                Err(placed_as(Code::Instructions, file, fault))
            })?,
            None => Target::usual(),
        };
        let widest = filter.pop.max(filter.push());
        let periods = shared.generators.count.map_or((NOMINAL_BITS / widest).max(2), |count| count as usize);
        if periods * widest > MAX_NOMINAL_BITS {
            let message = format!("{} periods are over 2^30 bits", grouped(periods as u64));
            return Err(Failure::new(
                Code::Limit,
                message,
                format!("`--count` may be up to {}", MAX_NOMINAL_BITS / widest),
            ));
        }
        let element_bits = flags.pack.unwrap_or(1);
        if filter.periods_to_fill(element_bits) * filter.terms().max(widest) > tybec_bits::limits::ONES {
            let message = format!("the matrix is too large to unroll to elements of {element_bits} bits");
            return Err(Failure::new(Code::Limit, message, "use `--pack 8`"));
        }
        let order = if flags.msb_first { Order::MsbFirst } else { Order::LsbFirst };
        Ok(Filter { filter, sketch, target, order, element_bits, periods, software: OnceLock::new() })
    }

    pub fn trace(&self) -> Trace {
        self.filter.design(self.element_bits, self.order, self.periods)
    }

    pub fn report(&self) -> (Map<String, Value>, String) {
        let (filter, paths) = (&self.filter, self.software().paths());
        let describe = |path: &tybec_bits::Path| {
            json!({
                "features": path.features(),
                "register_bits": path.register_bits,
                "operations": path.operations,
                "input_bits": path.input_bits,
                "method": path.method,
            })
        };
        let portable = self.software().portable();
        let keys = [
            ("pop", json!(filter.pop)),
            ("push", json!(filter.push())),
            ("peek", json!(filter.peek())),
            ("word_ops", json!(portable.operations)),
            ("word_ops_input_bits", json!(portable.input_bits)),
            ("paths", paths.iter().map(describe).collect()),
        ];
        let line = |path: &tybec_bits::Path| {
            let needs =
                if std::ptr::eq(path, portable) { "portable".into() } else { path.features().join(" ") };
            let (operations, bits) =
                (counted(path.operations as u64, "operation"), grouped(path.input_bits as u64));
            format!(
                "  {needs:<26}{operations} on {}-bit registers for {bits} bits: {}\n",
                path.register_bits, path.method
            )
        };
        let text = format!(
            "{} pops {}, peeks at {} and pushes {}. The C has these paths, each proven equal to it:\n{}",
            filter.name,
            counted(filter.pop as u64, "bit"),
            grouped(filter.peek() as u64),
            grouped(filter.push() as u64),
            paths.iter().map(line).collect::<String>()
        );
        (keys.into_iter().map(|(key, value)| (key.into(), value)).collect(), text)
    }

    pub fn c(&self, top: &str) -> Source {
        Source { code: self.software().c_code(top), header: self.software().c_header(top) }
    }

    pub fn tsl(&self) -> String {
        self.software().tsl()
    }

    /// The design goes on as if zeros followed its input, but a filter stops when it has too few bits to fire.
    pub fn trim(&self, input: &Column, output: &mut Column) {
        output
            .resize(self.filter.output_bits(input.len() * self.element_bits) / self.element_bits, Int::ZERO);
    }

    /// A `main` for the [`Filter::padded_bytes`] of an input of this length.
    pub fn harness(&self, top: &str, input: &Column) -> String {
        tybec_bits::harness(top, self.padded_bits(input), self.order)
    }

    /// The input as the C takes it, with the zeros that make the C give all that the design does.
    pub fn padded_bytes(&self, input: &Column) -> Vec<u8> {
        let mut bytes = input.to_bytes(self.element_type());
        if self.element_bits == 1 {
            let pack =
                |bits: &[u8]| bits.iter().enumerate().map(|(nth, bit)| bit << self.order.place(nth, 8)).sum();
            bytes = bytes.chunks(8).map(pack).collect();
        }
        bytes.resize(self.padded_bits(input).div_ceil(8), 0);
        bytes
    }

    /// The design's elements in bytes as the C has them. Zeros fill the last.
    pub fn elements(&self, bytes: &[u8]) -> Column {
        let unpack = |&byte: &u8| (0..8).map(move |nth| byte >> self.order.place(nth, 8) & 1);
        let mut bytes: Vec<u8> =
            if self.element_bits == 1 { bytes.iter().flat_map(unpack).collect() } else { bytes.into() };
        bytes.resize(bytes.len().next_multiple_of(self.element_bits.div_ceil(8)), 0);
        Column::from_bytes(self.element_type(), &bytes)
    }

    pub fn read_raw(&self, path: &Path) -> Result<Column> {
        let bytes = files::read_bytes(path).map_err(|error| files::cannot_read(path, &error))?;
        let (name, bits) = (path.display(), 8 * bytes.len());
        if !bits.is_multiple_of(self.element_bits) {
            let message = format!("`{name}` is not a whole number of {}-bit elements", self.element_bits);
            return Err(Failure::new(Code::Data, message, "use `--pack 8`"));
        } else if (bits / self.element_bits) as u64 > crate::data::MAX_ELEMENTS / 8 {
            let message = format!("`{name}` has too many elements to hold in memory");
            return Err(Failure::new(Code::Limit, message, "use `--pack 64`, or call the C of `--emit c`"));
        }
        Ok(self.elements(&bytes))
    }

    fn software(&self) -> &Software {
        self.software
            .get_or_init(|| Software::new(&self.filter, self.sketch.as_ref(), &self.target, self.order))
    }

    fn element_type(&self) -> Type {
        Type::unsigned(self.element_bits as u32)
    }

    fn padded_bits(&self, input: &Column) -> usize {
        input.len() * self.element_bits + self.filter.peek()
    }
}

fn placed(file: SourceFile, Error { kind, fault }: Error) -> Failure {
    let code = match kind {
        Kind::Syntax => Code::Syntax,
        Kind::Limit => Code::Limit,
        Kind::UnknownName => Code::UnknownName,
        Kind::NotLinear => Code::Unsupported,
        Kind::Other => Code::Data,
    };
    placed_as(code, file, *fault)
}

fn parameter(given: &str) -> Result<(&str, i64)> {
    let (name, value) = given.split_once('=').unwrap_or((given, "1"));
    let (message, remedy) = (format!("in `-D {given}`, the value is no whole number"), "write `-D NAME=3`");
    Ok((
        name.trim(),
        tybec_bits::number(value.trim()).ok_or_else(|| Failure::new(Code::Option, message, remedy))?,
    ))
}
