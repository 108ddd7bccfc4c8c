//! Faults in the files that generators read.

use std::ops::Range;

/// What is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub bytes: Range<usize>,
    pub message: String,
    pub remedy: String,
    /// A second place, and what is there.
    pub related: Option<(Range<usize>, &'static str)>,
}

impl Fault {
    pub fn new(bytes: Range<usize>, message: impl Into<String>, remedy: impl Into<String>) -> Fault {
        Fault { bytes, message: message.into(), remedy: remedy.into(), related: None }
    }

    pub fn with(self, bytes: Range<usize>, what: &'static str) -> Fault {
        Fault { related: Some((bytes, what)), ..self }
    }
}

/// "did you mean ...?" if a candidate is close to `word`, and `otherwise` if none is.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    // Enough for any file that a person wrote; a generated one must not make each error slow.
    const MAX_CANDIDATES: usize = 2000;
    const MAX_WORD: usize = 200;
    let (lowercase, allowed) = (word.to_lowercase(), (word.len() / 3).max(1));
    let plausible = |candidate: &&str| *candidate != word && candidate.len().abs_diff(word.len()) <= allowed;
    let candidates =
        candidates.into_iter().take(MAX_CANDIDATES).filter(plausible).filter(|_| word.len() <= MAX_WORD);
    let distances =
        candidates.map(|candidate| (strsim::osa_distance(&lowercase, &candidate.to_lowercase()), candidate));
    match distances.min().filter(|&(distance, _)| distance <= allowed) {
        Some((_, candidate)) => format!("did you mean `{candidate}`?"),
        None => otherwise.into(),
    }
}
