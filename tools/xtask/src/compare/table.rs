//! The results, in Markdown.

use tybec_driver::cost::Area;
use tybec_report::grouped;

use super::Circuit;
use super::kernel::Kernel;

pub const HEAD: &str = "\
| Kernel | Tool | Latency | LUTs | Flip-flops | DSPs | Block RAMs | MHz | MHz per 1,000 LUTs |
|---|---|---|---|---|---|---|---|---|";

pub fn row(kernel: Kernel, circuit: &Circuit, area: Area, mhz: f64) -> String {
    let counts = [circuit.latency, area.luts, area.ffs, area.dsps, area.brams].map(grouped).join(" | ");
    let mhz_per_1000_luts = 1e3 * mhz / area.luts as f64;
    format!("| {} | {} | {counts} | {mhz:.1} | {mhz_per_1000_luts:.1} |", kernel.name(), circuit.tool)
}
