//! The ports: in the module's header, and described in JSON.

use std::io::{self, Write};

use serde_json::{Map, Value as Json, json};
use tybec_ir::netlist::{Netlist, Pipeline, Port, Role, Signal};
use tybec_ir::shell::{Bus, Shell, Slot};
use tybec_ir::{Array, Feed, Interface, Iteration, Stream};

/// The `X_INTERFACE` attributes let Vivado's block designer group the ports. Other tools ignore them.
pub fn header(pipeline: &Pipeline, top: &str, out: &mut dyn Write) -> io::Result<()> {
    let (interface, protocol, netlist) = (&pipeline.interface, pipeline.protocol, &pipeline.netlist);
    let is_data = |role: &Role| {
        matches!(role, Role::Read(_, Signal::Data) | Role::Write(_, Signal::Data) | Role::Host(Bus::WData))
    };
    let buses: Vec<String> = netlist
        .ports
        .iter()
        .map(|port| port.role)
        .filter(is_data)
        .map(|role| role.bundle(interface, protocol))
        .collect();
    let reset = Role::Reset.name(interface, protocol);
    writeln!(out, "module {top} (")?;
    writeln!(out, "  (* X_INTERFACE_INFO = \"xilinx.com:signal:clock:1.0 clk CLK\" *)")?;
    writeln!(
        out,
        "  (* X_INTERFACE_PARAMETER = \"ASSOCIATED_BUSIF {}, ASSOCIATED_RESET {reset}\" *)",
        buses.join(":")
    )?;
    write!(out, "  input  wire clk")?;
    for port in &netlist.ports {
        writeln!(out, ",")?;
        match port.role {
            Role::Reset => {
                writeln!(out, "  (* X_INTERFACE_INFO = \"xilinx.com:signal:reset:1.0 {reset} RST\" *)")?;
                writeln!(
                    out,
                    "  (* X_INTERFACE_PARAMETER = \"POLARITY ACTIVE_{}\" *)",
                    if protocol.reset_low { "LOW" } else { "HIGH" }
                )?;
            }
            Role::Scalar(_) | Role::Done => {}
            Role::Host(wire) => {
                let (bus, wire) = (port.role.bundle(interface, protocol), wire.name().to_uppercase());
                writeln!(out, "  (* X_INTERFACE_INFO = \"xilinx.com:interface:aximm:1.0 {bus} {wire}\" *)")?;
            }
            Role::Read(_, signal) | Role::Write(_, signal) => {
                let (bus, wire) = (port.role.bundle(interface, protocol), signal.name().to_uppercase());
                writeln!(out, "  (* X_INTERFACE_INFO = \"xilinx.com:interface:axis:1.0 {bus} {wire}\" *)")?;
            }
        }
        write!(out, "{}", declaration(netlist, port, &port.role.name(interface, protocol)))?;
    }
    writeln!(out, "\n);")
}

pub fn declaration(netlist: &Netlist, port: &Port, name: &str) -> String {
    let direction = if port.role.is_output() { "output" } else { "input " };
    format!("  {direction} wire {}{name}", range(netlist.cells.bits(port.cell)))
}

pub fn range(bits: u32) -> String {
    if bits > 1 { format!("[{}:0] ", bits - 1) } else { String::new() }
}

/// What a host needs in order to drive the core. `docs/hardware.md` describes it.
pub fn ports_json(pipeline: &Pipeline, iteration: &Iteration, top: &str) -> String {
    let (interface, protocol) = (&pipeline.interface, pipeline.protocol);
    let name = |role: Role| role.name(interface, protocol);
    let stream = |stream: &Stream, memory: &Array, role: &dyn Fn(Signal) -> Role| {
        let present = Signal::ALL
            .into_iter()
            .filter(|&signal| pipeline.netlist.ports.iter().any(|port| port.role == role(signal)));
        let (elements, per) = stream.length.rate();
        json!({
            "name": stream.name,
            "type": stream.ty.to_string(),
            "bits": stream.ty.bits(),
            "tdata_bits": stream.data_bits(),
            "lanes": stream.lanes,
            "elements": stream.length.count(),
            "rate": stream.length.is_endless().then_some([elements, per]),
            "line": protocol.line_of(stream),
            "memory": { "name": memory.name, "size": memory.size, "start": stream.start, "stride": stream.stride },
            "ports": present.map(|signal| (signal.name().into(), name(role(signal)).into())).collect::<Map<String, Json>>(),
        })
    };
    let reads = interface.reads.iter().zip(0..).map(|(read, index)| {
        stream(read, &interface.inputs[read.array], &|signal| Role::Read(index, signal))
    });
    let writes = interface.writes.iter().zip(0..).map(|(write, index)| {
        stream(write, &interface.outputs[write.array], &|signal| Role::Write(index, signal))
    });
    let scalars = interface.scalars().map(|(index, Array { name: scalar, ty, .. })| {
        json!({ "name": scalar, "type": ty.to_string(), "bits": ty.bits(), "port": name(Role::Scalar(index as u32)), "port_bits": ty.storage_bits() })
    });
    let feed = |feed: &Feed| json!({ "output": interface.outputs[feed.output].name, "input": interface.inputs[feed.input].name });
    let mut description = json!({
        "format": 1,
        "top": top,
        "clock": "clk",
        "reset": { "port": name(Role::Reset), "active": if protocol.reset_low { "low" } else { "high" } },
        "chain": iteration.chain,
        "feeds": iteration.feeds.iter().map(feed).collect::<Vec<_>>(),
    });
    match &pipeline.shell {
        Some(shell) => description["shell"] = address_map(shell, interface),
        None => {
            description["stalls"] = (!protocol.no_stall).into();
            description["inputs"] = reads.collect();
            description["scalars"] = scalars.collect();
            description["outputs"] = writes.collect();
        }
    }
    format!("{description:#}\n")
}

fn address_map(shell: &Shell, interface: &Interface) -> Json {
    let slots = |arrays: &[Array], slots: &[Slot]| -> Json {
        let slot = |(Array { name, ty, .. }, slot): (&Array, &Slot)| {
            let Slot { base, elements, lanes, words } = slot;
            json!({ "name": name, "type": ty.to_string(), "base": base, "elements": elements, "lanes": lanes, "words": words })
        };
        arrays.iter().zip(slots).map(slot).collect()
    };
    json!({
        "address_bits": shell.address_bits,
        "registers": { "control": Shell::CONTROL, "iterations": Shell::ITERATIONS, "sweeps": Shell::SWEEPS },
        "inputs": slots(&interface.inputs, &shell.inputs),
        "outputs": slots(&interface.outputs, &shell.outputs),
    })
}
