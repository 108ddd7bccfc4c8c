//! What device files and board files have in common.

use std::ops::Range;

pub const FORMAT: u32 = 1;
pub const FORMAT_RULE: &str = "1; a later format needs a later tybec";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError {
    pub message: String,
    pub bytes: Option<Range<usize>>,
}

impl From<toml::de::Error> for FileError {
    fn from(error: toml::de::Error) -> FileError {
        FileError { message: error.message().into(), bytes: error.span() }
    }
}

/// The text of the file with this name, in any letter case.
pub fn built_in(files: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    files.iter().find(|known| known.0.eq_ignore_ascii_case(name)).map(|known| known.1)
}

/// Each rule is a key, whether its value is sound, and what it must be.
pub fn check<'a>(
    text: &str,
    rules: impl IntoIterator<Item = (&'a str, bool, &'a str)>,
) -> Result<(), FileError> {
    match rules.into_iter().find(|rule| !rule.1) {
        Some((key, _, rule)) => {
            Err(FileError { message: format!("`{key}` must be {rule}"), bytes: locate(text, key) })
        }
        None => Ok(()),
    }
}

/// The first line's start that sets `key`.
pub fn locate(text: &str, key: &str) -> Option<Range<usize>> {
    let sets_it = |&start: &usize| {
        let (before, after) = (text[..start].trim_end_matches([' ', '\t']), &text[start + key.len()..]);
        (before.is_empty() || before.ends_with('\n')) && after.trim_start().starts_with('=')
    };
    text.match_indices(key).map(|found| found.0).find(sets_it).map(|start| start..start + key.len())
}

/// Gives `table` whatever keys of `base` it lacks, at any depth.
pub fn inherit(table: &mut toml::Table, base: toml::Table) {
    for (key, inherited) in base {
        match (table.get_mut(&key), inherited) {
            (Some(toml::Value::Table(own)), toml::Value::Table(inherited)) => inherit(own, inherited),
            (Some(_), _) => {}
            (None, inherited) => drop(table.insert(key, inherited)),
        }
    }
}
