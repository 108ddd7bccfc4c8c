//! The contents of memories: an array's program, and a test bench's values.

use std::fmt::Write as _;
use std::io::{self, Write};

use tybec_ir::netlist::{Cell, Netlist, Pipeline};
use tybec_ir::target::MemoryKind;
use tybec_ir::{Int, Type, Value};

use crate::ports::range;

/// With more values than this, they go in `.hex` files beside the test bench.
const MAX_EMBEDDED: usize = 20_000;

pub struct Image {
    pub name: String,
    /// A multiple of four.
    pub field_bits: u32,
    /// The fields in each word, lowest first.
    pub lanes: u32,
    pub fields: Vec<u128>,
}

/// The file that holds the contents of an array's cell, if they are not in the module.
pub fn file_of(netlist: &Netlist, top: &str, cell: Value) -> Option<String> {
    let is_large = matches!(netlist.cells.op(cell), Cell::Rom { kind: MemoryKind::Block, .. });
    is_large.then(|| format!("{top}.rom{}.hex", cell.position()))
}

/// The name and the text of each file that the module reads.
pub fn images(pipeline: &Pipeline, top: &str) -> impl Iterator<Item = (String, String)> {
    let (cells, live) =
        (&pipeline.netlist.cells, pipeline.array().map(|_| pipeline.netlist.live()).unwrap_or_default());
    cells.values().zip(live).filter(|cell| cell.1).filter_map(move |(cell, _)| {
        let (Cell::Rom { table, .. }, name) = (cells.op(cell), file_of(&pipeline.netlist, top, cell)?) else {
            return None;
        };
        Some((
            name,
            cells.table(table).iter().map(|entry| format!("{:x}\n", cells.ty(cell).raw(entry))).collect(),
        ))
    })
}

/// An element as C stores it.
pub fn stored(element: &Int, ty: Type) -> u128 {
    u128::try_from(Type::unsigned(ty.storage_bits()).wrap(element)).expect("it was wrapped")
}

impl Image {
    pub fn declare(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "  reg {}{} [0:{}];", range(self.bits()), self.name, self.words().len() - 1)
    }

    fn bits(&self) -> u32 {
        self.field_bits * self.lanes
    }

    fn words(&self) -> std::slice::Chunks<'_, u128> {
        self.fields.chunks(self.lanes as usize)
    }

    fn put(&self, word: &[u128], text: &mut String) {
        for (nth, field) in word.iter().rev().enumerate() {
            let digits = if nth == 0 { 0 } else { self.field_bits as usize / 4 };
            write!(text, "{field:0digits$x}").expect("writing to memory succeeds");
        }
    }
}

/// Prints the block that fills the images. Returns the name and the text of each file that it reads.
pub fn load(
    images: &[Image],
    top: &str,
    always_in_files: bool,
    out: &mut dyn Write,
) -> io::Result<Vec<(String, String)>> {
    let in_files =
        always_in_files || images.iter().map(|image| image.fields.len()).sum::<usize>() > MAX_EMBEDDED;
    let mut files = Vec::new();
    writeln!(out, "\n  initial begin")?;
    for image in images {
        let (name, mut text) = (&image.name, String::new());
        for word in image.words() {
            image.put(word, &mut text);
            text.push('\n');
        }
        if in_files {
            let file = format!("{top}_tb.{name}.hex");
            writeln!(out, "    $readmemh(\"{file}\", {name});")?;
            files.push((file, text));
        } else {
            text.lines()
                .enumerate()
                .try_for_each(|(k, word)| writeln!(out, "    {name}[{k}] = {}'h{word};", image.bits()))?;
        }
    }
    writeln!(out, "  end")?;
    Ok(files)
}
