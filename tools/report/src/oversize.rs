//! The cost report of a pipeline that is too large to build.

use serde_json::Value as Json;
use tybec_driver::cost::Figures;
use tybec_driver::{Build, Compiler, Diagnostics};

use crate::figures::counted;
use crate::subject::Subject;

pub struct OversizeReport<'db> {
    subject: Subject<'db>,
    figures: Figures,
}

impl<'db> OversizeReport<'db> {
    /// `None` if the design can have a [`crate::CostReport`].
    pub fn new(compiler: &'db Compiler, build: Build, top: &'db str) -> Result<Option<Self>, Diagnostics> {
        let report = |figures| Ok(OversizeReport { subject: Subject::new(compiler, build, top)?, figures });
        build.rough_figures(compiler)?.map(report).transpose()
    }

    pub fn json(&self) -> Json {
        self.subject.json(self.subject.options.variant, self.figures)
    }

    pub fn text(&self) -> String {
        let (Subject { top, options, design, .. }, area) = (&self.subject, self.figures.area);
        format!(
            "{top} {} {} as a pipeline, by the sum of its {}\n\n{}",
            if area.fits(options.device.capacity) { "fits" } else { "does NOT fit" },
            options.device.name,
            counted(design.operations_and_critical_path().0, "operation"),
            self.subject.resources(area)
        )
    }
}
