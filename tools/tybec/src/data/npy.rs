//! NumPy's `.npy` arrays. Any shape is read in C order, and an integer above 64 bits is two `uint64`, low first.

use std::io::{self, Write};
use std::path::Path;

use npyz::half::f16;
use npyz::{DType, NpyFile, Order, TypeChar, WriterBuilder};
use tybec_driver::frontend::Code;
use tybec_driver::ir::{Column, Format, Int, Type};

use super::element::{Fault, Reader, to_f64};
use crate::failure::{Failure, Result};
use crate::files::cannot_read;

pub fn is_npy(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

pub fn read(path: &str, ty: Type) -> Result<Column> {
    let bytes = std::fs::read(path).map_err(|error| cannot_read(Path::new(path), &error))?;
    let damaged = |error: &dyn std::fmt::Display| {
        Failure::new(
            Code::Data,
            format!("`{path}` is not an array of numbers: {error}"),
            "save it with `numpy.save`",
        )
    };
    let file = NpyFile::new(&bytes[..]).map_err(|error| damaged(&error))?;
    let (shape, order, reader) = (file.shape().to_vec(), file.order(), Reader::new(ty));
    let DType::Plain(element) = file.dtype() else { return Err(damaged(&"it has records")) };
    if file.len() > bytes.len() as u64 {
        return Err(damaged(&"it is cut short"));
    }
    let is_paired = ty.is_int() && ty.bits() > 64 && shape.len() > 1 && shape.last() == Some(&2);
    let mut column = Column::zeros(ty, 0);
    let mut push = |element: std::result::Result<Int, Fault>| {
        let fault = |(message, remedy)| {
            Failure::new(Code::Data, format!("in `{path}`, at element {}, {message}", column.len()), remedy)
        };
        element.map_err(fault).map(|element| column.push(element))
    };
    macro_rules! convert {
        ($stored:ty, $size:expr, $convert:expr) => {{
            let stored =
                in_c_order(file.into_vec::<$stored>().map_err(|error| damaged(&error))?, &shape, order);
            stored.chunks_exact($size).map($convert).try_for_each(&mut push)?
        }};
        (whole $stored:ty) => {
            convert!($stored, 1, |whole| reader.whole(whole[0].into()))
        };
    }
    // The same format keeps all its bits, a NaN's too.
    macro_rules! as_it_is {
        ($stored:ty) => {{
            let stored =
                in_c_order(file.into_vec::<$stored>().map_err(|error| damaged(&error))?, &shape, order);
            return Ok(Column::Narrow(stored.iter().map(|real| real.to_bits() as i64).collect()));
        }};
    }
    match (element.type_char(), element.size_field()) {
        (TypeChar::Float, 2) if ty == Format::BINARY16.ty() => as_it_is!(f16),
        (TypeChar::Float, 4) if ty == Format::BINARY32.ty() => as_it_is!(f32),
        (TypeChar::Float, 8) if ty == Format::BINARY64.ty() => as_it_is!(f64),
        (TypeChar::Float, 2) => convert!(f16, 1, |real| reader.real(real[0].into())),
        (TypeChar::Uint, 8) if is_paired => convert!(u64, 2, |pair| {
            reader.whole(
                Type::int(128, ty.is_signed())
                    .wrap(&(u128::from(pair[1]) << 64 | u128::from(pair[0])).into()),
            )
        }),
        (TypeChar::Bool, _) => convert!(whole bool),
        (TypeChar::Int, 1) => convert!(whole i8),
        (TypeChar::Int, 2) => convert!(whole i16),
        (TypeChar::Int, 4) => convert!(whole i32),
        (TypeChar::Int, 8) => convert!(whole i64),
        (TypeChar::Uint, 1) => convert!(whole u8),
        (TypeChar::Uint, 2) => convert!(whole u16),
        (TypeChar::Uint, 4) => convert!(whole u32),
        (TypeChar::Uint, 8) => convert!(whole u64),
        (TypeChar::Float, 4) => convert!(f32, 1, |real| reader.real(real[0].into())),
        (TypeChar::Float, 8) => convert!(f64, 1, |real| reader.real(real[0])),
        _ => return Err(damaged(&format_args!("its elements are `{element}`"))),
    }
    Ok(column)
}

/// Whether an array can hold every value of `ty`. Floats that NumPy lacks, and fixed point, go into binary64.
pub fn holds(ty: Type) -> bool {
    let widest = Format::BINARY64;
    let fits = |format: Format| format.exponent <= widest.exponent && format.fraction <= widest.fraction;
    ty.format().map_or(ty.is_int() || ty.signed_bits() - 1 <= widest.precision(), fits)
}

pub fn write(ty: Type, column: &Column, out: &mut dyn Write) -> io::Result<()> {
    if !ty.is_int() && ![Format::BINARY16, Format::BINARY32, Format::BINARY64].map(Format::ty).contains(&ty) {
        let reals = column.iter().map(|element| to_f64(ty, &element).to_bits() as i64);
        return write(Format::BINARY64.ty(), &Column::Narrow(reals.collect()), out);
    }
    let (count, bytes) = (column.len() as u64, column.to_bytes(ty));
    macro_rules! write_as {
        ($stored:ty, $shape:expr) => {{
            let mut writer =
                npyz::WriteOptions::<$stored>::new().default_dtype().shape(&$shape).writer(out).begin_nd()?;
            writer.extend(bytes.as_chunks().0.iter().map(|&element| <$stored>::from_le_bytes(element)))?;
            writer.finish()
        }};
    }
    match (ty.storage_bits(), ty.is_signed()) {
        (16, _) if ty.is_float() => write_as!(f16, [count]),
        (32, _) if ty.is_float() => write_as!(f32, [count]),
        (64, _) if ty.is_float() => write_as!(f64, [count]),
        (8, true) => write_as!(i8, [count]),
        (16, true) => write_as!(i16, [count]),
        (32, true) => write_as!(i32, [count]),
        (64, true) => write_as!(i64, [count]),
        (8, false) => write_as!(u8, [count]),
        (16, false) => write_as!(u16, [count]),
        (32, false) => write_as!(u32, [count]),
        (64, false) => write_as!(u64, [count]),
        _ => write_as!(u64, [count, 2]),
    }
}

fn in_c_order<T: Copy>(stored: Vec<T>, shape: &[u64], order: Order) -> Vec<T> {
    if order == Order::C {
        return stored;
    }
    let position = |index: usize| {
        let (position, _) = shape.iter().rfold((0, index), |(position, rest), &size| {
            (position * size as usize + rest % size as usize, rest / size as usize)
        });
        position
    };
    (0..stored.len()).map(|index| stored[position(index)]).collect()
}
