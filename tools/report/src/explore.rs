//! What `tybec explore` found.

use serde_json::{Value as Json, json};
use tybec_driver::cost::{Area, Limit};
use tybec_driver::explore::{Candidate, Exploration, Wall};
use tybec_driver::{Build, Compiler, Diagnostics, Multipliers, Variant};

use crate::figures::{counted, grouped, rounded, table};
use crate::subject::{Actual, Subject};

/// A longer front is thinned out.
const FRONT_ROWS: usize = 12;

pub struct ExploreReport<'a> {
    pub(crate) subject: Subject<'a>,
    pub(crate) exploration: &'a Exploration,
    /// The arguments that every variant shares.
    flags: &'a [String],
    /// The positions of the candidates that were synthesised.
    synthesised: &'a [(usize, Actual)],
}

/// The arguments that build a variant, after those that all share.
pub fn variant_flags(
    shared: &[String],
    Variant { lanes, chain, units, clock_mhz, multipliers }: Variant,
) -> Vec<String> {
    let own = [
        Some(("--lanes", lanes.to_string())),
        (chain > 1).then(|| ("--chain", chain.to_string())),
        units.map(|units| ("--units", units.to_string())),
        Some(("--clock", clock_mhz.to_string())),
        (multipliers != Multipliers::Dsp).then(|| ("--multipliers", multipliers.name().into())),
    ];
    shared
        .iter()
        .cloned()
        .chain(own.into_iter().flatten().flat_map(|(flag, value)| [flag.into(), value]))
        .collect()
}

impl<'a> ExploreReport<'a> {
    pub fn new(
        compiler: &'a Compiler,
        (build, top): (Build, &'a str),
        exploration: &'a Exploration,
        flags: &'a [String],
        synthesised: &'a [(usize, Actual)],
    ) -> Result<Self, Diagnostics> {
        Ok(ExploreReport { subject: Subject::new(compiler, build, top)?, exploration, flags, synthesised })
    }

    /// The position of the best that fits: by synthesis, if there was any.
    pub fn best(&self) -> Option<usize> {
        let measured = self.synthesised.iter().map(|&(nth, actual)| (nth, self.as_measured(nth, actual)));
        match measured.min_by(|a, b| a.1.rank(&b.1)) {
            Some((nth, best)) => best.fits().then_some(nth),
            None => self.exploration.best().map(|_| 0),
        }
    }

    fn as_measured(&self, nth: usize, actual: Actual) -> Candidate {
        let Candidate { variant, figures, build, .. } = self.exploration.candidates[nth];
        Candidate {
            build,
            ..Candidate::new(
                self.subject.options,
                &self.subject.design.interface,
                variant,
                actual.over(figures),
            )
        }
    }

    pub fn json(&self) -> Json {
        let (candidates, front) = (&self.exploration.candidates, self.exploration.front());
        let object = |nth: usize| {
            let Candidate { variant, figures, build, .. } = candidates[nth];
            let mut object = self.subject.json(variant, figures);
            object["built"] = build.is_some().into();
            object["pareto"] = front.binary_search(&nth).is_ok().into();
            object["flags"] = variant_flags(self.flags, variant).into();
            if let Some((_, actual)) = self.synthesised.iter().find(|synthesised| synthesised.0 == nth) {
                object["actual"] = self.subject.actual_json(variant, figures, actual);
            }
            object
        };
        let wall = |best| match self.wall(best) {
            Wall::Bandwidth(limit) => limit.name(),
            Wall::Resource(nth) => ["luts", "ffs", "dsps", "brams"][nth],
            Wall::Recurrence => "recurrence",
            Wall::Sweep => "sweep",
        };
        let mut report = json!({ "best": self.best().map(object), "wall": self.best().map(wall) });
        report["variants"] = (0..candidates.len()).map(object).collect();
        report
    }

    pub fn text(&self) -> String {
        let candidates = &self.exploration.candidates;
        let mut text = format!("{}\n\n", self.headline());
        let front = self.thinned_front();
        if !front.is_empty() {
            let mut rows = vec![HEADINGS.map(String::from).to_vec()];
            rows.extend(front.iter().map(|&nth| row(&candidates[nth])));
            text += &format!("Pareto front (~ is screened, not built)\n{}\n", table(ALIGNMENT, &rows));
        }
        if !self.synthesised.is_empty() {
            let mut rows = vec![HEADINGS.map(String::from).to_vec()];
            rows.extend(self.synthesised.iter().map(|&(nth, actual)| row(&self.as_measured(nth, actual))));
            text += &format!("After synthesis\n{}\n", table(ALIGNMENT, &rows));
        }
        text + &table("<<", &self.verdict().map(|(name, words)| vec![name.into(), words]))
    }

    pub(crate) fn headline(&self) -> String {
        let (candidates, options) = (&self.exploration.candidates, self.subject.options);
        let count = |holds: fn(&Candidate) -> bool| {
            grouped(candidates.iter().filter(|each| holds(each)).count() as u64)
        };
        format!(
            "{} on {}: {}, of which {} fit; {} built",
            self.subject.top,
            options.deployment.board.as_ref().map_or(&options.device.name, |board| &board.name),
            counted(candidates.len() as u64, "variant"),
            count(Candidate::fits),
            count(|candidate| candidate.build.is_some())
        )
    }

    /// From the smallest to the fastest.
    pub(crate) fn thinned_front(&self) -> Vec<usize> {
        let front = self.exploration.front();
        let rows = front.len().min(FRONT_ROWS);
        (0..rows).rev().map(|row| front[row * (front.len() - 1) / (rows - 1).max(1)]).collect()
    }

    pub(crate) fn verdict(&self) -> [(&'static str, String); 2] {
        let Some(nth) = self.best() else {
            let smallest = self.exploration.candidates.first().map(|smallest| smallest.figures.area);
            let shares = smallest.unwrap_or_default().shares(self.subject.options.device.capacity);
            let over = Area::NAMES.iter().zip(shares).filter(|(_, share)| *share > 1.0);
            let over: Vec<String> =
                over.map(|(name, share)| format!("{:.0}% of the {name}", 100.0 * share)).collect();
            let wall = if over.is_empty() {
                "synthesis took more than the estimate".into()
            } else {
                format!("the smallest takes {}", over.join(" and "))
            };
            return [("best", "no variant fits".into()), ("wall", wall)];
        };
        let best = &self.exploration.candidates[nth];
        let may_chain =
            self.subject.options.repetition.sweeps.is_none() && !self.subject.design.interface.is_endless();
        let wall = match self.wall(nth) {
            Wall::Bandwidth(limit) => format!(
                "{} bandwidth{}",
                if limit == Limit::Dram { "DRAM" } else { "host" },
                if may_chain {
                    "; if the kernel is repeated, `--iterations` lets a chain move it"
                } else {
                    ""
                }
            ),
            Wall::Resource(nth) => {
                format!("anything faster needs more {} than the device has", Area::NAMES[nth])
            }
            Wall::Recurrence => "a recurrence that cannot widen; `--cost` names its lines".into(),
            Wall::Sweep => "the end of the sweep: nothing faster was tried".into(),
        };
        [("best", self.command(best.variant)), ("wall", wall)]
    }

    /// A variant's flags, for a shell.
    pub(crate) fn command(&self, variant: Variant) -> String {
        variant_flags(self.flags, variant).iter().map(|flag| quoted(flag)).collect::<Vec<_>>().join(" ")
    }

    fn wall(&self, best: usize) -> Wall {
        self.exploration.wall(&self.exploration.candidates[best], self.subject.options)
    }
}

pub(crate) const HEADINGS: [&str; 13] = [
    "lanes", "chain", "units", "clock", "mul", "LUTs", "FFs", "DSPs", "RAMs", "device", "MHz", "EWGT",
    "limit",
];
const ALIGNMENT: &str = ">>>><>>>>>>><";

pub(crate) fn row(Candidate { variant, figures, throughput, share, build }: &Candidate) -> Vec<String> {
    let shape = [
        variant.lanes.to_string(),
        variant.chain.to_string(),
        variant.units.map_or("-".into(), |units| units.to_string()),
        variant.clock_mhz.to_string(),
        variant.multipliers.name().into(),
    ];
    let speed = [
        format!("{:.1}%", 100.0 * share),
        format!("{:.1}", figures.fmax_mhz),
        format!("{}{}", if build.is_some() { "" } else { "~" }, rounded(throughput.ewgt)),
        throughput.limit.name().into(),
    ];
    shape.into_iter().chain(figures.area.to_array().map(grouped)).chain(speed).collect()
}

/// As one word for a POSIX shell.
fn quoted(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=.,/+:".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
