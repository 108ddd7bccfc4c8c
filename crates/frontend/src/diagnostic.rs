//! What we tell users about their input.

pub use tybec_ir::nearest;

/// A message about places of type `At`. Each stage uses the kind of place that it knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic<At> {
    pub code: Code,
    pub message: String,
    /// The first is the fault itself. There is none if the fault is in no file.
    pub labels: Vec<Label<At>>,
    pub remedy: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label<At> {
    pub at: At,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

macro_rules! codes {
    ($($name:ident = $text:literal,)*) => {
        /// The kinds of diagnostic. `docs/diagnostics.md` lists them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $($name,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$name,)*];

            pub fn as_str(self) -> &'static str {
                match self { $(Code::$name => $text,)* }
            }
        }
    };
}

codes! {
    Directive = "E001",
    Include = "E002",
    Syntax = "E003",
    Constant = "E004",
    Limit = "E005",
    UnknownName = "E010",
    Duplicate = "E011",
    Type = "E012",
    Operands = "E013",
    Metadata = "E014",
    Call = "E015",
    Memory = "E016",
    Main = "E017",
    Length = "E020",
    Cycle = "E021",
    Unsupported = "E030",
    Protocol = "E031",
    File = "E040",
    Data = "E041",
    Option = "E042",
    Device = "E043",
    Instructions = "E044",
    Program = "E050",
    Mismatch = "E051",
    Redefined = "W001",
    Overflow = "W002",
    UnusedMemory = "W003",
    RepeatedOutput = "W004",
    Clock = "W005",
    Unchecked = "W006",
}

impl Code {
    pub fn severity(self) -> Severity {
        if self.as_str().starts_with('W') { Severity::Warning } else { Severity::Error }
    }
}

impl<At> Diagnostic<At> {
    pub fn new(code: Code, at: At, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Diagnostic::unplaced(code, message, remedy).with(at, "")
    }

    pub fn unplaced(code: Code, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Diagnostic { code, message: message.into(), labels: Vec::new(), remedy: remedy.into() }
    }

    pub fn with(mut self, at: At, text: impl Into<String>) -> Self {
        self.labels.push(Label { at, text: text.into() });
        self
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }

    /// The same diagnostic in other terms of place. Labels that have no such place are dropped.
    pub fn relocate<To>(&self, mut locate: impl FnMut(&At) -> Option<To>) -> Diagnostic<To> {
        let labels = self
            .labels
            .iter()
            .filter_map(|label| Some(Label { at: locate(&label.at)?, text: label.text.clone() }));
        Diagnostic {
            code: self.code,
            message: self.message.clone(),
            labels: labels.collect(),
            remedy: self.remedy.clone(),
        }
    }
}

/// "1 operand", "2 operands".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
