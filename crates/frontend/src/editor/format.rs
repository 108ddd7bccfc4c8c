//! Indents and spaces a text. It moves no token to another line, so it needs no parser and loses no comment.

use std::ops::Range;

use logos::Logos;

use crate::Language;
use crate::lexer::Token as Tirl;
use crate::ty::lexer::{Infix, Token as Ty, tokens};

const INDENT: &str = "  ";

/// A token, as far as layout cares.
struct Piece {
    bytes: Range<usize>,
    role: Role,
    /// Whether a space goes before it, unless it starts a line.
    is_spaced: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    LineEnd,
    Comment,
    Open {
        is_block: bool,
    },
    Close,
    /// At the end of a line, the next goes on with the same statement.
    Operator,
    /// An `=` that lines up with those on the lines round it.
    Aligned,
    /// A whole line, which starts at the margin.
    Directive,
    Other,
}

#[derive(Default)]
struct Line {
    text: String,
    indent: usize,
    /// Where in `text` its aligned `=` is.
    aligned: Option<usize>,
}

/// It keeps the text's kind of line end. If spacing would change any token, the text comes back as it is.
pub fn format(language: Language, text: &str) -> String {
    let split = |text: &str| if language == Language::Ty { ty_pieces(text) } else { tirl_pieces(text) };
    let pieces = split(text);
    let ending =
        pieces.iter().find(|piece| piece.role == Role::LineEnd).map_or("\n", |end| &text[end.bytes.clone()]);
    let mut lines = lay_out(text, &pieces);
    for run in lines.chunk_by_mut(|a, b| a.indent == b.indent && a.aligned.is_some() && b.aligned.is_some()) {
        let column = run.iter().filter_map(|line| line.aligned).max().unwrap_or(0);
        run.iter_mut().for_each(|line| {
            line.aligned.into_iter().for_each(|at| line.text.insert_str(at, &" ".repeat(column - at)))
        });
    }
    let line = |Line { text, indent, .. }: &Line| {
        format!("{}{text}{ending}", INDENT.repeat(if text.is_empty() { 0 } else { *indent }))
    };
    let formatted: String = lines.iter().map(line).collect();
    let words = |text: &str, pieces: &[Piece]| -> Vec<String> {
        pieces
            .iter()
            .filter(|piece| piece.role != Role::LineEnd)
            .map(|piece| text[piece.bytes.clone()].trim_end().into())
            .collect()
    };
    if words(&formatted, &split(&formatted)) == words(text, &pieces) { formatted } else { text.into() }
}

fn lay_out(text: &str, pieces: &[Piece]) -> Vec<Line> {
    // For each bracket that is open: the indent that it returns to, and whether it is a block's.
    let (mut lines, mut open, mut continues) = (Vec::<Line>::new(), Vec::<(usize, bool)>::new(), false);
    for row in pieces.split(|piece| piece.role == Role::LineEnd) {
        let Some(first) = row.first() else {
            lines.extend(lines.last().filter(|last| !last.text.is_empty()).map(|_| Line::default()));
            continue;
        };
        let indent = match (first.role, open.last()) {
            (Role::Directive, _) => 0,
            (Role::Close, Some(&(outer, _))) => outer,
            (_, innermost) => {
                innermost.map_or(0, |open| open.0 + 1)
                    + usize::from(continues && innermost.is_none_or(|open| open.1))
            }
        };
        let (mut line, mut base) = (Line { indent, ..Line::default() }, indent);
        for Piece { bytes, role, is_spaced } in row {
            line.text += match role {
                _ if line.text.is_empty() => "",
                Role::Comment => "  ",
                _ => &" "[..usize::from(*is_spaced)],
            };
            match role {
                Role::Open { is_block } => open.push((base, *is_block)),
                Role::Close => base = open.pop().map_or(base, |open| open.0.min(base)),
                Role::Aligned if line.text.is_ascii() && !line.text.contains(['\n', '\r']) => {
                    line.aligned = line.aligned.or(Some(line.text.len()))
                }
                _ => {}
            }
            line.text += text[bytes.clone()].trim_end_matches([' ', '\t', '\r', '\n']);
        }
        let last = row.iter().rfind(|piece| !matches!(piece.role, Role::Comment | Role::Directive));
        continues = last.map_or(continues, |last| matches!(last.role, Role::Operator | Role::Aligned));
        lines.push(line);
    }
    lines.truncate(lines.iter().rposition(|line| !line.text.is_empty()).map_or(0, |last| last + 1));
    lines
}

fn ty_pieces(text: &str) -> Vec<Piece> {
    // For each bracket that is open, whether it is an index's.
    let (mut pieces, mut open) = (Vec::new(), Vec::<bool>::new());
    let (mut follows_value, mut binds_next, mut in_parameters, mut previous) =
        (false, false, false, Ty::LineEnd);
    for (token, bytes) in tokens(text) {
        let (is_bar, starts_line) = (token == Ty::Infix(Infix::BitOr), previous == Ty::LineEnd);
        let is_spaced_in_text = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_whitespace);
        let is_tight = open.last() == Some(&true)
            && matches!(token, Ty::Infix(Infix::Plus | Infix::Minus | Infix::Times))
            && follows_value;
        let is_suffix = matches!(token, Ty::Open | Ty::OpenSquare)
            && (follows_value || previous == Ty::Par)
            && !starts_line;
        let hugs_last = is_tight
            || is_suffix
            || (is_bar && in_parameters)
            || matches!(token, Ty::Close | Ty::CloseSquare | Ty::Comma | Ty::Colon | Ty::Semicolon);
        let is_spaced = match (token, previous) {
            (Ty::Stray, _) | (_, Ty::Stray) => bytes.start.checked_sub(1).is_some_and(is_spaced_in_text),
            _ => !binds_next && !hugs_last,
        };
        let role = match token {
            Ty::LineEnd => Role::LineEnd,
            Ty::Comment => Role::Comment,
            Ty::Open | Ty::OpenSquare | Ty::OpenCurly => {
                open.push(token == Ty::OpenSquare && is_suffix);
                Role::Open { is_block: token == Ty::OpenCurly }
            }
            Ty::Close | Ty::CloseSquare | Ty::CloseCurly => {
                open.pop();
                Role::Close
            }
            Ty::Infix(_) | Ty::Assign => Role::Operator,
            _ => Role::Other,
        };
        let starts_operand = !follows_value || starts_line;
        binds_next = match token {
            // At the start of a line, the space is what tells an operator from a sign.
            Ty::Infix(Infix::Plus | Infix::Minus) if starts_line => !is_spaced_in_text(bytes.end),
            Ty::Infix(Infix::Plus | Infix::Minus) if starts_operand => true,
            _ if is_bar => {
                in_parameters =
                    starts_operand && !in_parameters && !(starts_line && is_spaced_in_text(bytes.end));
                in_parameters
            }
            _ => is_tight || matches!(token, Ty::Open | Ty::OpenSquare | Ty::Tilde),
        };
        in_parameters &= token != Ty::LineEnd;
        (follows_value, previous) = (role == Role::Close || matches!(token, Ty::Name | Ty::Number), token);
        pieces.push(Piece { bytes, role, is_spaced });
    }
    pieces
}

/// Macros make any token mean anything, so only commas, brackets and `=` have their spacing changed.
fn tirl_pieces(text: &str) -> Vec<Piece> {
    let (mut pieces, mut previous) = (Vec::<Piece>::new(), Tirl::LineEnd);
    for (token, bytes) in
        Tirl::lexer(text).spanned().map(|(token, bytes)| (token.unwrap_or(Tirl::Stray), bytes))
    {
        let gap = &text[pieces.last().map_or(0, |last| last.bytes.end)..bytes.start];
        if let Some(last) =
            pieces.last_mut().filter(|last| last.role == Role::Directive && token != Tirl::LineEnd)
        {
            last.bytes.end = bytes.end;
            continue;
        }
        let role = match token {
            Tirl::LineEnd => Role::LineEnd,
            Tirl::Comment => Role::Comment,
            Tirl::Directive(_) if previous == Tirl::LineEnd => Role::Directive,
            Tirl::Open | Tirl::OpenSquare | Tirl::OpenCurly => {
                Role::Open { is_block: token == Tirl::OpenCurly }
            }
            Tirl::Close | Tirl::CloseSquare | Tirl::CloseCurly => Role::Close,
            Tirl::Assign => Role::Aligned,
            _ => Role::Other,
        };
        let is_spaced = match (previous, token) {
            (_, Tirl::Comma | Tirl::Close | Tirl::CloseSquare) | (Tirl::Open | Tirl::OpenSquare, _) => false,
            (Tirl::Comma | Tirl::Assign, _)
            | (_, Tirl::Assign | Tirl::OpenCurly)
            | (Tirl::Close, Tirl::Word(_)) => true,
            _ => !gap.is_empty(),
        };
        pieces.push(Piece { bytes, role, is_spaced });
        previous = token;
    }
    pieces
}
