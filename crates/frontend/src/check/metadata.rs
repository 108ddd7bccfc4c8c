//! The `!key !value` lists after statements.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::Checker;
use crate::diagnostic::counted;
use crate::syntax::{Atom, Site, Term, Terms};
use crate::{Code, Resources, nearest};

/// A key, with how many values it takes.
pub type Key = (&'static str, usize);

/// Stands for the values that come before any key.
pub const UNKEYED: Key = ("", 1);
const RESOURCES: Key = ("resources", 4);
/// A hint that takes any values, and changes nothing that we build.
const HINT: &str = "fi";

#[derive(Default)]
pub struct Metadata<'a>(SmallVec<[(&'a str, &'a [Term]); 4]>);

impl<'a> Metadata<'a> {
    pub fn get(&self, key: Key) -> Option<&'a [Term]> {
        self.0.iter().find(|entry| entry.0 == key.0).map(|entry| entry.1)
    }

    pub fn first(&self, key: Key) -> Option<&'a Term> {
        self.get(key)?.first()
    }
}

impl<'a> Checker<'a> {
    /// Groups values by key, and checks that each key is `allowed` here and has its values.
    pub(super) fn metadata(&mut self, terms: Terms, allowed: &[Key]) -> Option<Metadata<'a>> {
        let (mut found, mut sound) = (Metadata::default(), true);
        for group in self.syntax.terms(terms).chunk_by(|_, next| !matches!(next.atom, Atom::Key(_))) {
            let (key, values) = match group[0].atom {
                Atom::Key(key) => (self.syntax.text(key), &group[1..]),
                _ => (UNKEYED.0, group),
            };
            if group.iter().any(|term| term.atom == Atom::Invalid) {
                sound = false;
            } else if key != HINT {
                sound &= self.entry(key, values, group[0].site, allowed, &found).is_some();
                found.0.push((key, values));
            }
        }
        if let Some(values) = found.get(RESOURCES).filter(|_| sound) {
            let [luts, ffs, bram_bits, dsps] =
                [0, 1, 2, 3].map(|nth| self.whole(&values[nth], "a count", 0..=i64::MAX));
            let stated = Resources {
                luts: luts? as u64,
                ffs: ffs? as u64,
                bram_bits: bram_bits? as u64,
                dsps: dsps? as u64,
            };
            self.body.resources = Resources::sum(self.body.resources, Some(stated));
        }
        sound.then_some(found)
    }

    fn entry(
        &mut self,
        key: &str,
        values: &[Term],
        site: Site,
        allowed: &[Key],
        earlier: &Metadata,
    ) -> Option<()> {
        let Some(&(_, count)) = allowed.iter().chain([&RESOURCES]).find(|known| known.0 == key) else {
            let keys = allowed.iter().map(|known| known.0).filter(|key| !key.is_empty());
            let listed: Vec<String> = keys.clone().map(|key| format!("`!{key}`")).collect();
            let otherwise = if listed.is_empty() {
                "remove it".into()
            } else {
                format!("it takes {}", listed.join(", "))
            };
            let what = if key.is_empty() { "a value with no key".into() } else { format!("`!{key}`") };
            return self.error(
                Code::Metadata,
                site,
                format!("this statement does not take {what}"),
                nearest(key, keys, &otherwise),
            );
        };
        if earlier.0.iter().any(|entry| entry.0 == key) {
            return self.error(Code::Metadata, site, format!("`!{key}` is given twice"), "remove one");
        }
        if values.len() != count {
            let message = format!("expected {} here, not {}", counted(count, "value"), values.len());
            return self.error(Code::Metadata, site, message, "each value starts with `!`");
        }
        Some(())
    }

    pub(super) fn missing<T>(&mut self, site: Site, what: &str, example: &str) -> Option<T> {
        self.error(Code::Metadata, site, format!("{what} is missing"), format!("add `, {example}`"))
    }

    pub(super) fn whole(&mut self, term: &Term, what: &str, range: RangeInclusive<i64>) -> Option<i64> {
        let whole = self.number(term)?.whole().and_then(|whole| i64::try_from(whole).ok());
        whole.filter(|whole| range.contains(whole)).or_else(|| {
            let remedy = format!("use a whole number from {} to {}", range.start(), range.end());
            self.error(Code::Constant, term.site, format!("this cannot be {what}"), remedy)
        })
    }

    /// A number of elements.
    pub(super) fn size(&mut self, term: &Term, what: &str) -> Option<u32> {
        Some(self.whole(term, what, 1..=i64::from(u32::MAX - 1))? as u32)
    }
}
