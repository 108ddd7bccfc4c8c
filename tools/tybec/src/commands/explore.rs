//! `tybec explore`, and the page that `--html` writes.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value as Json;
use tybec_driver::cost::Area;
use tybec_driver::explore::{self, Candidate, Exploration, Space};
use tybec_driver::frontend::{Code, Diagnostic, elaborate};
use tybec_driver::{Build, Variant};
use tybec_report::{Actual, CostReport, ExploreReport, variant_flags};

use crate::arguments::{Search, Shape};
use crate::failure::{Failure, Result, print, say};
use crate::files::Folder;
use crate::{Project, Tool};

pub fn explore(project: &Project, shape: &Shape, search: &Search) -> Result<()> {
    let (compiler, build) = (project.compiler, project.build);
    let all =
        Space::up_to(search.max_lanes, search.max_chain, build.runnable(compiler)?, build.options(compiler));
    let clocks = search.clocks.iter().enumerate().filter(|&(nth, mhz)| !search.clocks[..nth].contains(mhz));
    let clocks =
        if search.clocks.is_empty() { all.clocks_mhz } else { clocks.map(|(_, &mhz)| mhz).collect() };
    let space = Space {
        lanes: pinned(shape.lanes.or(elaborate(compiler, build.program(compiler)).pins.lanes), all.lanes),
        chains: pinned(shape.chain, all.chains),
        units: all.units,
        clocks_mhz: pinned(shape.clock, clocks),
        multipliers: pinned(shape.multipliers, all.multipliers),
    };
    let checked = search.synth.unwrap_or(0) as usize;
    let confirmed = checked.max(search.confirm as usize).max(search.html.is_some().into());
    let exploration = explore::explore(compiler, build, &space, &[], confirmed)?;
    let synthesised = synthesize(project, &exploration, checked, search)?;
    let report =
        ExploreReport::new(compiler, (build, &project.top), &exploration, &project.flags, &synthesised)?;
    let shown = exploration.candidates.get(report.best().unwrap_or(0)).and_then(|shown| shown.build);
    let written = search
        .html
        .as_deref()
        .map(|path| write_page(project, shown.unwrap_or(build), &report, path))
        .transpose()?;
    if search.json {
        return print(|out| {
            serde_json::to_writer_pretty(&mut *out, &report.json())
                .map_err(Into::into)
                .and_then(|()| writeln!(out))
        });
    }
    print(|out| out.write_all(report.text().as_bytes()))?;
    written.map_or(Ok(()), |path| say(format_args!("\nwrote {}", path.display())))
}

fn pinned<T>(only: Option<T>, all: Vec<T>) -> Vec<T> {
    only.map_or(all, |only| vec![only])
}

/// The page for `--cost`, which varies only the lanes.
pub fn cost_page(project: &Project, path: &Path) -> Result<PathBuf> {
    let (compiler, build) = (project.compiler, project.build);
    project.pipeline()?;
    let (options, design) = (build.options(compiler), build.design(compiler)?);
    let variant @ Variant { lanes, chain, units, clock_mhz, multipliers } = options.variant;
    let space = Space {
        chains: vec![chain],
        units: vec![units],
        clocks_mhz: vec![clock_mhz],
        multipliers: vec![multipliers],
        ..Space::up_to(Search::MAX_LANES.max(lanes), 1, design, options)
    };
    let exploration = explore::explore(compiler, build, &space, &[variant], 0)?;
    write_page(
        project,
        build,
        &ExploreReport::new(compiler, (build, &project.top), &exploration, &project.flags, &[])?,
        path,
    )
}

fn write_page(project: &Project, shown: Build, explored: &ExploreReport, path: &Path) -> Result<PathBuf> {
    let page = tybec_report::page(&CostReport::new(project.compiler, shown, &project.top)?, explored);
    let name = path.file_name().and_then(|name| name.to_str()).ok_or_else(|| {
        Failure::new(
            Code::File,
            format!("`{}` is not the name of a file", path.display()),
            "give `--html` a path such as `cost.html`",
        )
    })?;
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    Folder::new(Some(folder), &project.inputs)?.write_bytes(name, page).map(|_| path.into())
}

/// Runs `tybec synth` on each of the best `count`, so that a launcher can move the whole job to another machine.
fn synthesize(
    project: &Project,
    exploration: &Exploration,
    count: usize,
    search: &Search,
) -> Result<Vec<(usize, Actual)>> {
    let leaders: Vec<&Candidate> =
        exploration.candidates.iter().take(count).filter(|leader| leader.fits()).collect();
    if leaders.is_empty() {
        return Ok(Vec::new());
    }
    let (design, flags, directory) = (&project.inputs[0], &project.flags, project.directory);
    if design == Path::new("-") {
        return Err(Failure::new(
            Code::Option,
            "`--synth` cannot pass on a design from standard input",
            "save it in a file",
        ));
    }
    let cannot_start = |error: &dyn std::fmt::Display| {
        Failure::new(
            Code::Program,
            format!("cannot start the syntheses: {error}"),
            "try fewer, or run `tybec synth` on each",
        )
    };
    let ours = std::env::current_exe().map_err(|error| cannot_start(&error))?;
    let run = |(nth, leader): (usize, &&Candidate)| {
        let mut words: Vec<OsString> =
            search.launcher.iter().flat_map(|words| words.split_whitespace()).map(Into::into).collect();
        words.extend([ours.clone().into(), "synth".into(), "--json".into()]);
        words.extend(variant_flags(flags, leader.variant).into_iter().map(Into::into));
        words.extend(search.no_route.then(|| "--no-route".into()));
        words.extend(
            directory
                .into_iter()
                .flat_map(|all| ["-o".into(), all.join(format!("variant{}", nth + 1)).into()]),
        );
        words.extend(["--".into(), design.into()]);
        let tool = Tool { program: &words[0].to_string_lossy(), install: "your cluster's own instructions" };
        let output = tool.run(Path::new("."), &words[1..])?;
        actual(&output)
            .map(|actual| (nth, actual))
            .ok_or_else(|| cannot_start(&"the launcher did not pass on the report"))
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(if search.launcher.is_some() {
        leaders.len()
    } else {
        cores
    });
    let pool = pool.build().map_err(|error| cannot_start(&error))?;
    let outcomes: Vec<Result<_>> =
        pool.install(|| leaders.par_iter().enumerate().with_max_len(1).map(run).collect());
    if outcomes.iter().all(Result::is_err) {
        return outcomes.into_iter().collect();
    }
    // A variant that nearly fills the device may fail to route, and that is no reason to lose the others.
    let warn = |(outcome, leader): (Result<_>, &&Candidate)| {
        let left_out = |Failure(errors)| {
            let Diagnostic { message, remedy, .. } = &errors[0];
            let message =
                format!("`{}` is left out: {message}", variant_flags(&[], leader.variant).join(" "));
            project.terminal.report(&[Diagnostic::unplaced(Code::Unchecked, message, remedy)]);
        };
        outcome.map_err(left_out).ok()
    };
    Ok(outcomes.into_iter().zip(&leaders).filter_map(warn).collect())
}

/// A launcher may print lines of its own round the report.
fn actual(output: &str) -> Option<Actual> {
    let start = output.find("{\n  \"estimate\"")?;
    let report: Json = serde_json::Deserializer::from_str(&output[start..]).into_iter().next()?.ok()?;
    let [luts, ffs, dsps, brams] = ["luts", "ffs", "dsps", "brams"].map(|key| report["actual"][key].as_u64());
    Some(Actual {
        area: Area::from_array([luts?, ffs?, dsps?, brams?]),
        fmax_mhz: report["actual"]["fmax_mhz"].as_f64(),
    })
}
