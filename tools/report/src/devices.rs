//! The list of built-in devices, boards and instruction sets.

use tybec_driver::cost::{Board, Device};
use tybec_driver::isel::InstructionSet;

use crate::figures::{grouped, table};

pub fn devices() -> String {
    let header = |names: &[&str]| names.iter().map(|&name| name.into()).collect::<Vec<String>>();
    let mut devices =
        vec![header(&["device", "LUTs", "flip-flops", "DSPs", "block RAMs", "default MHz", "clock figures"])];
    for device in Device::BUILT_IN.iter().filter_map(|known| Device::built_in(known.0)) {
        let checked =
            if device.clock_checked { "from place and route" } else { "never checked by place and route" };
        let figures =
            device.capacity.to_array().map(grouped).into_iter().chain([device.default_clock_mhz.to_string()]);
        devices.push([device.name].into_iter().chain(figures).chain([checked.into()]).collect());
    }
    let mut boards = vec![header(&["board", "device", "host GB/s", "DRAM GB/s"])];
    for board in Board::BUILT_IN.iter().filter_map(|known| Board::built_in(known.0)) {
        let dram = board.dram_gb_s.map_or("none".into(), |rate| rate.to_string());
        boards.push(vec![board.name, board.device, board.host_gb_s.to_string(), dram]);
    }
    let (devices, boards) = (table("<>>>>><", &devices), table("<<>>", &boards));
    let sets = InstructionSet::BUILT_IN.map(|known| known.0).join(", ");
    format!(
        "{devices}\n{boards}\n  instruction sets: {sets}\n\n`tybec devices NAME` prints a file, which says where its numbers come from.\n"
    )
}
