//! Fits a device's model to measured circuits.
//!
//! Both searches minimise the mean relative error, which a few odd circuits cannot pull far, plus a little for
//! straying from the first guess, which settles whatever the circuits leave open.

use std::fmt::Write;

use tybec_driver::cost::{Delays, Device, LUT_CLASSES, Mapping, Model};
use tybec_driver::ir::target::Primitive;

use super::points::Point;

const STRAYING: f64 = 0.01;
/// Smaller circuits would be all noise.
const LEAST_LUTS: u64 = 100;

/// The text of a device's `model` section.
pub fn section(device: &Device, circuits: &[(Mapping, Point)]) -> String {
    let weights = lut_weights(device, circuits).map(|weight| format!("{weight:.3}")).join(", ");
    let mut text = format!("lut_weights = [{weights}]\n");
    if device.flow.part.is_some() {
        text += "\n[model.delays_ps]\n";
        for (name, delay) in serde_json::json!(delays(device, circuits)).as_object().into_iter().flatten() {
            writeln!(text, "{name} = {:.0}", delay.as_f64().unwrap_or(0.0))
                .expect("writing to memory succeeds");
        }
    }
    text
}

fn mean_error(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    (ratios.len() as f64).recip() * ratios.map(|ratio| ratio.ln().abs()).sum::<f64>()
}

fn lut_weights(device: &Device, circuits: &[(Mapping, Point)]) -> [f64; LUT_CLASSES] {
    let large = circuits.iter().filter(|(_, point)| point.luts >= LEAST_LUTS);
    let totals: Vec<_> = large.map(|(mapping, point)| (mapping.total(), point.luts as f64)).collect();
    descend(first_weights(device), [1.0; LUT_CLASSES], |&lut_weights| {
        let model = Model { lut_weights, delays_ps: None };
        mean_error(
            totals
                .iter()
                .map(|(parts, luts)| (parts.fixed.luts as f64 + model.logic_luts(&parts.luts)) / luts),
        )
    })
}

fn delays(device: &Device, circuits: &[(Mapping, Point)]) -> Delays {
    let as_delays = |numbers: &[f64; 14]| {
        let mut delays = Delays::default();
        delays.each_mut().into_iter().zip(numbers).for_each(|(delay, number)| *delay = *number);
        delays
    };
    let first = first_delays(device).each_mut().map(|delay| *delay);
    as_delays(&descend(first, first, |numbers| {
        let delays = as_delays(numbers);
        mean_error(
            circuits
                .iter()
                .map(|(mapping, point)| mapping.longest_path(&delays).0 / f64::from(point.period_ps)),
        )
    }))
}

/// A LUT of more inputs than the device's takes two for each.
fn first_weights(device: &Device) -> [f64; LUT_CLASSES] {
    std::array::from_fn(|class| {
        if class + 1 == LUT_CLASSES {
            0.0
        } else {
            f64::from(1 << (class as u32 + 1).saturating_sub(device.lut_inputs))
        }
    })
}

/// From the probes.
fn first_delays(device: &Device) -> Delays {
    let target = device.target(device.default_clock_mhz);
    let added = |primitive, bits| f64::from(target.delay(Some((primitive, bits))) - device.congestion_ps);
    let (level, carry_bit) =
        (added(Primitive::Logic, 8), (added(Primitive::Add, 128) - added(Primitive::Add, 32)) / 96.0);
    let [block_read, distributed_read] = [target.memory.block_read, target.memory.distributed_read]
        .map(|read| f64::from(read - device.congestion_ps));
    // A LUT beside its flip-flop needs no net, so a level of logic costs about one.
    let net = level;
    Delays {
        register: (f64::from(target.register_overhead) - net).max(level / 4.0),
        lut: level / 3.0,
        wide_lut: level / 4.0,
        carry: (added(Primitive::Add, 32) - 32.0 * carry_bit - net).max(level / 4.0),
        carry_bit,
        dsp: (added(Primitive::Multiply, 32) - net).max(level),
        block_read,
        distributed_read: distributed_read / 2.0,
        net,
        net_fanout: net / 5.0,
        net_size: net / 20.0,
        net_dsps: net / 5.0,
        net_memory: net / 4.0,
        net_control: net / 4.0,
    }
}

/// A random walk downhill, seeded, in ever smaller steps of each number's `scale`. No number goes below zero.
fn descend<const N: usize>(first: [f64; N], scales: [f64; N], error: impl Fn(&[f64; N]) -> f64) -> [f64; N] {
    const TRIES: u32 = 3000;
    let loss = |numbers: &[f64; N]| {
        let strayed: f64 = (0..N).map(|nth| ((numbers[nth] - first[nth]) / scales[nth]).powi(2)).sum();
        error(numbers) + STRAYING * strayed / N as f64
    };
    let (mut rng, mut best) = (fastrand::Rng::with_seed(1), (first, loss(&first)));
    for attempt in 0..TRIES {
        let (step, mut numbers) = (0.5 * 0.02f64.powf(f64::from(attempt) / f64::from(TRIES)), best.0);
        for nth in (0..rng.usize(1..4)).map(|_| rng.usize(..N)).collect::<Vec<_>>() {
            numbers[nth] = (numbers[nth] + step * scales[nth] * (2.0 * rng.f64() - 1.0)).max(0.0);
        }
        best = Some((numbers, loss(&numbers))).filter(|tried| tried.1 < best.1).unwrap_or(best);
    }
    best.0
}
