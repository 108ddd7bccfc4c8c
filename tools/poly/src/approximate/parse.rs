//! Reading a function of `x`.

use std::ops::Range;

use tybec_ir::number::{Number, NumberError};

use super::function::{Binary, Function, Node, UNARY};

const MAX_BYTES: usize = 1000;
const MAX_DEPTH: u32 = 64;

/// What is wrong with a function's text, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub bytes: Range<usize>,
    pub message: String,
}

struct Parser<'a> {
    text: &'a str,
    /// The bytes of the next token, which are none at the end of the text.
    next: Range<usize>,
    depth: u32,
    nodes: Vec<Node>,
}

impl Function {
    /// Reads `+ - * / ^`, brackets, numbers, `x`, `pi`, `e` and calls such as `log2(1+x)`, in any letter case.
    pub fn parse(text: &str) -> Result<Function, Fault> {
        if text.len() > MAX_BYTES {
            let message = format!("a function has at most {MAX_BYTES} characters");
            return Err(Fault { bytes: text.floor_char_boundary(MAX_BYTES)..text.len(), message });
        }
        let text = &text.to_ascii_lowercase();
        let mut parser = Parser { text, next: token(text, 0), depth: 0, nodes: Vec::new() };
        parser.sum()?;
        match parser.next.is_empty() {
            true => Ok(Function { nodes: parser.nodes }),
            false => Err(parser.expected("an operator, such as `*`")),
        }
    }
}

/// The bytes of the first token at or after `from`.
fn token(text: &str, from: usize) -> Range<usize> {
    let rest = text[from..].trim_start();
    let start = text.len() - rest.len();
    let length = match rest.chars().next() {
        None => 0,
        Some('*') if rest.starts_with("**") => 2,
        Some(first) if first.is_ascii_alphanumeric() || first == '.' => {
            let marker = if rest.starts_with("0x") { 'p' } else { 'e' };
            let ends = |&(at, c): &(usize, char)| match c {
                '+' | '-' => first.is_ascii_alphabetic() || !rest[..at].ends_with(marker),
                _ => !c.is_ascii_alphanumeric() && c != '.' && c != '_',
            };
            rest.char_indices().find(ends).map_or(rest.len(), |end| end.0)
        }
        Some(other) => other.len_utf8(),
    };
    start..start + length
}

impl<'a> Parser<'a> {
    fn sum(&mut self) -> Result<usize, Fault> {
        self.chain([("+", Binary::Add), ("-", Binary::Sub)], Self::product)
    }

    fn product(&mut self) -> Result<usize, Fault> {
        self.chain([("*", Binary::Mul), ("/", Binary::Div)], Self::signed)
    }

    fn chain(
        &mut self,
        operators: [(&str, Binary); 2],
        operand: fn(&mut Self) -> Result<usize, Fault>,
    ) -> Result<usize, Fault> {
        let mut left = operand(self)?;
        while let Some(&(_, operator)) = operators.iter().find(|operator| self.eat(operator.0)) {
            let right = operand(self)?;
            left = self.push(Node::Binary(operator, left, right));
        }
        Ok(left)
    }

    /// A power binds tighter than a sign, and groups to the right.
    fn signed(&mut self) -> Result<usize, Fault> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.fault(format!("a function is nested at most {MAX_DEPTH} deep")));
        }
        let value = if self.eat("-") {
            let operand = self.signed()?;
            self.push(Node::Negated(operand))
        } else if self.eat("+") {
            self.signed()?
        } else {
            let base = self.atom()?;
            match self.eat("^") || self.eat("**") {
                true => self.signed().map(|power| self.push(Node::Binary(Binary::Pow, base, power)))?,
                false => base,
            }
        };
        self.depth -= 1;
        Ok(value)
    }

    fn atom(&mut self) -> Result<usize, Fault> {
        let word = self.word();
        let node = match word {
            "(" => return self.bracketed(),
            "x" => Node::X,
            "pi" | "π" => Node::Pi,
            "e" => Node::E,
            _ if let Some(unary) = UNARY.iter().find(|unary| unary.name == word) => {
                self.eat(word);
                let argument = self.bracketed()?;
                return Ok(self.push(Node::Unary(unary, argument)));
            }
            _ if word.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                let names = UNARY.each_ref().map(|unary| unary.name).join(", ");
                return Err(self.fault(format!("`{word}` is not `x`, `pi`, `e` or one of: {names}")));
            }
            _ if word.starts_with(|c: char| c.is_ascii_digit() || c == '.') => match Number::parse(word) {
                Ok(number) => Node::Number(number.value().clone()),
                Err(NumberError::TooLarge) => return Err(self.fault(format!("`{word}` has too many digits"))),
                Err(_) => {
                    return Err(self.fault(format!("`{word}` is not a number; a product needs its `*`")));
                }
            },
            _ => return Err(self.expected("a number, `x` or a function")),
        };
        self.eat(word);
        Ok(self.push(node))
    }

    fn bracketed(&mut self) -> Result<usize, Fault> {
        if !self.eat("(") {
            return Err(self.expected("`(`"));
        }
        let inner = self.sum()?;
        if self.eat(")") { Ok(inner) } else { Err(self.expected("an operator or `)`")) }
    }

    fn word(&self) -> &'a str {
        &self.text[self.next.clone()]
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.word() == word;
        if is_next {
            self.next = token(self.text, self.next.end);
        }
        is_next
    }

    fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn expected(&self, what: &str) -> Fault {
        self.fault(match self.word() {
            "" => format!("expected {what}, but the function ends"),
            word => format!("expected {what}, but found `{}`", word.escape_debug()),
        })
    }

    fn fault(&self, message: String) -> Fault {
        Fault { bytes: self.next.clone(), message }
    }
}
