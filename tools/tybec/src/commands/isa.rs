//! `tybec isa`.

use crate::arguments::{Isa, Shared};
use crate::failure::{Result, Terminal, say};
use crate::platform;

pub fn isa(terminal: &Terminal, arguments: &Isa, _shared: &Shared) -> Result<()> {
    let (set, _file) = platform::instruction_set(&terminal.compiler, &arguments.file)?;
    say(set.name)
}
