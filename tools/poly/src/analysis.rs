//! Bounds a program's error, piece by piece, and moves its constants to make that bound less.

use tybec_ir::Type;

use crate::interval::{Interval, two_to};
use crate::polynomial::{Piece, Polynomial};
use crate::program::{Bounds, Op, Program, Step, fits};

/// Gappa rounds its own bounds, so the one that it is asked for is a little higher. It has this many bits.
const SLACK: f64 = 1.0 + 1.0 / 4096.0;
const BOUND_BITS: i32 = 12;
const MOST_MOVED: usize = 12;

pub struct Analysis<'a> {
    polynomial: &'a Polynomial,
    pieces: Vec<Piece>,
}

impl<'a> Analysis<'a> {
    pub fn new(polynomial: &'a Polynomial) -> Analysis<'a> {
        Analysis { polynomial, pieces: polynomial.pieces() }
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// Truncation errs one way only, which the constants can make up for. Returns the bound on the error, as
    /// `units * 2^-fraction`, unless a value may overflow.
    pub fn centre(&self, program: &mut Program) -> Option<(u32, i32)> {
        let mut error = self.error(program)?;
        // The last to be added act most directly.
        for position in self.constants(program).into_iter().rev().take(MOST_MOVED) {
            if error.middle().abs() < error.radius() / 64.0 {
                break;
            }
            let Some(nudged) = self.moved(program, position, 1).and_then(|nudged| self.error(&nudged)) else {
                continue;
            };
            let ideal = error.middle() / (error.middle() - nudged.middle());
            let unit = two_to(-program.steps[position].fraction);
            let tries = [ideal.floor(), ideal.ceil()].map(|units| units.clamp(-4096.0, 4096.0) as i128);
            let matters = (error.middle() - nudged.middle()).abs() > unit / 64.0;
            let tries = tries.map(|by| self.moved(program, position, by).filter(|_| by != 0 && matters));
            for better in tries.into_iter().flatten() {
                if let Some(less) = self.error(&better).filter(|less| less.magnitude() < error.magnitude()) {
                    (*program, error) = (better, less);
                }
            }
        }
        let bound = error.magnitude() * SLACK;
        let fraction = if bound > 0.0 { BOUND_BITS - bound.log2().ceil() as i32 } else { 0 };
        Some(((bound * two_to(fraction)).ceil() as u32, fraction))
    }

    /// Those that carry a value, by when they are read.
    fn constants(&self, program: &Program) -> Vec<usize> {
        let operands =
            program.steps.iter().flat_map(|step| step.operands()).map(|operand| operand.position());
        operands.filter(|&operand| matches!(program.steps[operand].op, Op::Constant { .. })).collect()
    }

    fn moved(&self, program: &Program, position: usize, by: i128) -> Option<Program> {
        let mut moved = program.clone();
        let Op::Constant { units, .. } = &mut moved.steps[position].op else { return None };
        *units += by;
        Some(moved)
    }

    /// `None` if a value may overflow.
    fn error(&self, program: &Program) -> Option<Interval> {
        let (steps, bits) = (&program.steps, self.polynomial.bits);
        let constant = |step: &Step| match step.op {
            Op::Constant { units, .. } => {
                Bounds::of_constant(&step.exact(self.polynomial), units, step.fraction)
            }
            _ => Bounds::default(),
        };
        let mut bounds: Vec<Bounds> = steps.iter().map(constant).collect();
        let (mut operations, mut error) = (program.obligations(), None);
        // Only whole numbers can tell whether these fit a word of over 53 bits.
        let holds = |units: i128, signed| Type::int(bits, signed).wrap(&units.into()) == units.into();
        let mut leaves_fit = true;
        operations.retain(|&(position, signed)| {
            let ends = match steps[position].op {
                Op::Constant { units, .. } => [units; 2],
                Op::Variable(group, nth) => self.polynomial.variables[group][nth].range,
                _ => return true,
            };
            leaves_fit &= ends.iter().all(|&end| holds(end, signed));
            false
        });
        for piece in self.pieces.iter().filter(|_| leaves_fit) {
            for (position, step) in steps.iter().enumerate() {
                bounds[position] = match step.op {
                    Op::Constant { .. } => continue,
                    Op::Variable(group, nth) => Bounds::of_input(piece[group][nth]),
                    _ => step.bounds(steps, step.fused(), &|operand| bounds[operand.position()], None),
                };
            }
            let fits = |&(position, signed): &(usize, bool)| {
                fits(bounds[position].value, bits, steps[position].fraction, signed)
            };
            if !operations.iter().all(fits) {
                return None;
            }
            let own = bounds[steps.len() - 1].error;
            error = Some(own.union(error.unwrap_or(own)));
        }
        error
    }
}
