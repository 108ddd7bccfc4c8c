//! The protocol's positions, which count UTF-16 units, and its URIs.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Position {
    line: usize,
    character: usize,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

/// A text, and where each of its lines starts.
#[derive(Clone, Copy)]
pub struct Lines<'a>(pub &'a str, pub &'a [u32]);

impl Lines<'_> {
    /// A position past the end of a line is at its end.
    pub fn offset(self, Position { line, character }: Position) -> usize {
        let Lines(text, starts) = self;
        let (start, mut units) = (starts.get(line).map_or(text.len(), |&start| start as usize), 0);
        let is_there = |c: char| {
            units += c.len_utf16();
            units > character || matches!(c, '\r' | '\n')
        };
        text[start..].find(is_there).map_or(text.len(), |within| start + within)
    }

    pub fn span(self, bytes: &Range<usize>) -> Span {
        let Lines(text, starts) = self;
        let position = |offset: usize| {
            let line = starts.partition_point(|&start| start as usize <= offset) - 1;
            Position { line, character: text[starts[line] as usize..offset].encode_utf16().count() }
        };
        Span { start: position(bytes.start), end: position(bytes.end) }
    }
}

/// What is no file, such as a buffer that was never saved, keeps its URI as its path.
pub fn path(uri: &str) -> PathBuf {
    let decoded = percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri)).decode_utf8_lossy();
    decoded.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(&decoded).into()
}

pub fn uri(path: &Path) -> String {
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(text.trim_start_matches('/'), ESCAPED))
}

#[test]
fn positions_count_utf16_units() {
    let lines = Lines("é😀x\r\ny", &[0, 9]);
    let at = |line, character| lines.offset(Position { line, character });
    assert_eq!([at(0, 1), at(0, 3), at(0, 99), at(1, 0), at(1, 1), at(7, 0)], [2, 6, 7, 9, 10, 10]);
    assert_eq!(lines.span(&(6..9)).start, Position { line: 0, character: 3 });
    assert_eq!(uri(&path("file:///a%20b/%C3%A9.ty")), "file:///a%20b/%C3%A9.ty");
}
