//! What `tybec isa` adds to the XML. Tiling reads none of it.

/// Each element, the one that it stands in, and the attributes that it takes or gains.
pub const ELEMENTS: &[(&str, &str, &[&str])] = &[
    ("architecture", "", &["xlen", "opcodes", "functions"]),
    ("registers", "architecture", &["name", "count", "rows", "bits"]),
    ("instruction", "architecture", &["syntax", "encoding", "meaning"]),
    ("operation", "architecture", &["name", "summary", "tensors", "instructions"]),
];
