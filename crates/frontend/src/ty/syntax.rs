//! The syntax of one `const` or `fn`. It holds no positions: an [`Id`] also indexes a table of spans kept apart.

use tybec_ir::number::Number;

pub use super::lexer::Infix;
use crate::syntax::{Symbol, Symbols};

/// The name of the function that a design starts from.
pub const MAIN: &str = "main";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub lists: Vec<Id>,
    pub numbers: Vec<Number>,
    pub symbols: Symbols,
    pub is_function: bool,
    /// Patterns.
    pub parameters: List,
    /// The patterns of results that have names, or else the type of the one that has none.
    pub results: List,
    pub result_type: Option<Id>,
    pub body: Id,
    /// Some of its text did not parse.
    pub is_broken: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Id(pub u32);

/// A run of [`Tree::lists`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct List(u32, u32);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub form: Form,
    /// The name that the statement round it defines.
    pub subject: Option<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A position in [`Tree::numbers`].
    Number(u32),
    Name(Symbol),
    Prefix(Prefix, Id),
    Infix(Infix, Id, Id),
    Call(Id, List),
    Index(Id, List),
    Tuple(List),
    List(List),
    /// `[element for pattern in source]`.
    Comprehension {
        element: Id,
        pattern: Id,
        source: Id,
        /// Whether the elements are lists to be joined, as they are before a second `for`.
        is_joined: bool,
    },
    Lambda(List, Id),
    If(Id, Id, Id),
    For {
        indices: List,
        shape: Id,
        body: Id,
    },
    Edge {
        rule: Rule,
        filler: Option<Id>,
        body: Id,
    },
    /// `par(count) loop`, and its like.
    Marked {
        is_parallel: bool,
        is_sequential: bool,
        count: Option<Id>,
        body: Id,
    },
    /// Its value is that of the last statement.
    Block(List),
    /// A statement: pattern and value.
    Assign(Id, Id),
    /// A statement. `feeds` has each input and then its output.
    Iterate {
        sweeps: Id,
        feeds: List,
        until: Option<Id>,
        every: Option<Id>,
    },
    /// A pattern: a name, perhaps with a type.
    Bind(Symbol, Option<Id>),
    /// A pattern: the parts of a tuple.
    Parts(List),
    /// Its fault has been reported.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Minus,
    Invert,
    Not,
}

/// What an index past the end of an array finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Zero,
    Clamp,
    Wrap,
    Keep,
}

impl Tree {
    /// The item's own name.
    pub const NAME: Id = Id(0);

    pub fn form(&self, id: Id) -> Form {
        self.nodes[id.0 as usize].form
    }

    pub fn list(&self, List(start, end): List) -> &[Id] {
        &self.lists[start as usize..end as usize]
    }

    pub fn add_list(&mut self, ids: &[Id]) -> List {
        self.lists.extend(ids);
        List((self.lists.len() - ids.len()) as u32, self.lists.len() as u32)
    }

    /// The text of a name or of a pattern that binds one.
    pub fn name(&self, id: Id) -> &str {
        match self.form(id) {
            Form::Name(symbol) | Form::Bind(symbol, _) => self.symbols.text(symbol),
            _ => "",
        }
    }

    /// The type that is written on a pattern.
    pub fn annotation(&self, pattern: Id) -> Option<Id> {
        if let Form::Bind(_, annotation) = self.form(pattern) { annotation } else { None }
    }

    /// Whether every parameter has its type written, so that the body can be checked by itself.
    pub fn has_typed_parameters(&self) -> bool {
        self.is_function
            && self.list(self.parameters).iter().all(|&parameter| self.annotation(parameter).is_some())
    }

    /// Whether the result has too, so that a call can be checked without the body.
    pub fn has_signature(&self) -> bool {
        self.has_typed_parameters() && (self.result_type.is_some() || !self.list(self.results).is_empty())
    }

    /// Whether `id` is a `for`, which may read the array that it defines.
    pub fn is_loop(&self, id: Id) -> bool {
        match self.form(id) {
            Form::Marked { body, .. } => matches!(self.form(body), Form::For { .. }),
            form => matches!(form, Form::For { .. }),
        }
    }

    /// The patterns with names within `pattern`.
    pub fn binds(&self, pattern: Id) -> Vec<Id> {
        match self.form(pattern) {
            Form::Parts(parts) => self.list(parts).iter().flat_map(|&part| self.binds(part)).collect(),
            _ => vec![pattern],
        }
    }
}
