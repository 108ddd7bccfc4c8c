//! The encoding of one track.
//!
//! Each cycle has the number of a *format*, which gives its flags and says how each field changes. Most fields stay as
//! they are or step by one, and only the others take a *literal* from the track's own list.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;
use tybec_ir::bits_for;

pub const FIELDS: usize = 5;

/// What a track says in one cycle. Nothing reads a field that is `None`.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub flags: u32,
    fields: [Option<u32>; FIELDS],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Code {
    #[default]
    Unread,
    Same,
    Next,
    Literal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Format {
    pub flags: u32,
    pub codes: [Code; FIELDS],
    /// The literals that it takes. The last cycle may take more than it uses, so that the list ends with a row.
    pub literals: u8,
}

pub struct Track {
    pub formats: Vec<Format>,
    /// By cycle.
    pub ids: Vec<u16>,
    /// They are stored in rows of `row`, which is the most that a cycle takes.
    pub literals: Vec<u32>,
    pub row: usize,
    pub literal_bits: u32,
    pub field_bits: [u32; FIELDS],
}

impl Word {
    pub fn of<const N: usize>(flags: u32, fields: [u32; N]) -> Word {
        Word { flags, fields: std::array::from_fn(|field| fields.get(field).copied()) }
    }

    pub fn set(&mut self, flags: u32, field: usize, number: u32) {
        (self.flags, self.fields[field]) = (self.flags | flags, Some(number));
    }
}

impl Format {
    fn new(flags: u32, codes: [Code; FIELDS]) -> Format {
        Format { flags, codes, literals: codes.iter().filter(|&&code| code == Code::Literal).count() as u8 }
    }

    /// The format that can say anything with these flags and fields.
    fn plain(self) -> Format {
        Format::new(
            self.flags,
            self.codes.map(|code| if code == Code::Unread { code } else { Code::Literal }),
        )
    }

    fn can_stand_for(self, other: Format) -> bool {
        let covers =
            |(&own, other): (&Code, Code)| own == other || (own == Code::Literal && other != Code::Unread);
        self.flags == other.flags && self.codes.iter().zip(other.codes).all(covers)
    }
}

impl Track {
    /// The `words` are in order of their cycles, and none is in the last of the `period`.
    pub fn new(words: &[(u32, Word)], period: u32) -> Track {
        let (mut held, mut largest, mut counts) =
            ([None; FIELDS], [0; FIELDS], BTreeMap::from([(Format::default(), 0)]));
        let mut tightest = |&(_, Word { flags, fields }): &(u32, Word)| {
            let codes = std::array::from_fn(|field| {
                let Some(number) = fields[field] else { return Code::Unread };
                largest[field] = number.max(largest[field]);
                match held[field].replace(number) {
                    Some(before) if before == number => Code::Same,
                    Some(before) if before + 1 == number => Code::Next,
                    _ => Code::Literal,
                }
            });
            Format::new(flags, codes)
        };
        let wanted: Vec<Format> = words.iter().map(&mut tightest).collect();
        wanted.iter().for_each(|&format| *counts.entry(format).or_insert(0) += 1);
        let field_bits = largest.map(|largest| bits_for(largest.into()));
        let literal_bits = field_bits.into_iter().fold(1, u32::max);
        let (mut formats, stand_ins) = choose(&counts, period, literal_bits);

        let (mut ids, mut literals) = (vec![0; period as usize], Vec::new());
        for (&(cycle, word), format) in words.iter().zip(&wanted) {
            ids[cycle as usize] = stand_ins[format];
            let given = word.fields.into_iter().zip(formats[usize::from(stand_ins[format])].codes);
            literals.extend(given.filter_map(|(number, code)| number.filter(|_| code == Code::Literal)));
        }
        let row =
            formats.iter().map(|format| usize::from(format.literals)).fold(1, usize::max).next_power_of_two();
        if let padding @ 1.. = literals.len().next_multiple_of(row) - literals.len() {
            ids[period as usize - 1] = formats.len() as u16;
            formats.push(Format { literals: padding as u8, ..Format::default() });
            literals.extend(std::iter::repeat_n(0, padding));
        }
        Track { formats, ids, literals, row, literal_bits, field_bits }
    }

    pub fn id_bits(&self) -> u32 {
        self.formats.len().next_power_of_two().ilog2()
    }

    pub fn bits(&self) -> u64 {
        self.ids.len() as u64 * u64::from(self.id_bits())
            + self.literals.len() as u64 * u64::from(self.literal_bits)
    }
}

/// The formats that one plain format can stand for, each with its count and the literals that it takes so far.
struct Family(Vec<(Format, u64, u8)>);

impl Family {
    /// The member that would save the most literals if it had a number of its own.
    fn best(&self) -> Option<(u64, Reverse<Format>)> {
        let gain = |&(candidate, ..): &(Format, u64, u8)| {
            let served = self.0.iter().filter(|member| candidate.can_stand_for(member.0));
            (
                served
                    .map(|&(_, count, now)| count * u64::from(now.saturating_sub(candidate.literals)))
                    .sum(),
                Reverse(candidate),
            )
        };
        self.0.iter().map(gain).max().filter(|best| best.0 > 0)
    }
}

/// The formats that make the track shortest, the idle one first, and the one that stands for each that is wanted.
fn choose(
    counts: &BTreeMap<Format, u64>,
    period: u32,
    literal_bits: u32,
) -> (Vec<Format>, FxHashMap<Format, u16>) {
    let mut families = BTreeMap::<Format, Family>::new();
    for (&format, &count) in counts {
        families.entry(format.plain()).or_insert(Family(Vec::new())).0.push((
            format,
            count,
            format.plain().literals,
        ));
    }
    let mut formats: Vec<Format> = families.keys().copied().collect();
    let mut taken: u64 =
        counts.iter().map(|(format, count)| count * u64::from(format.plain().literals)).sum();
    let (mut offers, mut best) =
        (families.values().filter_map(Family::best).collect::<BinaryHeap<_>>(), (u64::MAX, 0));
    loop {
        // One number is kept for the padding.
        let ids = u64::from(period) * u64::from(bits_for(formats.len() as u64));
        best = best.min((ids + taken * u64::from(literal_bits), formats.len()));
        let Some((saved, Reverse(next))) = offers.pop() else { break };
        let family = families.get_mut(&next.plain()).expect("it is a member");
        family
            .0
            .iter_mut()
            .filter(|member| next.can_stand_for(member.0))
            .for_each(|member| member.2 = member.2.min(next.literals));
        offers.extend(family.best());
        formats.push(next);
        taken -= saved;
    }
    formats.truncate(best.1);
    let stand_in = |&wanted: &Format| {
        let able = formats.iter().zip(0..).filter(|(format, _)| format.can_stand_for(wanted));
        (wanted, able.min_by_key(|(format, _)| format.literals).expect("the plain format is there").1)
    };
    let stand_ins = counts.keys().map(stand_in).collect();
    (formats, stand_ins)
}
