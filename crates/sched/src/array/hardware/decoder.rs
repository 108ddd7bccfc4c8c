//! The program memory, and what turns it back into tracks.

use tybec_ir::netlist::Cell;
use tybec_ir::target::MemoryKind;
use tybec_ir::{Arith, Int, Type, Value, bits_for};

use super::Parts;
use crate::array::program::{Code, Format, Program, Track};

/// The cycles after a reset before the first instruction: one each for its format's number, for that to cross the
/// chip, for the format, and for the fields.
pub const PRIMING: u32 = 4;
/// Tools are slow on wider words.
const MAX_ROW_BITS: u32 = 1152;

/// A track's registers, which hold what it says for the cycle of issue.
pub struct Decoded {
    flags: Vec<Value>,
    pub fields: Vec<Value>,
}

pub struct Decoder {
    /// For each track that is still to come, last first: its format's number.
    ids: Vec<Value>,
    /// The formats are real ones.
    is_primed: Value,
    /// The tracks' registers hold a period's first cycle.
    pub restarts: Value,
}

impl Decoded {
    pub fn flag(&self, flag: usize) -> Value {
        self.flags[flag]
    }
}

/// Tracks side by side in one memory, as each has a number for every cycle.
fn rows(program: &Program) -> Vec<Vec<&Track>> {
    let (mut rows, mut bits) = (Vec::<Vec<&Track>>::new(), MAX_ROW_BITS + 1);
    for track in program.tracks() {
        if bits + track.id_bits() > MAX_ROW_BITS {
            rows.push(Vec::new());
            bits = 0;
        }
        bits += track.id_bits();
        rows.last_mut().expect("there is one").push(track);
    }
    rows
}

impl Decoder {
    pub fn new(parts: &mut Parts, program: &Program) -> Decoder {
        let (counter, mut ids) = (parts.wires.pointer(program.period, parts.enable, "cycle"), Vec::new());
        for tracks in rows(program) {
            let row =
                |cycle: usize| packed(tracks.iter().map(|track| (track.ids[cycle].into(), track.id_bits())));
            let bits = tracks.iter().map(|track| track.id_bits()).sum();
            let row =
                parts.rom((0..program.period as usize).map(row).collect(), bits, counter, parts.enable, None);
            let (row, mut from) = (parts.later(row, 1), 0);
            for track in tracks {
                ids.push(parts.wires.field(row, from, track.id_bits()));
                from += track.id_bits();
            }
        }
        ids.reverse();
        let is_first = parts.wires.is(counter, 0);
        Decoder {
            ids,
            restarts: parts.control_later(is_first, PRIMING),
            is_primed: parts.control_later(parts.wires.one, PRIMING - 1),
        }
    }

    /// Tracks come in the order of [`Program::tracks`].
    pub fn next(&mut self, parts: &mut Parts, track: &Track) -> Decoded {
        let id = self.ids.pop().expect("each track has a number");
        let position = |format: &Format, field: usize| {
            format.codes[..field].iter().filter(|&&code| code == Code::Literal).count() as u32
        };
        let describe = |format: &Format| {
            let field = |field: usize| {
                let code = format.codes[field];
                [
                    (code >= Code::Next).into(),
                    (code == Code::Next).into(),
                    if code == Code::Literal { position(format, field) } else { 0 },
                ]
            };
            let flags = (0..u32::BITS).map(|flag| format.flags >> flag & 1);
            flags.chain((0..format.codes.len()).flat_map(field)).chain([format.literals.into()]).collect()
        };
        let mut columns = dictionary(parts, id, &track.formats.iter().map(describe).collect::<Vec<_>>());
        let taken = columns.pop().expect("it is described");
        let literals = self.literals(parts, track, taken);
        let (flags, fields) = columns.split_at(u32::BITS as usize);
        let field = |(&[changes, steps, position], bits): (&[Value; 3], u32)| {
            let ty = Type::unsigned(bits);
            if changes == parts.wires.zero {
                return parts.wires.constant(ty, 0);
            }
            let (field, wires) = (parts.wires.push(Cell::Register, ty, &[]), &mut *parts.wires);
            let (literal, stepped) =
                (wires.pick(position, &literals), wires.logic(Arith::Add, ty, &[field, wires.one]));
            let literal = wires.fit(literal, ty);
            let (next, enable) = (wires.select(steps, stepped, literal), wires.and(parts.enable, changes));
            wires.netlist.cells.connect(field, &[next, enable]);
            field
        };
        let fields = fields.as_chunks().0.iter().zip(track.field_bits).map(field).collect();
        let flag = |&flag: &Value| {
            let flag = parts.wires.and(flag, self.is_primed);
            parts.control_later(flag, 1)
        };
        Decoded { flags: flags.iter().map(flag).collect(), fields }
    }

    /// The next row's worth, of which so many are `taken` in this cycle. The list goes round without a break.
    fn literals(&self, parts: &mut Parts, track: &Track, taken: Value) -> Vec<Value> {
        let (bits, shift) = (track.literal_bits, track.row.ilog2());
        if track.literals.is_empty() {
            return vec![parts.wires.zero];
        }
        let wires = &mut *parts.wires;
        let offset =
            if shift == 0 { wires.zero } else { wires.state(Type::unsigned(shift), 0, "literal_at") };
        let end = wires.logic(Arith::Add, Type::unsigned(shift + 1), &[offset, taken]);
        if shift > 0 {
            let (next, moves) = (wires.field(end, 0, shift), wires.and(parts.enable, self.is_primed));
            wires.drive(offset, next, moves);
        }
        let is_spent = wires.field(end, shift, 1);
        let advances = wires.implies(self.is_primed, is_spent);
        let advances = wires.and(parts.enable, advances);
        let rows: Vec<Int> = track
            .literals
            .chunks(track.row)
            .map(|row| packed(row.iter().map(|&literal| (literal, bits))))
            .collect();
        let address = wires.pointer(rows.len() as u32, advances, "row_at");
        let fetched = parts.rom(rows, bits * track.row as u32, address, advances, None);
        let wires = &mut *parts.wires;
        let next = wires.register(fetched, advances);
        let rows = [wires.register(next, advances), next];
        let window: Vec<Value> = (0..2 * track.row)
            .map(|nth| wires.field(rows[nth / track.row], (nth % track.row) as u32 * bits, bits))
            .collect();
        window.windows(track.row).take(track.row).map(|options| wires.pick(offset, options)).collect()
    }
}

/// Each column of the row with this number, a cycle later. One that is always zero takes no memory.
fn dictionary(parts: &mut Parts, number: Value, rows: &[Vec<u32>]) -> Vec<Value> {
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column])
            .max()
            .filter(|&most| most > 0)
            .map_or(0, |most| bits_for(most.into()))
    };
    let widths: Vec<u32> = (0..rows[0].len()).map(width).collect();
    let entries = rows.iter().map(|row| packed(row.iter().copied().zip(widths.iter().copied()))).collect();
    let row = parts.rom(entries, widths.iter().sum(), number, parts.enable, Some(MemoryKind::Distributed));
    let starts = widths.iter().scan(0, |start, bits| Some(std::mem::replace(start, *start + bits)));
    starts.zip(&widths).map(|(from, &bits)| parts.wires.field(row, from, bits)).collect()
}

/// Numbers of these widths side by side, lowest first.
fn packed(numbers: impl Iterator<Item = (u32, u32)>) -> Int {
    let (mut bytes, mut pending, mut held) = (Vec::new(), 0u64, 0);
    for (number, bits) in numbers {
        (pending, held) = (pending | u64::from(number) << held, held + bits);
        while held >= 8 {
            bytes.push(pending as u8);
            (pending, held) = (pending >> 8, held - 8);
        }
    }
    bytes.push(pending as u8);
    Int::from_le_bytes(&bytes)
}
