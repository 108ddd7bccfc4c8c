//! `.ty` text to tokens. Comments and line ends are tokens too.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\f\x0b\x1a\u{a0}\u{feff}]+")]
pub enum Token {
    #[regex(r"\r\n?|\n")]
    LineEnd,
    #[regex(r"#[^\r\n]*", allow_greedy = true)]
    Comment,
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r"\.?[0-9]", |lexer| lexer.bump(crate::lexer::rest_of_number(lexer.remainder())))]
    Number,

    #[token("const")]
    Const,
    #[token("fn")]
    Fn,
    #[token("if")]
    If,
    #[token("else")]
    Else,
    #[token("for")]
    For,
    #[token("in")]
    In,
    #[token("edge")]
    Edge,
    #[token("iterate")]
    Iterate,
    #[token("pipe")]
    Pipe,
    #[token("par")]
    Par,
    #[token("seq")]
    Seq,
    #[token("not")]
    Not,

    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenSquare,
    #[token("]")]
    CloseSquare,
    #[token("{")]
    OpenCurly,
    #[token("}")]
    CloseCurly,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    #[token("=")]
    Assign,
    #[token("->")]
    Arrow,
    #[token("~")]
    Tilde,

    #[token("or", |_| Infix::Or)]
    #[token("and", |_| Infix::And)]
    #[token("==", |_| Infix::Equal)]
    #[token("!=", |_| Infix::NotEqual)]
    #[token("<", |_| Infix::Less)]
    #[token("<=", |_| Infix::LessEqual)]
    #[token(">", |_| Infix::Greater)]
    #[token(">=", |_| Infix::GreaterEqual)]
    #[token("|", |_| Infix::BitOr)]
    #[token("^", |_| Infix::BitXor)]
    #[token("&", |_| Infix::BitAnd)]
    #[token("<<", |_| Infix::ShiftLeft)]
    #[token(">>", |_| Infix::ShiftRight)]
    #[token("+", |_| Infix::Plus)]
    #[token("-", |_| Infix::Minus)]
    #[token("*", |_| Infix::Times)]
    #[token("/", |_| Infix::Over)]
    #[token("//", |_| Infix::FloorOver)]
    #[token("%", |_| Infix::Remainder)]
    #[token("**", |_| Infix::Power)]
    Infix(Infix),

    /// Text that is no token.
    Stray,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infix {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Plus,
    Minus,
    Times,
    Over,
    FloorOver,
    Remainder,
    Power,
}

pub const KEYWORDS: [&str; 18] = [
    "const", "fn", "if", "else", "for", "in", "edge", "iterate", "pipe", "par", "seq", "not", "and", "or",
    "with", "until", "every", "keep",
];

impl Infix {
    /// How tightly `not`, the comparisons and a prefix sign bind. The order is Python's.
    pub const NOT: u8 = 3;
    pub const COMPARISON: u8 = 4;
    pub const SIGN: u8 = 11;

    pub fn precedence(self) -> u8 {
        use Infix::*;
        match self {
            Or => 1,
            And => 2,
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => Infix::COMPARISON,
            BitOr => 5,
            BitXor => 6,
            BitAnd => 7,
            ShiftLeft | ShiftRight => 8,
            Plus | Minus => 9,
            Times | Over | FloorOver | Remainder => 10,
            Power => 12,
        }
    }
}

/// Each token, with its bytes.
pub fn tokens(text: &str) -> impl Iterator<Item = (Token, std::ops::Range<usize>)> {
    Token::lexer(text).spanned().map(|(token, bytes)| (token.unwrap_or(Token::Stray), bytes))
}
