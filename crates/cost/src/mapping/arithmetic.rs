//! Adders, comparators and products as bits.

use tybec_ir::Value;

use super::flow::Chain;
use super::gates::{Bit, FALSE, Kind, TRUE};
use super::lower::{Adder, Lowering, Product};
use crate::Area;

impl Lowering<'_> {
    pub fn adder(&mut self, cell: Value, [a, b]: [Vec<Bit>; 2], subtracts: bool) -> Vec<Bit> {
        // Past the operands' own bits there is one for the carry, and then only its copies.
        let width = a.len().min(significant(&a).max(significant(&b)) + 1);
        // Low bits to which nothing is added pass by.
        let passed = b[..width - 1].iter().take_while(|&&bit| bit == FALSE).count();
        let mut result =
            [&a[..passed], &self.sum(&a[passed..width], &b[passed..width], subtracts, true)].concat();
        let is_unsigned = !subtracts && a[width - 1] == FALSE && b[width - 1] == FALSE;
        result.resize(a.len(), if is_unsigned { FALSE } else { result[width - 1] });
        if (!subtracts && self.flow.dsp.adder_bits.is_some()) || self.netlist.is_pre_adder(cell) {
            self.circuit.adders.insert(cell, Adder { operands: [a, b], result: result.clone() });
        }
        result
    }

    /// Unless the sums `are_read`, only the last is.
    fn sum(&mut self, a: &[Bit], b: &[Bit], subtracts: bool, are_read: bool) -> Vec<Bit> {
        let (circuit, chain, mut carry) = (&mut self.circuit, self.flow.chain, Bit::constant(subtracts));
        let is_logic = a.len() < self.flow.narrowest_chain;
        let bit = |(position, (&a, &b)): (usize, (&Bit, &Bit))| {
            let (gates, signed) = (&mut circuit.gates, b.inverted_if(subtracts));
            if is_logic {
                let differ = gates.xor(a, signed);
                let sum = gates.xor(differ, carry);
                carry = gates.mux(differ, carry, a);
                return sum;
            }
            let (inputs, luts) = match chain {
                Chain::Pairs => ([a, b, carry], 2 * usize::from(position % 2 == 0)),
                Chain::Singles => ([a, b, carry], 1 + usize::from(position == 0 && subtracts)),
                Chain::Sums => ([a, signed, carry], usize::from(are_read)),
                Chain::BesideLuts => ([gates.xor(a, signed), a, carry], 0),
            };
            carry = circuit.priced(Kind::Carry, inputs, Area { luts: luts as u64, ..Area::default() });
            carry
        };
        a.iter().zip(b).enumerate().map(bit).collect()
    }

    pub fn differ(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let gates = &mut self.circuit.gates;
        let differences: Vec<Bit> = a.iter().zip(b).map(|(&a, &b)| gates.xor(a, b)).collect();
        gates.any(&differences, self.device.lut_inputs as usize)
    }

    pub fn less(&mut self, mut a: Vec<Bit>, mut b: Vec<Bit>, is_signed: bool) -> Bit {
        // The signs compare the other way round.
        if let Some((a, b)) = a.last_mut().zip(b.last_mut()).filter(|_| is_signed) {
            std::mem::swap(a, b);
        }
        let (inputs, variables) =
            (self.device.lut_inputs as usize, a.iter().chain(&b).filter(|bit| !bit.is_constant()).count());
        if variables <= inputs || a.len() < self.flow.narrowest_chain {
            return self.less_in_logic(&a, &b, FALSE);
        }
        if self.flow.chain == Chain::BesideLuts {
            return self.less_by_groups(&a, &b, inputs * a.len() / variables.max(a.len()));
        }
        // A last bit that would take a cell of its own, or that is a sign, is left to logic.
        let in_chain =
            if self.flow.chain == Chain::Pairs { (a.len() - usize::from(is_signed)) & !1 } else { a.len() };
        let borrow = !self.sum(&a[..in_chain], &b[..in_chain], true, false)[in_chain - 1];
        self.less_in_logic(&a[in_chain..], &b[in_chain..], borrow)
    }

    fn less_in_logic(&mut self, a: &[Bit], b: &[Bit], if_equal: Bit) -> Bit {
        a.iter().zip(b).fold(if_equal, |lower, (&a, &b)| {
            let gates = &mut self.circuit.gates;
            let (wins, ties) = (gates.and(!a, b), gates.or(!a, b));
            let kept = gates.and(ties, lower);
            gates.or(wins, kept)
        })
    }

    /// Each group of so many bits tells the chain whether it is less, and whether equal.
    fn less_by_groups(&mut self, a: &[Bit], b: &[Bit], size: usize) -> Bit {
        if a.len().div_ceil(size) < self.flow.narrowest_chain {
            return self.less_in_logic(a, b, FALSE);
        }
        a.chunks(size).zip(b.chunks(size)).fold(TRUE, |carry, (a, b)| {
            let inputs = [!self.differ(a, b), self.less_in_logic(a, b, FALSE), carry];
            self.circuit.gates.push(Kind::Carry, inputs)
        })
    }

    pub fn product(&mut self, operands: [Vec<Bit>; 2], bits: u32) -> Vec<Bit> {
        let circuit = &mut self.circuit;
        let operands = operands.map(|bits| {
            bits.into_iter()
                .map(|bit| circuit.gates.push(Kind::Pins, [bit, FALSE, FALSE]))
                .collect::<Vec<_>>()
        });
        let pins = circuit.gates.pins(operands.concat());
        let block = circuit.priced(Kind::Pins, [pins, FALSE, FALSE], Area { dsps: 1, ..Area::default() });
        let result: Vec<Bit> =
            (0..bits).map(|_| circuit.gates.push(Kind::Product, [block, FALSE, FALSE])).collect();
        circuit.products.push(Product { operands, result: result.clone() });
        result
    }
}

/// The bits that are left without high zeros or copies of the sign.
pub fn significant(bits: &[Bit]) -> usize {
    let Some(&top) = bits.last() else { return 0 };
    bits.iter().rposition(|&bit| bit != top).map_or(0, |last| last + 1) + usize::from(top != FALSE)
}
