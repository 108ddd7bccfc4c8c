//! Lines of words, each of which knows its place.

use std::ops::Range;

pub use tybec_ir::Fault;
use tybec_ir::Format;
use tybec_ir::number::Number;

pub type Result<T> = std::result::Result<T, Fault>;

/// The lines of a text that are not blank.
pub struct Lines<'a> {
    text: &'a str,
    position: usize,
}

/// What is left of a line.
pub struct Line<'a> {
    pub bytes: Range<usize>,
    pub rest: &'a str,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Lines<'a> {
        Lines { text, position: 0 }
    }

    /// The next line, which should hold `what`.
    pub fn expect(&mut self, what: &str) -> Result<Line<'a>> {
        self.next().ok_or_else(|| self.ended(what))
    }

    pub fn ended(&self, what: &str) -> Fault {
        let end = self.text.trim_end().len();
        Fault::new(end..end, format!("the file ends before {what}"), "check that it was saved whole")
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let text = self.text[self.position..].trim_start_matches(is_gap);
        let (start, line) = (self.text.len() - text.len(), text.split(['\n', '\r']).next()?);
        self.position = start + line.len();
        let rest = line.trim_end_matches(is_gap);
        (!rest.is_empty()).then(|| Line { bytes: start..start + rest.len(), rest })
    }
}

impl<'a> Line<'a> {
    pub fn word(&mut self) -> Option<&'a str> {
        let word = self.rest.split(is_gap).next().filter(|word| !word.is_empty())?;
        self.rest = self.rest[word.len()..].trim_start_matches(is_gap);
        Some(word)
    }

    /// Takes the next word if it is `keyword`, in any letter case.
    pub fn takes(&mut self, keyword: &str) -> bool {
        let matches = self.rest.split(is_gap).next().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        matches && self.word().is_some()
    }

    pub fn whole(&mut self, what: &str) -> Result<usize> {
        self.parse(what, "a whole number", |word| word.parse::<u32>().ok().map(|whole| whole as usize))
    }

    pub fn real(&mut self, what: &str) -> Result<f64> {
        let exactly = |word| {
            let bits = Format::BINARY64.bits(&Number::parse(word).ok()?.to_float(Format::BINARY64));
            Some(Format::BINARY64.to_f64(bits))
        };
        self.parse(what, "a finite number", |word| {
            word.parse().ok().or_else(|| exactly(word)).filter(|real| real.is_finite())
        })
    }

    pub fn finish(&self, what: &str) -> Result<()> {
        let extra = self.bytes.end - self.rest.len()..self.bytes.end;
        let remedy = "remove it; a decimal point is written `.`";
        if extra.is_empty() {
            Ok(())
        } else {
            Err(Fault::new(extra, format!("there is more after {what}"), remedy))
        }
    }

    pub fn fault(&self, message: impl Into<String>, remedy: impl Into<String>) -> Fault {
        Fault::new(self.bytes.clone(), message, remedy)
    }

    fn parse<T>(&mut self, what: &str, kind: &str, parse: impl Fn(&'a str) -> Option<T>) -> Result<T> {
        let (start, remedy) = (self.bytes.end - self.rest.len(), || format!("write {kind}"));
        let word = self.word().ok_or_else(|| self.fault(format!("the line ends before {what}"), remedy()))?;
        parse(word).ok_or_else(|| {
            Fault::new(start..start + word.len(), format!("`{word:.40}` cannot be {what}"), remedy())
        })
    }
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';')
}
