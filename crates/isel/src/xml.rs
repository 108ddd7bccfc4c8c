//! An XML document as a plain tree, in which everything knows its place.

use std::ops::{Range, RangeInclusive};

use roxmltree::{Document, Node, ParsingOptions};
use tybec_ir::{Fault, nearest};

const MAX_BYTES: usize = 16 << 20;
const MAX_NODES: u32 = 200_000;
/// The parser recurses, so this is checked before it starts.
const MAX_DEPTH: usize = 64;
const MASK: char = '_';

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    /// In lower case, as are the names of attributes.
    pub name: String,
    /// Those of its name, in the opening tag.
    pub bytes: Range<usize>,
    pub attributes: Vec<Attribute>,
    pub children: Vec<Element>,
    /// The text that stands directly inside it.
    pub text: Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: String,
    pub bytes: Range<usize>,
    pub value: Text,
}

/// Text with its entities replaced and its line ends kept. Those and CRLF make it shorter than its `bytes`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    pub text: String,
    pub bytes: Range<usize>,
}

/// Each element, the one that it stands in, and its attributes. An element may be listed several times.
pub type Vocabulary<'a> = [(&'a str, &'a str, &'a [&'a str])];

impl Element {
    /// The root of a document.
    pub fn parse(text: &str) -> Result<Element, Fault> {
        if text.len() > MAX_BYTES {
            return Err(Fault::new(0..0, "the file is larger than 16 MiB", "is it an instruction set?"));
        }
        let masked = masked(text)?;
        // XML allows nothing before its declaration, but a blank line there is plainly meant as nothing.
        let start = text.len() - text.trim_start().len();
        let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
        let document = Document::parse_with_options(&masked[start..], options)
            .map_err(|error| malformed(text, start, &error))?;
        Element::of(document.root_element(), text, start)
    }

    fn of(node: Node, text: &str, start: usize) -> Result<Element, Fault> {
        let placed = |bytes: Range<usize>| start + bytes.start..start + bytes.end;
        let mut attributes: Vec<Attribute> = Vec::new();
        for attribute in node.attributes().filter(|attribute| attribute.namespace().is_none()) {
            let (name, bytes) = (attribute.name().to_lowercase(), placed(attribute.range_qname()));
            if let Some(first) = attributes.iter().find(|first| first.name == name) {
                let fault = Fault::new(bytes, format!("`{name}` is given twice"), "remove one");
                return Err(fault.with(first.bytes.clone(), "the first"));
            }
            let whole = placed(attribute.range());
            let opening = text[whole.clone()].find(['"', '\'']).map_or(0, |quote| quote + 1);
            let place = whole.start + opening..whole.end - 1;
            let value = Text { text: restored(attribute.value(), &text[place.clone()]), bytes: place };
            attributes.push(Attribute { name, bytes, value });
        }
        let (name, at) = (node.tag_name().name(), start + node.range().start + 1);
        let pieces = || node.children().filter(Node::is_text);
        let inside = pieces().map(|piece| placed(piece.range())).reduce(|all, next| all.start..next.end);
        let children = node.children().filter(Node::is_element).map(|child| Element::of(child, text, start));
        Ok(Element {
            name: name.to_lowercase(),
            bytes: at..text.floor_char_boundary(at + name.len()),
            attributes,
            children: children.collect::<Result<_, _>>()?,
            text: Text {
                text: pieces().filter_map(|piece| piece.text()).collect(),
                bytes: inside.unwrap_or(at..at),
            },
        })
    }

    /// Refuses any element or attribute, at any depth, that `vocabulary` does not list.
    pub fn check(&self, parent: &str, vocabulary: &Vocabulary) -> Result<(), Fault> {
        let siblings = vocabulary.iter().filter(|known| known.1 == parent);
        let own = siblings.clone().filter(|known| known.0 == self.name);
        if own.clone().next().is_none() {
            let mut names: Vec<&str> = siblings.map(|known| known.0).collect();
            names.dedup();
            let listed = names.iter().map(|name| format!("`<{name}>`")).collect::<Vec<_>>().join(" or ");
            let otherwise = if names.is_empty() { "remove it".into() } else { format!("write {listed}") };
            let remedy = nearest(&self.name, names, &otherwise);
            return Err(self.fault(format!("`<{:.40}>` cannot stand here", self.name), remedy));
        }
        let names: Vec<&str> = own.flat_map(|known| known.2).copied().collect();
        if let Some(Attribute { name, bytes, .. }) =
            self.attributes.iter().find(|attribute| !names.contains(&&attribute.name[..]))
        {
            let remedy = nearest(name, names.iter().copied(), &format!("it takes {}", names.join(", ")));
            return Err(Fault::new(bytes.clone(), format!("`<{}>` has no `{name:.40}`", self.name), remedy));
        }
        self.children.iter().try_for_each(|child| child.check(&self.name, vocabulary))
    }

    pub fn get(&self, name: &str) -> Option<&Text> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| &attribute.value)
    }

    /// `example` is a value that it could have.
    pub fn require(&self, name: &str, example: &str) -> Result<&Text, Fault> {
        self.get(name).ok_or_else(|| {
            self.fault(
                format!("this `<{}>` has no `{name}`", self.name),
                format!("add `{name}=\"{example}\"`"),
            )
        })
    }

    pub fn number(&self, name: &str, range: RangeInclusive<u32>) -> Result<Option<u32>, Fault> {
        self.get(name).map(|text| text.number(range)).transpose()
    }

    pub fn children_named(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn fault(&self, message: impl Into<String>, remedy: impl Into<String>) -> Fault {
        Fault::new(self.bytes.clone(), message, remedy)
    }
}

impl Text {
    /// The place of a part of the text, or of all of it if that cannot be told.
    pub fn place(&self, part: Range<usize>) -> Range<usize> {
        if self.text.len() == self.bytes.len() {
            self.bytes.start + part.start..self.bytes.start + part.end
        } else {
            self.bytes.clone()
        }
    }

    /// The parts between spaces and commas.
    pub fn words(&self) -> impl Iterator<Item = Text> {
        let words = self.text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        words.map(|word| {
            let start = word.as_ptr() as usize - self.text.as_ptr() as usize;
            Text { text: word.into(), bytes: self.place(start..start + word.len()) }
        })
    }

    pub fn number(&self, range: RangeInclusive<u32>) -> Result<u32, Fault> {
        self.text.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let remedy = format!("write a whole number from {} to {}", range.start(), range.end());
            self.fault(format!("`{:.40}` is no number that can stand here", self.text), remedy)
        })
    }

    pub fn fault(&self, message: impl Into<String>, remedy: impl Into<String>) -> Fault {
        Fault::new(self.bytes.clone(), message, remedy)
    }
}

/// `text`, as it must be written in an attribute.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

/// Puts back what was masked, and the line ends that XML turns into spaces: without those, a `//` comment would take
/// in the rest of a C macro.
fn restored(value: &str, written: &str) -> String {
    let written = written.replace("\r\n", "\n");
    let mut rest = written.chars();
    let restore = |c: char| match (starts_entity(rest.as_str()), rest.next()) {
        (true, _) => rest.find(|&c| c == ';').map_or(c, |_| c),
        (_, Some('\r')) => '\n',
        (_, own) => own.unwrap_or(c),
    };
    value.chars().map(restore).collect()
}

/// Checks the depth, and hides each `<` and lone `&` within quotes. XML forbids those, but C is full of them and the
/// paper's own example has one. What hides one is as long, so every place stays the same.
fn masked(text: &str) -> Result<String, Fault> {
    let (mut depth, mut rest, mut masked) = (0, text, String::with_capacity(text.len()));
    while let Some(start) = rest.find('<') {
        let (before, tag) = rest.split_at(start + 1);
        masked += before;
        let skipped = [("!--", "-->"), ("![", "]]>"), ("?", "?>"), ("/", ">")];
        let (mut quote, mut end) = (None, tag.len());
        if let Some((_, closing)) = skipped.into_iter().find(|kind| tag.starts_with(kind.0)) {
            depth -= usize::from(tag.starts_with('/')).min(depth);
            end = tag.find(closing).unwrap_or(end);
            masked += &tag[..end];
        } else {
            for (at, c) in tag.char_indices() {
                quote = if quote == Some(c) { None } else { quote.or("\"'".contains(c).then_some(c)) };
                if c == '>' && quote.is_none() {
                    end = at;
                    break;
                }
                let is_bare = quote.is_some() && (c == '<' || (c == '&' && !starts_entity(&tag[at..])));
                masked.push(if is_bare { MASK } else { c });
            }
            depth += usize::from(!tag[..end].ends_with('/'));
        }
        if depth > MAX_DEPTH {
            let at = text.len() - tag.len();
            return Err(Fault::new(at - 1..at, "elements nest over 64 deep", "close each one with `/>`"));
        }
        rest = &tag[end..];
    }
    Ok(masked + rest)
}

fn starts_entity(text: &str) -> bool {
    ["&lt;", "&gt;", "&amp;", "&quot;", "&apos;", "&#"].iter().any(|entity| text.starts_with(entity))
}

fn malformed(text: &str, start: usize, error: &roxmltree::Error) -> Fault {
    use roxmltree::Error::*;
    let position = error.pos();
    let before: usize =
        text[start..].split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    let line = start + before;
    let at = match (error, text[line..].char_indices().nth(position.col as usize - 1)) {
        (UnexpectedEndOfStream | UnclosedRootNode, _) | (_, None) => text.trim_end().len(),
        (_, Some((column, _))) => line + column,
    };
    let remedy = "check the quotes, and that each element is closed";
    let message = error.to_string().replace(&format!(" at {position}"), "");
    Fault::new(at..text.ceil_char_boundary(at + 1), format!("this is not XML: {message}"), remedy)
}
