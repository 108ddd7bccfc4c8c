<!-- Arm's Cortex-M4F. A division takes 2 to 12 cycles, and is given the most. -->
<architecture name="cortex-m4" format="1">
  <instruction name="add" type="signed" output="32" latency="1" nodes="add dag 1 dag 2"/>
  <instruction name="sub" type="signed" output="32" latency="1" nodes="sub dag 1 dag 2"/>
  <instruction name="and" type="signed" output="32" latency="1" nodes="and dag 1 dag 2"/>
  <instruction name="orr" type="signed" output="32" latency="1" nodes="or dag 1 dag 2"/>
  <instruction name="eor" type="signed" output="32" latency="1" nodes="xor dag 1 dag 2"/>
  <instruction name="lsl" type="signed" output="32" latency="1" nodes="shl dag 1 dag 2"/>
  <instruction name="asr" type="signed" output="32" latency="1" nodes="shr dag 1 dag 2"/>
  <instruction name="lsr" type="unsigned" output="32" latency="1" nodes="shr dag 1 dag 2"/>
  <instruction name="neg" type="signed" output="32" latency="1" nodes="neg dag 1"/>
  <instruction name="mvn" type="signed" output="32" latency="1" nodes="not dag 1"/>
  <instruction name="bic" type="signed" output="32" latency="1" nodes="and dag 1 not dag 2"/>
  <instruction name="orn" type="signed" output="32" latency="1" nodes="or dag 1 not dag 2"/>
  <!-- The second operand may be shifted. -->
  <instruction name="add.lsl" type="signed" output="32" latency="1" nodes="add dag 1 shl dag 2 imm 1 31"/>
  <instruction name="add.asr" type="signed" output="32" latency="1" nodes="add dag 1 shr dag 2 imm 1 31"/>
  <instruction name="add.lsr" type="unsigned" output="32" latency="1" nodes="add dag 1 shr dag 2 imm 1 31"/>
  <instruction name="sub.lsl" type="signed" output="32" latency="1" nodes="sub dag 1 shl dag 2 imm 1 31"/>
  <instruction name="sub.asr" type="signed" output="32" latency="1" nodes="sub dag 1 shr dag 2 imm 1 31"/>
  <instruction name="sub.lsr" type="unsigned" output="32" latency="1" nodes="sub dag 1 shr dag 2 imm 1 31"/>
  <instruction name="and.lsl" type="signed" output="32" latency="1" nodes="and dag 1 shl dag 2 imm 1 31"/>
  <instruction name="and.asr" type="signed" output="32" latency="1" nodes="and dag 1 shr dag 2 imm 1 31"/>
  <instruction name="and.lsr" type="unsigned" output="32" latency="1" nodes="and dag 1 shr dag 2 imm 1 31"/>
  <instruction name="orr.lsl" type="signed" output="32" latency="1" nodes="or dag 1 shl dag 2 imm 1 31"/>
  <instruction name="orr.asr" type="signed" output="32" latency="1" nodes="or dag 1 shr dag 2 imm 1 31"/>
  <instruction name="orr.lsr" type="unsigned" output="32" latency="1" nodes="or dag 1 shr dag 2 imm 1 31"/>
  <instruction name="eor.lsl" type="signed" output="32" latency="1" nodes="xor dag 1 shl dag 2 imm 1 31"/>
  <instruction name="eor.asr" type="signed" output="32" latency="1" nodes="xor dag 1 shr dag 2 imm 1 31"/>
  <instruction name="eor.lsr" type="unsigned" output="32" latency="1" nodes="xor dag 1 shr dag 2 imm 1 31"/>
  <instruction name="rsb.lsl" type="signed" output="32" latency="1" nodes="sub shl dag 2 imm 1 31 dag 1"/>
  <instruction name="rsb.asr" type="signed" output="32" latency="1" nodes="sub shr dag 2 imm 1 31 dag 1"/>
  <instruction name="rsb.lsr" type="unsigned" output="32" latency="1" nodes="sub shr dag 2 imm 1 31 dag 1"/>
  <instruction name="mul" type="signed" output="32" latency="1" area="8" nodes="mul dag 1 dag 2"/>
  <instruction name="mla" type="signed" output="32" latency="2" area="8" nodes="add mul dag 1 dag 2 dag 3"/>
  <instruction name="mls" type="signed" output="32" latency="2" area="8" nodes="sub dag 3 mul dag 1 dag 2"/>
  <instruction name="smmul" type="signed" output="32" latency="1" area="8" nodes="mulh dag 1 dag 2"/>
  <instruction name="smmla" type="signed" output="32" latency="1" area="8" nodes="add mulh dag 1 dag 2 dag 3"/>
  <instruction name="smmls" type="signed" output="32" latency="1" area="8" rounding="once" nodes="sub dag 3 mulh dag 1 dag 2"/>
  <instruction name="umull" type="unsigned" output="32" latency="1" area="8" nodes="mulh dag 1 dag 2"/>
  <instruction name="sdiv" type="signed" output="32" latency="12" area="16" nodes="div dag 1 dag 2"/>
  <instruction name="udiv" type="unsigned" output="32" latency="12" area="16" nodes="div dag 1 dag 2"/>
  <instruction name="vadd" type="float" output="32" latency="1" area="4" nodes="add dag 1 dag 2"/>
  <instruction name="vsub" type="float" output="32" latency="1" area="4" nodes="sub dag 1 dag 2"/>
  <instruction name="vmul" type="float" output="32" latency="1" area="8" nodes="mul dag 1 dag 2"/>
  <instruction name="vdiv" type="float" output="32" latency="14" area="16" nodes="div dag 1 dag 2"/>
  <instruction name="vsqrt" type="float" output="32" latency="14" area="16" nodes="sqrt dag 1"/>
  <instruction name="vneg" type="float" output="32" latency="1" nodes="neg dag 1"/>
  <instruction name="vabs" type="float" output="32" latency="1" nodes="abs dag 1"/>
  <instruction name="vmla" type="float" output="32" latency="3" area="12" nodes="add mul dag 1 dag 2 dag 3"/>
  <instruction name="vmls" type="float" output="32" latency="3" area="12" nodes="sub dag 3 mul dag 1 dag 2"/>
  <instruction name="vfma" type="float" output="32" latency="3" area="11" rounding="once" nodes="add mul dag 1 dag 2 dag 3"/>
  <instruction name="vfms" type="float" output="32" latency="3" area="11" rounding="once" nodes="sub dag 3 mul dag 1 dag 2"/>
</architecture>
