//! Text to tokens. Comments, line ends and directives are tokens too.

use logos::{Lexer, Logos};
use tybec_ir::Type;

use crate::syntax::Kind;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"([ \t\f\x0b\x1a\u{a0}\u{feff}]|\\[ \t]*(\r\n?|\n))+")]
pub enum Token<'a> {
    #[regex(r"\r\n?|\n")]
    LineEnd,
    #[regex(r"(;|//)[^\r\n]*", allow_greedy = true)]
    #[token("/*", block_comment)]
    Comment,
    #[regex(r"#[ \t]*[A-Za-z_]*", |lexer| lexer.slice()[1..].trim_start())]
    Directive(&'a str),

    #[regex(r"[%@][A-Za-z0-9_.]+")]
    Name(&'a str),
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Word(&'a str),
    #[regex(r"\.?[0-9]", number)]
    Number(&'a str),
    #[regex(r#""[^"\r\n]*""#, |lexer| lexer.slice().trim_matches('"'))]
    Text(&'a str),
    #[regex(r"!tir\.[A-Za-z0-9_.]*", |lexer| &lexer.slice()[1..])]
    Key(&'a str),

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
    #[token("=")]
    Assign,
    #[token("!")]
    Bang,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("<<")]
    ShiftLeft,
    #[token(">>")]
    ShiftRight,
    #[token("<=")]
    LessEqual,
    #[token(">=")]
    GreaterEqual,
    #[token("==")]
    Equal,
    #[token("!=")]
    NotEqual,
    #[token("&")]
    Ampersand,
    #[token("|")]
    Bar,
    #[token("^")]
    Caret,
    #[token("~")]
    Tilde,
    #[token("&&")]
    And,
    #[token("||")]
    Or,
    #[token("?")]
    Question,
    #[token(":")]
    Colon,

    /// Text that is no token.
    Stray,
    // Words become the following only once macros are expanded.
    Keyword(Keyword),
    Kind(Kind),
    /// `None` is a type that cannot exist, which has been reported.
    Type(Option<Type>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    AddrSpace,
    Align,
    Alloca,
    AutoIndex,
    Call,
    Define,
    Endless,
    Icmp,
    Launch,
    Lookup,
    Merge,
    OffStream,
    PndMap,
    Repeat,
    Ret,
    Split,
    Store,
    StreamRead,
    StreamWrite,
    Table,
    Tile,
    To,
    Void,
    X,
}

impl Token<'_> {
    /// The keyword or kind that `word` spells.
    pub fn reserved(word: &str) -> Option<Token<'static>> {
        Some(Token::Keyword(match word {
            "pipe" => return Some(Token::Kind(Kind::Pipe)),
            "par" => return Some(Token::Kind(Kind::Par)),
            "comb" => return Some(Token::Kind(Kind::Comb)),
            "seq" => return Some(Token::Kind(Kind::Seq)),
            "addrspace" | "addrSpace" => Keyword::AddrSpace,
            "align" => Keyword::Align,
            "alloca" => Keyword::Alloca,
            "autoindex" => Keyword::AutoIndex,
            "call" => Keyword::Call,
            "define" => Keyword::Define,
            "endless" => Keyword::Endless,
            "icmp" => Keyword::Icmp,
            "launch" => Keyword::Launch,
            "lookup" => Keyword::Lookup,
            "merge" => Keyword::Merge,
            "offstream" => Keyword::OffStream,
            "pndmap" => Keyword::PndMap,
            "repeat" => Keyword::Repeat,
            "ret" => Keyword::Ret,
            "split" => Keyword::Split,
            "store" => Keyword::Store,
            "streamread" => Keyword::StreamRead,
            "streamwrite" => Keyword::StreamWrite,
            "table" => Keyword::Table,
            "tile" => Keyword::Tile,
            "to" => Keyword::To,
            "void" => Keyword::Void,
            _ => return None,
        }))
    }
}

/// A comment that is never closed is an error, not the rest of the file.
fn block_comment<'a>(lexer: &mut Lexer<'a, Token<'a>>) -> bool {
    let rest = lexer.remainder();
    let end = rest.find("*/");
    lexer.bump(end.map_or(rest.len(), |end| end + 2));
    end.is_some()
}

fn number<'a>(lexer: &mut Lexer<'a, Token<'a>>) -> &'a str {
    lexer.bump(rest_of_number(lexer.remainder()));
    lexer.slice()
}

/// The bytes after a first digit that could belong to the number, as in C, so that `1x` is one bad number.
pub fn rest_of_number(rest: &str) -> usize {
    let rest = rest.as_bytes();
    let markers: &[u8] = if matches!(rest.first(), Some(b'x' | b'X')) { b"pP" } else { b"eEdD" };
    let continues = |at: usize| match rest[at] {
        b'+' | b'-' => at > 0 && markers.contains(&rest[at - 1]),
        byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
    };
    (0..rest.len()).take_while(|&at| continues(at)).count()
}
