//! `tybec isa`.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use tybec_driver::cost::Area;
use tybec_driver::frontend::{Code, Diagnostic};
use tybec_driver::ir::names;
use tybec_driver::{Compiler, Options};
use tybec_isa::unit::Unit;
use tybec_isa::{Extension, File, Refusal, Request, c, llvm, qemu, torch};
use tybec_report::{counted, grouped, table};

use crate::arguments::isa::Target;
use crate::arguments::{Isa, Shared, misuse};
use crate::failure::{Failure, Result, Terminal, print, say};
use crate::files::Folder;
use crate::platform;
use crate::problem::placed_as;

const MAX_NAME: usize = 40;

pub fn isa(terminal: &Terminal, arguments: &Isa, shared: &Shared) -> Result<()> {
    check_flags(shared);
    let (compiler, options) = (&terminal.compiler, &crate::options(&terminal.compiler, shared)?);
    let (set, file) = compiler.timed("read", || platform::instruction_set(compiler, &arguments.file))?;
    let (xlen, name, defines) = (arguments.xlen, shared.top.as_deref(), &arguments.defines);
    let request = Request { compiler, file, options, xlen, name, defines };
    let (extension, warnings) = compiler.timed("parse and check", || Extension::read(set, request)).map_err(
        |refusal| match refusal {
            Refusal::Description(fault) => placed_as(Code::Instructions, file, fault),
            Refusal::Functions(diagnostics) => diagnostics.into(),
        },
    )?;
    terminal.report(&warnings);

    // Nothing is written unless all of it can be.
    let mut files = software(&extension, compiler, &arguments.emit)?;
    let has_verilog = arguments.emit.contains(&Target::Verilog);
    let unit =
        (arguments.cost || has_verilog).then(|| Unit::new(&extension, compiler, options)).transpose()?;
    files.extend(
        unit.as_ref()
            .filter(|_| has_verilog)
            .map(|unit| compiler.timed("print Verilog", || unit.verilog(compiler))),
    );
    let mut written = Vec::new();
    if !files.is_empty() {
        let inputs: Vec<PathBuf> = compiler.included().into_iter().chain([arguments.file.clone()]).collect();
        let folder = Folder::new(shared.directory.as_deref().or(Some(Path::new("build"))), &inputs)?;
        written =
            files.iter().map(|file| folder.write_bytes(&file.name, &file.text)).collect::<Result<_>>()?;
    }
    match unit.filter(|_| arguments.cost).map(|unit| cost(terminal, &extension, &unit, options)) {
        Some((json, _)) if arguments.json => return say(format_args!("{json:#}")),
        Some((_, text)) => print(|out| write!(out, "{text}{}", if written.is_empty() { "" } else { "\n" }))?,
        None if written.is_empty() => print(|out| out.write_all(summary(&extension).as_bytes()))?,
        None => {}
    }
    written.iter().try_for_each(|path| say(format_args!("wrote {}", path.display())))
}

fn check_flags(shared: &Shared) {
    let (shape, repeats, system) = (&shared.shape, &shared.repeats, &shared.system);
    let strays = [
        ("--isa", shared.isa.is_some()),
        ("--no-stall", shared.no_stall),
        ("--frame", shared.frame.is_some()),
        ("--platform", shared.platform.is_some()),
        ("--chain", shape.chain.is_some()),
        ("--units", shape.units.is_some()),
        ("--iterations", repeats.iterations.is_some()),
        ("--feed", !repeats.feed.is_empty()),
        ("--shell", system.shell.is_some()),
        ("--data", system.data.is_some()),
    ];
    if let Some(flag) =
        strays.iter().find(|stray| stray.1).map(|stray| stray.0).or(shared.generators.stray(None))
    {
        misuse(&format!("{flag} means nothing for an instruction set"));
    }
    let is_plain =
        |name: &&String| names::is_free(name) && **name == name.to_lowercase() && name.len() <= MAX_NAME;
    if let Some(name) = shared.top.as_ref().filter(|name| !is_plain(name)) {
        misuse(&format!(
            "'{name}' cannot name an extension: use a short name in small letters, such as 'xmine'"
        ));
    }
}

fn software(extension: &Extension, compiler: &Compiler, targets: &[Target]) -> Result<Vec<File>> {
    let placed = |fault| -> Failure { placed_as(Code::Instructions, extension.source, fault) };
    let (wants, mut files) = (|target| targets.contains(&target), Vec::new());
    if wants(Target::Llvm) {
        files
            .extend(compiler.timed("print TableGen", || llvm::sources(extension, compiler)).map_err(placed)?);
    }
    if wants(Target::Qemu) {
        files.extend(compiler.timed("print for QEMU", || qemu::sources(extension, compiler)));
    }
    if wants(Target::C) || wants(Target::Torch) {
        files.extend(compiler.timed("print C", || c::sources(extension, compiler)));
    }
    files.extend(wants(Target::C).then(|| c::tiles(extension)).flatten());
    files.extend(wants(Target::Torch).then(|| torch::module(extension)).transpose().map_err(placed)?);
    Ok(files)
}

fn summary(extension: &Extension) -> String {
    let Extension { name, xlen, files, instructions, operations, .. } = extension;
    let mut text =
        format!("{name} adds {} to RV{xlen}\n\n", counted(instructions.len() as u64, "instruction"));
    text +=
        &table("<<", &instructions.iter().map(|own| vec![own.assembly(), own.layout()]).collect::<Vec<_>>());
    let files = files.iter().map(|file| {
        let size =
            format!("{} of {}", counted(file.rows.into(), "row"), counted(file.row_bytes.into(), "byte"));
        vec![file.name.clone(), format!("{}, each {size}", counted(file.count.into(), "register"))]
    });
    let operations =
        operations.iter().map(|operation| vec![operation.name.clone(), operation.summary.clone()]);
    for rows in [files.collect::<Vec<_>>(), operations.collect()].iter().filter(|rows| !rows.is_empty()) {
        text += &format!("\n{}", table("<<", rows));
    }
    text
}

/// The report, as JSON and as text.
fn cost(terminal: &Terminal, extension: &Extension, unit: &Unit, options: &Options) -> (Json, String) {
    let ((estimate, areas), device) =
        (terminal.compiler.timed("cost", || unit.estimate(options)), &options.device);
    let (fmax_mhz, asked) = (estimate.fmax_mhz, options.variant.clock_mhz);
    if fmax_mhz < asked {
        let message = format!("the unit is estimated at {fmax_mhz} MHz, short of {asked}");
        terminal.report(&[Diagnostic::unplaced(Code::Clock, message, "run it slower, or use fewer lanes")]);
    }
    let with_area = |mut object: Json, area: Area| {
        ["luts", "ffs", "dsps", "brams"]
            .into_iter()
            .zip(area.to_array())
            .for_each(|(key, count)| object[key] = count.into());
        object
    };
    let each = || extension.instructions.iter().zip(&areas).zip(&unit.cycles);
    let instructions = each()
        .map(|((own, &area), cycles)| with_area(json!({ "name": own.mnemonic, "cycles": cycles }), area));
    let whole = json!({ "device": device.name, "lanes": options.variant.lanes, "fits": estimate.fits, "fmax_mhz": fmax_mhz });
    let mut json = with_area(whole, estimate.area);
    json["instructions"] = instructions.collect();

    let row = |name: &str, counts: [u64; 4], cycles: String| {
        [name.into()].into_iter().chain(counts.map(grouped)).chain([cycles]).collect()
    };
    let shared = areas.iter().fold(estimate.area.to_array(), |rest, area| {
        std::array::from_fn(|nth| rest[nth] - area.to_array()[nth])
    });
    let mut rows: Vec<Vec<String>> =
        vec![[""].into_iter().chain(Area::NAMES).chain(["cycles"]).map(String::from).collect()];
    rows.extend(each().map(|((own, area), &cycles)| row(&own.mnemonic, area.to_array(), grouped(cycles))));
    let totals = [
        ("decoder, registers and ports", shared),
        ("in all", estimate.area.to_array()),
        (&device.name, device.capacity.to_array()),
    ];
    rows.extend(totals.map(|(name, counts)| row(name, counts, String::new())));
    let verdict = if estimate.fits { "fits" } else { "does NOT fit" };
    let rough = if estimate.is_mapped { "" } else { ", by a rough estimate from tables" };
    (
        json,
        format!(
            "{} {verdict} {}, at {fmax_mhz} MHz{rough}\n\n{}",
            extension.name,
            device.name,
            table("<>>>>>", &rows)
        ),
    )
}
