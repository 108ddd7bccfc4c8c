//! The syntax of one function. It holds no positions: a [`Site`] indexes a table of spans kept apart.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use tybec_ir::Type;
use tybec_ir::number::Number;

/// The name of the function that a design starts from.
pub const MAIN: &str = "@main";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Syntax {
    pub name: String,
    pub site: Site,
    pub kind: Option<Kind>,
    pub parameters: Terms,
    pub metadata: Terms,
    pub statements: Vec<Statement>,
    pub terms: Vec<Term>,
    pub numbers: Vec<Number>,
    pub symbols: Symbols,
    /// The header did not parse, so the parameters are not known.
    pub broken_header: bool,
    /// A type was written that does not exist, so a term without one may not be at fault.
    pub has_unknown_type: bool,
    /// Names in text that did not parse, which may define them.
    pub doubtful: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Pipe,
    Par,
    Comb,
    Seq,
}

/// `targets = form operands metadata`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statement {
    pub form: Form,
    pub site: Site,
    pub targets: Terms,
    pub operands: Terms,
    pub metadata: Terms,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `add T a, b` and its like, whose opcode is a word.
    Plain(Symbol, Site),
    Compare(Symbol, Site),
    Offset,
    Index,
    Repeat,
    Tile,
    Lookup,
    /// Operands: the entries.
    Table,
    /// Operands: the stream, the shape.
    Split,
    /// Operands: the shape, the result type, the lanes.
    Merge,
    /// Operand: the shape, or a bare type for a scalar.
    Alloca,
    /// Operands: the element type, the memory.
    Read,
    /// Operands: the value, the memory.
    Write,
    Store,
    Call(Symbol, Site, Option<Kind>),
    /// The paper's `@name = addrSpace(n) ...`. Operand: the shape or type, if any.
    Declare,
}

/// A name or a constant with the type written beside it. A shape `<N x T>` is the number N with type T.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub atom: Atom,
    /// `None` if no type is written, or none that exists.
    pub ty: Option<Type>,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atom {
    Name(Symbol),
    /// A position in [`Syntax::numbers`].
    Number(u32),
    Text(Symbol),
    Key(Symbol),
    Endless,
    /// The term is only a type.
    Nothing,
    /// Its fault has been reported.
    Invalid,
}

/// A run of [`Syntax::terms`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    start: u32,
    end: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site(pub u32);

/// Text within one function, numbered in order of first appearance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Symbols {
    text: String,
    ends: Vec<u32>,
    /// With half of each hash, so that growing the table reads no text.
    known: HashTable<(Symbol, u32)>,
}

impl Syntax {
    pub fn is_main(&self) -> bool {
        self.name == MAIN
    }

    pub fn terms(&self, terms: Terms) -> &[Term] {
        &self.terms[terms.start as usize..terms.end as usize]
    }

    pub fn add_terms(&mut self, terms: impl IntoIterator<Item = Term>) -> Terms {
        let start = self.terms.len() as u32;
        self.terms.extend(terms);
        Terms { start, end: self.terms.len() as u32 }
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        self.symbols.text(symbol)
    }

    /// The first name that a statement defines, or else the first that it reads.
    pub fn subject(&self, statement: &Statement) -> Option<&str> {
        let mut terms = self.terms(statement.targets).iter().chain(self.terms(statement.operands));
        terms.find_map(Term::name).map(|name| &self.text(name)[1..])
    }
}

impl Term {
    pub fn name(&self) -> Option<Symbol> {
        match self.atom {
            Atom::Name(name) => Some(name),
            _ => None,
        }
    }
}

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Symbols {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn all(&self) -> impl Iterator<Item = Symbol> + use<> {
        (0..self.len() as u32).map(Symbol)
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        slice(&self.text, &self.ends, symbol)
    }

    pub fn intern(&mut self, word: &str) -> Symbol {
        let (Symbols { text, ends, known }, half) = (self, FxBuildHasher.hash_one(word) as u32);
        let spread = |half: u32| u64::from(half).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
        let is_same = |known: &(Symbol, u32)| known.1 == half && slice(text, ends, known.0) == word;
        let entry = known.entry(spread(half), is_same, |known| spread(known.1));
        let add = || {
            text.push_str(word);
            ends.push(text.len() as u32);
            (Symbol(ends.len() as u32 - 1), half)
        };
        entry.or_insert_with(add).get().0
    }
}

fn slice<'a>(text: &'a str, ends: &[u32], symbol: Symbol) -> &'a str {
    let start = symbol.index().checked_sub(1).map_or(0, |previous| ends[previous]);
    &text[start as usize..ends[symbol.index()] as usize]
}

impl PartialEq for Symbols {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, &self.ends) == (&other.text, &other.ends)
    }
}
