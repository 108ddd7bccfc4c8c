//! Filters and sketches, as they are written.

use std::rc::Rc;

pub type Span = std::ops::Range<usize>;

#[derive(Clone)]
pub struct Word<'a> {
    pub text: &'a str,
    pub at: Span,
}

pub struct File<'a> {
    /// What the `static` blocks hold.
    pub statics: Vec<Statement<'a>>,
    pub streams: Vec<Stream<'a>>,
    /// The names that follow an `add`, outside the stream of that name.
    pub added: Vec<&'a str>,
}

pub struct Stream<'a> {
    /// Of one with no name, its keyword.
    pub name: Word<'a>,
    pub parameters: Vec<Declaration<'a>>,
    /// Of a filter, its fields and then its `init`.
    pub body: Vec<Statement<'a>>,
    pub kind: StreamKind<'a>,
}

pub enum StreamKind<'a> {
    Filter(Box<Work<'a>>),
    Pipeline,
    SplitJoin,
}

pub struct Work<'a> {
    pub at: Span,
    pub push: Option<Expression<'a>>,
    pub pop: Option<Expression<'a>>,
    pub peek: Option<Expression<'a>>,
    pub body: Statement<'a>,
    pub functions: Vec<Function<'a>>,
}

pub struct Function<'a> {
    pub name: Word<'a>,
    /// `None` for `void`.
    pub result: Option<Type>,
    pub parameters: Vec<Declaration<'a>>,
    pub body: Statement<'a>,
}

/// `boolean` is `bit`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bit,
    Int,
}

pub struct Declaration<'a> {
    pub ty: Type,
    pub sizes: Rc<[Expression<'a>]>,
    pub name: Word<'a>,
    pub value: Option<Expression<'a>>,
}

pub struct Statement<'a> {
    /// Its first word.
    pub at: Span,
    pub kind: StatementKind<'a>,
}

pub enum StatementKind<'a> {
    Declare(Vec<Declaration<'a>>),
    Evaluate(Vec<Expression<'a>>),
    Block(Vec<Statement<'a>>),
    /// Each condition with what it guards, and what is left for when none holds.
    If(Vec<(Expression<'a>, Statement<'a>)>, Option<Box<Statement<'a>>>),
    Loop(Box<Loop<'a>>),
    Break,
    Continue,
    Return(Option<Expression<'a>>),
    Command(Box<Command<'a>>),
}

pub struct Loop<'a> {
    pub condition: Option<Expression<'a>>,
    pub steps: Vec<Expression<'a>>,
    pub body: Statement<'a>,
    pub tests_first: bool,
}

/// A statement that builds something: a graph of streams, or a decomposition.
pub enum Command<'a> {
    Add(Word<'a>, Vec<Expression<'a>>),
    AddAnonymous(Stream<'a>),
    Duplicate,
    Split(Vec<Expression<'a>>),
    Join(Vec<Expression<'a>>),
    Transform(Transform, Vec<Expression<'a>>, Place<'a>),
    PermutFactor(Place<'a>, Statement<'a>),
    ForEach(Word<'a>, Place<'a>, Statement<'a>),
    Stage(Statement<'a>),
    /// Ranges of one to three numbers, and the amounts to choose from: none for `?`.
    Shift(Vec<Vec<Expression<'a>>>, Vec<Expression<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transform {
    Unroll,
    RowSplit,
    ColSplit,
    DiagSplit,
    RateSplit,
}

pub struct Place<'a> {
    pub name: Word<'a>,
    pub indices: Vec<Expression<'a>>,
}

pub struct Expression<'a> {
    pub at: Span,
    pub kind: ExpressionKind<'a>,
}

pub enum ExpressionKind<'a> {
    Number(i64),
    Place(Place<'a>),
    List(Vec<Expression<'a>>),
    Call(Word<'a>, Vec<Expression<'a>>),
    Unary(Word<'a>, Box<Expression<'a>>),
    Cast(Type, Box<Expression<'a>>),
    /// Operations from left to right. They are a list so that a long sum is not a deep tree.
    Chain(Box<Expression<'a>>, Vec<(Word<'a>, Expression<'a>)>),
    Choice(Box<[Expression<'a>; 3]>),
    /// `operator` is empty for a plain `=`.
    Assign {
        place: Place<'a>,
        operator: Word<'a>,
        value: Box<Expression<'a>>,
        gives_old: bool,
    },
}

impl Transform {
    pub const ALL: [(Transform, &str); 5] = [
        (Transform::Unroll, "Unroll"),
        (Transform::RowSplit, "RowSplit"),
        (Transform::ColSplit, "ColSplit"),
        (Transform::DiagSplit, "DiagSplit"),
        (Transform::RateSplit, "RateSplit"),
    ];
}
