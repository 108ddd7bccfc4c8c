//! The words of a text, and a cursor over them.

use logos::Logos;

use super::syntax::{Span, Word};
use crate::{Error, Result, limits};

const KEYWORDS: &str = "add bit boolean break continue do else false filter for if init int join pipeline \
    prework return split splitjoin static true void while work";
/// Words with a meaning in one place, which are free as names elsewhere.
const OTHER_WORDS: &str = "by duplicate in peek pop push roundrobin shift stage";

#[derive(Logos)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
enum Lexeme {
    #[regex(r"[A-Za-z0-9_]+|->|\+\+|--|&&|\|\||(<<|>>|>>>|[-+*/%&|^<>=!])=?|[~?:;,(){}\[\]]")]
    Word,
    #[token("/*", |lexer| lexer.remainder().find("*/").map(|end| lexer.bump(end + 2)))]
    Comment,
}

pub struct Tokens<'a> {
    /// The last is empty, and stands for the end.
    words: Vec<Word<'a>>,
    position: usize,
    nesting: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Tokens<'a>> {
        let mut words = Vec::new();
        for (lexeme, at) in Lexeme::lexer(text).spanned() {
            match (lexeme, text[at.start..].chars().next().unwrap_or_default()) {
                (Ok(Lexeme::Word), _) => words.push(Word { text: &text[at.clone()], at }),
                (Ok(Lexeme::Comment), _) => {}
                (Err(()), '/') => {
                    return Err(Error::new(at, "this comment never ends", "close it with `*/`"));
                }
                (Err(()), stray) => {
                    let remedy = match stray {
                        '.' => "there are only whole numbers, and no name has parts",
                        '#' => "a comment starts with `//`, and a constant goes in `static { ... }`",
                        _ => "remove it",
                    };
                    let message = format!("`{}` means nothing here", stray.escape_debug());
                    return Err(Error::new(at.start..at.start + stray.len_utf8(), message, remedy));
                }
            }
        }
        let end = words.last().map_or(0, |word| word.at.end);
        words.push(Word { text: "", at: end..end });
        Ok(Tokens { words, position: 0, nesting: 0 })
    }

    pub fn ahead(&self, by: usize) -> &'a str {
        self.words.get(self.position + by).map_or("", |word| word.text)
    }

    pub fn here(&self) -> Span {
        self.words[self.position].at.clone()
    }

    /// From `start` to the last word taken.
    pub fn since(&self, start: &Span) -> Span {
        start.start..self.words[self.position - 1].at.end
    }

    pub fn take(&mut self) -> Word<'a> {
        let word = self.words[self.position].clone();
        self.position += usize::from(!word.text.is_empty());
        word
    }

    pub fn eat(&mut self, text: &str) -> bool {
        (self.ahead(0) == text).then(|| self.take()).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn is_at_name(&self) -> bool {
        let text = self.ahead(0);
        text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && !KEYWORDS.split_ascii_whitespace().any(|keyword| keyword == text)
    }

    pub fn name(&mut self) -> Result<Word<'a>> {
        if self.is_at_name() { Ok(self.take()) } else { Err(self.expected("a name")) }
    }

    pub fn expected(&self, what: &str) -> Error {
        let (found, near) = (self.ahead(0), &self.words[self.position.saturating_sub(1)..=self.position]);
        let keywords = KEYWORDS.split_ascii_whitespace().chain(OTHER_WORDS.split_ascii_whitespace());
        let miscased = |keyword: &&str| {
            near.iter().any(|word| word.text != *keyword && word.text.eq_ignore_ascii_case(keyword))
        };
        let lacking = ["float", "complex", "struct", "feedbackloop", "prework", "portal"];
        let remedy =
            match (keywords.into_iter().find(miscased), near.iter().find(|w| lacking.contains(&w.text))) {
                (Some(keyword), _) => format!("`{keyword}` is written in lower case"),
                (_, Some(word)) => {
                    format!("`{}` has no place in a filter that is a matrix over bits", word.text)
                }
                _ => "docs/bits.md gives the syntax".into(),
            };
        let found = if found.is_empty() { "the end of the file".into() } else { format!("`{found:.60}`") };
        Error::new(self.here(), format!("expected {what}, and found {found}"), remedy)
    }

    /// Goes a level deeper, until [`Tokens::leave`].
    pub fn enter(&mut self) -> Result<()> {
        self.nesting += 1;
        match self.nesting > limits::NESTING {
            true => Err(limits::exceeded(
                &self.here(),
                "this is nested too deeply",
                limits::NESTING,
                "name a part",
            )),
            false => Ok(()),
        }
    }

    pub fn leave(&mut self) {
        self.nesting -= 1;
    }

    pub fn number(&mut self) -> Result<i64> {
        let Word { text, at } = self.take();
        let (message, remedy) = match (number(text), text.parse::<u64>()) {
            (Some(number), _) => return Ok(number),
            (_, Ok(digits)) => ("could be octal or decimal", format!("write `0o{digits}` or `{digits}`")),
            _ => (
                "is not a number of up to 64 bits",
                "write one such as `91`, `0x5b`, `0o133` or `0b1011011`".into(),
            ),
        };
        Err(Error::new(at, format!("`{text:.60}` {message}"), remedy))
    }
}

/// A whole number, as a filter writes it. One with a leading zero is none, if that could make it octal.
pub fn number(text: &str) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |magnitude| (-1, magnitude));
    let digits = text.replace('_', "").to_ascii_lowercase();
    let prefixed = |(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix));
    let (digits, radix) =
        [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(prefixed).unwrap_or((&digits, 10));
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    (radix != 10 || magnitude < 10 || !digits.starts_with('0'))
        .then_some((magnitude as i64).wrapping_mul(sign))
}
