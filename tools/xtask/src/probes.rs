//! Small circuits that each hold one primitive between registers.

use std::collections::BTreeMap;

use anyhow::ensure;
use tybec::synthesis;
use tybec_driver::ir::target::Primitive;

pub const TOP: &str = "probe";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Probe {
    Register,
    BlockRead,
    DistributedRead,
    Primitive(Primitive, u32),
}

pub fn widths(primitive: Primitive) -> &'static [u32] {
    match primitive {
        Primitive::Multiply => &[16, 32],
        Primitive::Logic | Primitive::Mux2 | Primitive::Mux4 => &[1, 8, 32, 128],
        _ => &[2, 4, 8, 16, 32, 64, 128],
    }
}

impl Probe {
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

    pub fn verilog(self) -> String {
        let (operand, result, expression) = self.circuit();
        let memory = match self {
            Probe::BlockRead => {
                "(* ram_style = \"block\", no_rw_check *) reg [15:0] memory [0:1023];\n  reg [15:0] read;
  always @(posedge clk) begin if (s[0]) memory[a[9:0]] <= c; read <= memory[b[9:0]]; end"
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
    pub fn check(self, cells: &BTreeMap<String, u64>) -> anyhow::Result<()> {
        let (area, (_, result, _)) = (synthesis::area(cells), self.circuit());
        let survives = match self {
            Probe::Register => area.luts == 0,
            Probe::BlockRead => area.brams == 1,
            Probe::DistributedRead => area.luts > 0 && area.brams == 0,
            Probe::Primitive(Primitive::Multiply, _) => area.dsps == 1,
            Probe::Primitive(..) => area.luts > 0 || cells.contains_key("CARRY4"),
        };
        ensure!(survives && area.ffs > result.into(), "{self:?} became {cells:?}");
        Ok(())
    }
}

#[test]
#[ignore = "needs Yosys"]
fn synthesis_keeps_what_each_probe_measures() {
    let primitives = Primitive::ALL.map(|primitive| Probe::Primitive(primitive, widths(primitive)[1]));
    for probe in [Probe::Register, Probe::BlockRead, Probe::DistributedRead].into_iter().chain(primitives) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(format!("{TOP}.v")), probe.verilog()).unwrap();
        probe
            .check(&synthesis::yosys(folder.path(), TOP, tybec_driver::cost::Family::Ecp5, "").unwrap())
            .unwrap();
    }
}
