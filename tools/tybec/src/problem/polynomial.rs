//! A polynomial that a design evaluates.

use serde_json::{Map, Value as Json, json};
use tybec_driver::frontend::Code;
use tybec_driver::ir::Type;
use tybec_driver::ir::trace::Trace;
use tybec_driver::isel::{InstructionSet, Objective, Tiled};
use tybec_poly::{Goal, Outcome, Refusal, Spec, WORD_BITS};
use tybec_report::{PolynomialReport, power_of_two};

use super::{Request, placed};
use crate::arguments::misuse;
use crate::failure::{Failure, Result};

const DEFAULT_SET: &str = "st231";

pub struct Polynomial {
    spec: Spec,
    outcome: Outcome,
}

impl Polynomial {
    pub fn open(Request { compiler, file, shared, options, .. }: Request) -> Result<Polynomial> {
        let (word, flags) = (shared.generators.ty.unwrap_or(Type::signed(32)), &shared.generators.poly);
        if word.is_float() || !WORD_BITS.contains(&word.bits()) {
            misuse("--type needs a word of 8 to 64 bits here, such as i16 or fix_i2f30");
        }
        let spec = Spec::parse(file.text(compiler), word).map_err(|fault| placed(file, fault))?;
        let default = || InstructionSet::built_in(DEFAULT_SET).expect("it is built in").into();
        let set = options.isa.clone().unwrap_or_else(default);
        let goal = Goal {
            objective: shared.objective.unwrap_or(Objective::Latency),
            schemes: flags.scheme.unwrap_or_default(),
            tiles: shared.optimize > 0,
            issue: shared.issue.map(|own| own.unwrap_or(set.issue)),
            max_error: flags.max_error.or(spec.max_error),
            max_latency: flags.max_latency.map(u64::from),
            count: shared.generators.count.unwrap_or(1),
            set,
        };
        let outcome = tybec_poly::synthesise(&spec.polynomial, &goal)
            .map_err(|refusal| refused(refusal, &goal, word))?;
        Ok(Polynomial { spec, outcome })
    }

    pub fn tiled(&self) -> &Tiled {
        &self.outcome.chosen.tiled
    }

    pub fn trace(&self) -> Trace {
        Trace { design: self.tiled().inlined(|_| false), steps: vec!["polynomial".into()] }
    }

    pub fn certificate(&self) -> String {
        self.outcome.chosen.certificate(&self.spec.polynomial)
    }

    pub fn report(&self) -> (Map<String, Json>, String) {
        let Outcome { chosen, front, schemes } = &self.outcome;
        let approximation = self.spec.approximation.as_ref();
        let point = |&(latency, instructions, error): &(u64, u64, f64)| json!({"isa_latency": latency, "instructions": instructions, "error_log2": error.log2()});
        let keys = [
            ("error_log2", chosen.error().log2().into()),
            ("approximation_log2", approximation.map(|(_, distance)| distance.log2()).into()),
            ("degree", self.spec.polynomial.degree().into()),
            ("front", front.iter().map(point).collect()),
        ];
        let report = PolynomialReport {
            degree: self.spec.polynomial.degree(),
            approximation,
            schemes: schemes.to_f64().value(),
            front,
            chosen: (chosen.figures.latency, chosen.figures.instructions, chosen.error()),
        };
        (keys.into_iter().map(|(key, value)| (key.into(), value)).collect(), report.text())
    }
}

fn refused(refusal: Refusal, goal: &Goal, word: Type) -> Failure {
    let (message, remedy) = match refusal {
        Refusal::ResultTooLarge => (
            format!("the result does not fit {} bits", word.bits()),
            "narrow the range, scale the coefficients, or widen `--type`".into(),
        ),
        Refusal::LacksInstructions => (
            format!("`{}` cannot evaluate this in words of {} bits", goal.set.name, word.bits()),
            "a set needs `add`, `sub`, `shl`, `shr` and `mulh`; if it has them, widen `--type`".into(),
        ),
        Refusal::Limits { latency: Some(latency), .. } => (
            format!("no scheme that is accurate enough takes under {latency} cycles"),
            format!("use `--max-latency {latency}`, or allow more with `--max-error`"),
        ),
        Refusal::Limits { error, .. } => (
            format!("no scheme's rounding stays within {}", power_of_two(goal.max_error.unwrap_or(0.0))),
            format!("the best has {}: allow that, or widen `--type`", power_of_two(error)),
        ),
    };
    Failure::new(Code::Option, message, remedy)
}
