//! The words and signs of an attribute.

use tybec_driver::ir::Fault;
use tybec_isel::xml::Text;

/// No list in an attribute has a use for more.
const MAX_ITEMS: usize = 64;
const MAX_WORD: usize = 64;

pub struct Tokens<'a> {
    whole: &'a Text,
    at: usize,
    /// A whole attribute that is right.
    example: &'static str,
}

impl<'a> Tokens<'a> {
    pub fn new(whole: &'a Text, example: &'static str) -> Tokens<'a> {
        Tokens { whole, at: 0, example }
    }

    fn rest(&mut self) -> &'a str {
        let rest = self.whole.text[self.at..].trim_start();
        self.at = self.whole.text.len() - rest.len();
        rest
    }

    pub fn is_done(&mut self) -> bool {
        self.rest().is_empty()
    }

    /// Takes `sign`, if it comes next.
    pub fn eat(&mut self, sign: &str) -> bool {
        let is_next = self.rest().starts_with(sign);
        self.at += if is_next { sign.len() } else { 0 };
        is_next
    }

    pub fn expect(&mut self, sign: &str) -> Result<(), Fault> {
        if self.eat(sign) { Ok(()) } else { Err(self.unexpected(&format!("`{sign}`"))) }
    }

    pub fn finish(&mut self) -> Result<(), Fault> {
        if self.is_done() { Ok(()) } else { Err(self.unexpected("nothing more")) }
    }

    /// Letters, digits and `_`. `what` is what should stand here.
    pub fn word(&mut self, what: &str) -> Result<Text, Fault> {
        let rest = self.rest();
        let length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let word = Text { text: rest[..length].into(), bytes: self.whole.place(self.at..self.at + length) };
        match length {
            0 => Err(self.unexpected(what)),
            1..=MAX_WORD => {
                self.at += length;
                Ok(word)
            }
            _ => Err(word.fault(format!("a name has at most {MAX_WORD} characters"), "shorten it")),
        }
    }

    /// One `item` or more, between commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        let mut items = vec![item(self)?];
        while items.len() < MAX_ITEMS && self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list that may be empty, and the sign that ends it.
    pub fn list_until<T>(
        &mut self,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        if self.eat(close) {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(close).map(|()| items)
    }

    fn unexpected(&mut self, wanted: &str) -> Fault {
        let length = self.rest().chars().next().map_or(0, char::len_utf8);
        let place = self.whole.place(self.at..self.at + length);
        Fault::new(place, format!("{wanted} should stand here"), format!("write it like `{}`", self.example))
    }
}

/// Whether `name` is a letter, and then letters, digits and `_`.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.len() <= MAX_WORD
}
