"""Prints a DSLX function as pipelined Verilog. The arguments are FILE FUNCTION STAGES."""

import sys
from pathlib import Path

import xls


def pipeline(source: Path, function: str, stages: int) -> str:
    ir = xls.convert_dslx_to_ir(source.read_text(), source.name, source.stem)
    optimized = xls.optimize_ir(ir, xls.mangle_dslx_name(source.stem, function))
    result = xls.parse_ir_package(optimized).schedule_and_codegen(
        generator="pipeline",
        pipeline_stages=stages,
        # XLS comes with no delay model for an FPGA.
        with_delay_model=True,
        delay_model="sky130",
        flop_inputs=True,
        flop_outputs=True,
        module_name=function,
        use_system_verilog=False,
    )
    return str(result.get_verilog_text())


if __name__ == "__main__":
    file, function, stages = sys.argv[1:]
    print(pipeline(Path(file), function, int(stages)))
