//! What each command does.

mod emit;
mod explore;
mod format;
mod isa;
mod phases;
mod run;
mod verify;

use clap::CommandFactory;
use tybec_driver::frontend::{Code, Pins};
use tybec_driver::isel::{self, Tiled};
use tybec_lsp::Settings;
use tybec_report::{CostReport, OversizeReport};

use crate::arguments::{Arguments, Command, Form, Generate, Generator, Products, Shared, misuse};
use crate::failure::{Failure, Result, Terminal, print, say};
use crate::problem::Problem;
use crate::project::overriding;
use crate::{Project, files, platform, synthesis, tiling};

pub fn dispatch(arguments: &Arguments, terminal: &Terminal) -> Result<()> {
    let open = |source| Project::open(terminal, source, arguments);
    let Some(command) = &arguments.command else {
        return compile(&open(&arguments.source)?, &arguments.products);
    };
    let generates =
        matches!(command, Command::Eit(_) | Command::Solve(_) | Command::Poly(_) | Command::Bits(_));
    if arguments.source.file.is_some() || (arguments.products.are_wanted() && !generates) {
        misuse("a subcommand comes before FILE, and takes neither --cost nor --emit");
    }
    match command {
        Command::Run { source, running } => run::run(open(source)?, running),
        Command::Eit(given) => generate(terminal, Generator::Eit, given, arguments),
        Command::Solve(given) => generate(terminal, Generator::Solve, given, arguments),
        Command::Poly(given) => generate(terminal, Generator::Poly, given, arguments),
        Command::Bits(given) => generate(terminal, Generator::Bits, given, arguments),
        Command::Isa(given) => isa::isa(terminal, given, &arguments.shared),
        Command::Verify { source, data, seed } => verify::verify(open(source)?, data, *seed),
        Command::Synth { source, json, no_route } => synth(&open(source)?, *json, !no_route),
        Command::Explore { source, search } => {
            explore::explore(&open(source)?, &arguments.shared.shape, search)
        }
        Command::Fmt { files, check } => format::format(files, *check),
        Command::Lsp { defines, .. } => {
            serve(terminal, &[&arguments.source.defines[..], defines].concat(), &arguments.shared)
        }
        Command::Devices { name } => {
            let text = name.as_deref().map_or_else(
                || Ok(tybec_report::devices()),
                |name| platform::built_in_text(name).map(String::from),
            )?;
            print(|out| out.write_all(text.as_bytes()))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "tybec", &mut script);
            print(|out| out.write_all(&script))
        }
    }
}

fn generate(
    terminal: &Terminal,
    generator: Generator,
    given: &Generate,
    arguments: &Arguments,
) -> Result<()> {
    let (runs, before) = (!given.running.data.inputs.is_empty(), &arguments.products);
    if [runs, given.phases, before.are_wanted(), given.products.are_wanted()]
        .iter()
        .filter(|&&asked| asked)
        .count()
        > 1
    {
        misuse("give --in, or --phases, or else --cost and --emit together after FILE");
    }
    let project = Project::of(
        terminal,
        given.file.clone(),
        Some(generator),
        &[&arguments.source.defines[..], &given.defines].concat(),
        &arguments.shared,
    )?;
    match project.solve() {
        Some(solve) if given.phases => phases::phases(&project, solve),
        None if given.phases => misuse("only eit and solve have --phases"),
        _ if runs => run::run(project, &given.running),
        _ => compile(&project, if before.are_wanted() { before } else { &given.products }),
    }
}

fn compile(project: &Project, arguments: &Products) -> Result<()> {
    if arguments.suggest_instructions {
        return suggest(project);
    }
    let mut written = emit::emit(project, &arguments.emit)?;
    written.extend(arguments.html.as_deref().map(|path| explore::cost_page(project, path)).transpose()?);
    if arguments.emit.contains(&Form::Verilog) && !arguments.cost {
        project.warn_of_missed_clock();
    }
    if arguments.cost {
        let (mut json, mut text) = cost(project)?;
        let (keys, more) = more(project)?;
        keys.into_iter().for_each(|(key, value)| json[key] = value);
        text += &more;
        let (compiler, build) = (project.compiler, project.build);
        if json["fits"] == false && build.options(compiler).variant.units.is_none() {
            let units = compiler.timed("find units", || build.units_that_fit(compiler));
            json["units_that_fit"] = units.into();
            text += &units.map_or("\nNor would it with any `--units`.\n".into(), |units| {
                format!("\nIt fits with `--units {units}`.\n")
            });
        }
        if arguments.json {
            return say(format_args!("{json:#}"));
        }
        print(|out| write!(out, "{text}{}", if written.is_empty() { "" } else { "\n" }))?;
    } else if written.is_empty() {
        let summary = tybec_report::summary(&project.top, project.build.design(project.compiler)?);
        let (_, more) = more(project)?;
        print(|out| write!(out, "{summary}{more}"))?;
    }
    written.iter().try_for_each(|path| say(format_args!("wrote {}", path.display())))
}

/// What an instruction set and a generator have to add, as JSON and as paragraphs.
fn more(project: &Project) -> Result<(serde_json::Map<String, serde_json::Value>, String)> {
    let on_processor =
        |tiled: &Tiled| tiling::report(tiled, project.issue.map(|own| own.unwrap_or(tiled.set.issue)));
    let parts =
        project.tiled()?.map(on_processor).into_iter().chain(project.problem.iter().map(Problem::report));
    let (keys, paragraphs): (Vec<_>, Vec<_>) = parts.unzip();
    let text = paragraphs.iter().filter(|text| !text.is_empty()).map(|text| format!("\n{text}")).collect();
    Ok((keys.into_iter().flatten().collect(), text))
}

fn suggest(project: &Project) -> Result<()> {
    let (compiler, build) = (project.compiler, project.build);
    let (design, base) = (build.runnable(compiler)?, build.options(compiler).isa.as_deref());
    let (suggestions, total) = compiler.timed("suggest", || isel::suggest(design, base));
    if suggestions.is_empty() {
        project
            .terminal
            .note("No instruction of up to four operations and three inputs would save anything.");
    }
    print(|out| out.write_all(isel::as_xml(&project.top, &suggestions, total).as_bytes()))
}

/// The report, as JSON and as text.
fn cost(project: &Project) -> Result<(serde_json::Value, String)> {
    if let Some(report) = OversizeReport::new(project.compiler, project.build, &project.top)? {
        return Ok((report.json(), report.text()));
    }
    project.warn_of_missed_clock();
    let report = CostReport::new(project.compiler, project.build, &project.top)?;
    Ok((report.json(), report.text()))
}

fn serve(terminal: &Terminal, defines: &[String], shared: &Shared) -> Result<()> {
    let given = crate::options(&terminal.compiler, shared)?;
    let options = |pins: &Pins| overriding(given.clone(), pins, shared).unwrap_or_else(|_| given.clone());
    let fault = |what: String| {
        Failure::new(Code::Program, what, "`tybec lsp` is for an editor to start; docs/editors.md says how")
    };
    match tybec_lsp::serve(Settings { defines, options: &options, read: files::read_text }) {
        Ok(true) => Ok(()),
        Ok(false) => Err(fault("the editor left without shutting the server down".into())),
        Err(error) => Err(fault(format!("cannot talk to the editor: {error}"))),
    }
}

fn synth(project: &Project, json: bool, routes: bool) -> Result<()> {
    let (report, options) = (
        CostReport::new(project.compiler, project.build, &project.top)?,
        project.build.options(project.compiler),
    );
    project.warn_of_missed_clock();
    let folder = project.folder()?;
    project.write_verilog(&folder)?;
    let actual = synthesis::synthesize(
        folder.path(),
        &project.top,
        &options.device.flow,
        routes.then_some(options.variant.clock_mhz),
    )?;
    if json {
        say(format_args!("{:#}", report.json_beside(&actual)))
    } else {
        print(|out| out.write_all(report.text_beside(&actual).as_bytes()))
    }
}
