//! Small circuits that each hold one primitive between registers.

use std::fmt::Write;

use anyhow::{Result, ensure};
use tybec_driver::cost::{Area, Family, Flow};
use tybec_driver::ir::target::Primitive;

use super::points::{Circuit, Points, TOP};

/// Out of reach, so that the router tries its hardest on every probe.
const CLOCK_MHZ: f64 = 400.0;
const SEEDS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Probe {
    Register,
    BlockRead,
    DistributedRead,
    Primitive(Primitive, u32),
}

/// The text of a device's `measured` section.
pub fn section(points: &Points, flow: &Flow, jobs: usize) -> Result<String> {
    let primitives = Primitive::ALL
        .iter()
        .flat_map(|&primitive| widths(primitive).iter().map(move |&bits| Probe::Primitive(primitive, bits)));
    let probes: Vec<Probe> =
        [Probe::Register, Probe::BlockRead, Probe::DistributedRead].into_iter().chain(primitives).collect();
    let circuit = |probe: &Probe| Circuit {
        name: probe.name(),
        verilog: probe.verilog(flow),
        clock_mhz: CLOCK_MHZ,
        seeds: SEEDS,
    };
    let measured = points.measure(&probes.iter().map(circuit).collect::<Vec<_>>(), flow, jobs)?;
    probes.iter().zip(&measured).try_for_each(|(probe, point)| probe.check(point.area()))?;
    let point =
        |probe: Probe| &measured[probes.iter().position(|&known| known == probe).expect("it was measured")];
    let register = point(Probe::Register).period_ps;
    let added = |probe| match probe {
        Probe::BlockRead if let Some(untimed) = &flow.untimed_ps => untimed.block_read,
        Probe::Primitive(Primitive::Multiply, _) if let Some(untimed) = &flow.untimed_ps => untimed.multiply,
        _ => point(probe).period_ps.saturating_sub(register).max(1),
    };
    // Yosys has no delays for some LUT RAMs. Reading one takes at least as long as a LUT of that many inputs.
    let least_read = if flow.part.is_some() { 0 } else { added(Probe::Primitive(Primitive::Mux4, 1)) };
    let mut text = format!(
        "register_ps = {register}\nblock_read_ps = {}\ndistributed_read_ps = {}\n\n# [bits, LUTs, picoseconds]\n[measured.primitives]\n",
        added(Probe::BlockRead),
        added(Probe::DistributedRead).max(least_read)
    );
    for primitive in Primitive::ALL {
        // A wider primitive that happened to route better is still taken to be no faster.
        let mut slowest = 0;
        let entry = |&bits: &u32| {
            slowest = added(Probe::Primitive(primitive, bits)).max(slowest);
            format!("[{bits}, {}, {slowest}]", point(Probe::Primitive(primitive, bits)).luts)
        };
        writeln!(
            text,
            "{} = [{}]",
            primitive.name(),
            widths(primitive).iter().map(entry).collect::<Vec<_>>().join(", ")
        )?;
    }
    Ok(text)
}

fn widths(primitive: Primitive) -> &'static [u32] {
    match primitive {
        Primitive::Multiply => &[16, 32],
        Primitive::Logic | Primitive::Mux2 | Primitive::Mux4 => &[1, 8, 32, 128],
        _ => &[2, 4, 8, 16, 32, 64, 128],
    }
}

impl Probe {
    fn name(self) -> String {
        match self {
            Probe::Register => "probe register".into(),
            Probe::BlockRead => "probe block_read".into(),
            Probe::DistributedRead => "probe distributed_read".into(),
            Probe::Primitive(primitive, bits) => format!("probe {} {bits}", primitive.name()),
        }
    }

    /// The operands' width, the result's, and the result.
    fn circuit(self) -> (u32, u32, String) {
        let (primitive, bits) = match self {
            Probe::Register => return (16, 16, "a".into()),
            Probe::BlockRead => return (16, 16, "read".into()),
            Probe::DistributedRead => return (16, 16, "memory[b[3:0]]".into()),
            Probe::Primitive(primitive, bits) => (primitive, bits),
        };
        // An odd constant with no long runs, which no bit of the circuit can skip.
        let constant =
            format!("{bits}'h{:x}", 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835_u128 >> (128 - bits) | 1);
        match primitive {
            Primitive::Logic => (bits, bits, "a ^ b".into()),
            Primitive::Add => (bits, bits, "a + b".into()),
            Primitive::AddConstant => (bits, bits, format!("a + {constant}")),
            Primitive::Equal => (bits, 1, "a == b".into()),
            Primitive::EqualConstant => (bits, 1, format!("a == {constant}")),
            Primitive::Less => (bits, 1, "a < b".into()),
            Primitive::LessConstant => (bits, 1, format!("a < {constant}")),
            Primitive::Mux2 => (bits, bits, "s[0] ? a : b".into()),
            Primitive::Mux4 => (bits, bits, "s[1] ? (s[0] ? a : b) : (s[0] ? c : d)".into()),
            Primitive::Multiply => (bits / 2, bits, "a * b".into()),
        }
    }

    fn verilog(self, flow: &Flow) -> String {
        let (operand, result, expression) = self.circuit();
        let memory = match self {
            Probe::BlockRead => {
                "(* ram_style = \"block\", no_rw_check *) reg [15:0] memory [0:1023];\n  reg [15:0] read;
  always @(posedge clk) begin if (s[0]) memory[a[9:0]] <= c; read <= memory[b[9:0]]; end"
            }
            Probe::DistributedRead if flow.family == Family::Ice40 => {
                "(* ram_style = \"registers\" *) reg [15:0] memory [0:15];\n  always @(posedge clk) if (s[0]) memory[a[3:0]] <= c;"
            }
            Probe::DistributedRead => {
                "(* ram_style = \"distributed\" *) reg [15:0] memory [0:15];\n  always @(posedge clk) if (s[0]) memory[a[3:0]] <= c;"
            }
            _ => "",
        };
        // A DSP block must not take the registers in: `keep` holds those before it, and a clear the one after.
        format!(
            "module {TOP} (input clk, clear, input [{0}:0] ai, bi, ci, di, input [1:0] si, output [{1}:0] out);
  (* keep *) reg [{0}:0] a, b, c, d;
  (* keep *) reg [1:0] s;
  (* keep *) reg [{1}:0] y;
  {memory}
  always @(posedge clk) begin a <= ai; b <= bi; c <= ci; d <= di; s <= si; end
  always @(posedge clk or posedge clear) if (clear) y <= 0; else y <= {expression};
  assign out = y;
endmodule
",
            operand - 1,
            result - 1
        )
    }

    /// Fails if synthesis has removed what the probe is there to measure.
    fn check(self, area: Area) -> Result<()> {
        let survives = match self {
            // A clear that is active low takes an inverter.
            Probe::Register => area.luts <= 1,
            Probe::BlockRead => area.brams > 0,
            Probe::DistributedRead => area.luts > 0 && area.brams == 0,
            Probe::Primitive(Primitive::Multiply, _) => area.dsps == 1,
            Probe::Primitive(..) => area.luts > 0,
        };
        ensure!(survives && area.ffs > self.circuit().1.into(), "{self:?} became {area:?}");
        Ok(())
    }
}

#[test]
#[ignore = "needs Yosys"]
fn synthesis_keeps_what_each_probe_measures() {
    let (primitives, flow) = (
        Primitive::ALL.map(|primitive| Probe::Primitive(primitive, widths(primitive)[1])),
        tybec_driver::Options::default().device.flow,
    );
    for probe in [Probe::Register, Probe::BlockRead, Probe::DistributedRead].into_iter().chain(primitives) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(format!("{TOP}.v")), probe.verilog(&flow)).unwrap();
        probe.check(tybec::synthesis::synthesize(folder.path(), TOP, &flow, None).unwrap().area).unwrap();
    }
}
