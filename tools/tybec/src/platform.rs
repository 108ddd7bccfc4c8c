//! What `--device`, `--board`, `--platform` and `--isa` name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tybec_driver::Compiler;
use tybec_driver::cost::{self, Board, Device, FileError};
use tybec_driver::frontend::{Code, Diagnostic, Place, SourceFile, nearest};
use tybec_driver::ir::units;
use tybec_driver::isel::InstructionSet;

use crate::arguments::Shared;
use crate::failure::{Failure, Result};
use crate::files;
use crate::problem::placed_as;

pub struct Platform {
    pub device: Device,
    pub board: Option<Board>,
    pub array: Option<units::Platform>,
    pub isa: Option<Arc<InstructionSet>>,
    /// The files that those may have come from.
    pub files: Vec<PathBuf>,
}

impl Platform {
    pub fn open(compiler: &Compiler, shared: &Shared) -> Result<Platform> {
        let board_path = shared.board.as_deref().map(Path::new);
        let open_board = |path| open(compiler, "board", path, &Board::BUILT_IN, Board::parse);
        let board = board_path.map(open_board).transpose()?;
        let boards_own =
            board.as_ref().zip(board_path).map(|(board, path)| match Device::built_in(&board.device) {
                Some(_) => PathBuf::from(&board.device),
                None => path.with_file_name(&board.device),
            });
        let path = shared.device.as_ref().map(PathBuf::from).or(boards_own).unwrap_or(Device::DEFAULT.into());
        let device = open(compiler, "device", &path, &Device::BUILT_IN, Device::parse)?;
        let array_path = shared.platform.as_deref().map(Path::new);
        let array = array_path
            .map(|path| open(compiler, "platform", path, &[], cost::platform::parse))
            .transpose()?;
        let isa_path = shared.isa.as_deref().map(Path::new);
        let isa = isa_path.map(|path| instruction_set(compiler, path)).transpose()?;
        Ok(Platform {
            device,
            board,
            array,
            isa: isa.map(|(set, _)| set.into()),
            files: board_path
                .into_iter()
                .chain(array_path)
                .chain(isa_path)
                .map(PathBuf::from)
                .chain([path])
                .collect(),
        })
    }
}

/// A built-in set or a file, with the text that its places refer to.
pub fn instruction_set(compiler: &Compiler, path: &Path) -> Result<(InstructionSet, SourceFile)> {
    let file = source(compiler, "instruction set", path, &InstructionSet::BUILT_IN)?;
    let set = InstructionSet::parse(file.text(compiler));
    Ok((set.map_err(|fault| placed_as(Code::Instructions, file, fault))?, file))
}

/// The text of the built-in device, board or instruction set with this name.
pub fn built_in_text(name: &str) -> Result<&'static str> {
    let all: Vec<_> =
        Device::BUILT_IN.into_iter().chain(Board::BUILT_IN).chain(InstructionSet::BUILT_IN).collect();
    cost::built_in(&all, name).ok_or_else(|| unknown("device or board", name, &all, "give one of"))
}

fn unknown(kind: &str, name: &str, built_in: &[(&str, &str)], advice: &str) -> Failure {
    let known: Vec<&str> = built_in.iter().map(|known| known.0).collect();
    let remedy = nearest(name, known.iter().copied(), &format!("{advice} {}", known.join(", ")));
    Failure::new(Code::Device, format!("there is no {kind} `{name}`"), remedy)
}

fn source(
    compiler: &Compiler,
    kind: &str,
    path: &Path,
    built_in: &[(&str, &'static str)],
) -> Result<SourceFile> {
    let name = path.to_string_lossy();
    let text = match cost::built_in(built_in, &name) {
        Some(text) => text.into(),
        None if path.exists() || built_in.is_empty() => {
            files::read_text(path).map_err(|error| files::cannot_read(path, &error))?
        }
        None => return Err(unknown(kind, &name, built_in, "give a file, or one of")),
    };
    Ok(SourceFile::new(compiler, name.into(), text))
}

fn open<T>(
    compiler: &Compiler,
    kind: &str,
    path: &Path,
    built_in: &[(&str, &'static str)],
    parse: fn(&str) -> std::result::Result<T, FileError>,
) -> Result<T> {
    let file = source(compiler, kind, path, built_in)?;
    parse(file.text(compiler)).map_err(|error| {
        let place = Place { file, bytes: error.bytes.unwrap_or(0..0) };
        Diagnostic::new(
            Code::Device,
            place,
            error.message,
            format!("docs/{}.md describes the format", if kind == "platform" { "units" } else { "devices" }),
        )
        .into()
    })
}
