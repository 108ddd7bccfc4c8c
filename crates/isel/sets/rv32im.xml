<!-- RISC-V's base integer set, with multiplication. The standard gives no latencies: these are those of a small pipelined core. -->
<architecture name="rv32im" format="1">
  <instruction name="add" type="signed" output="32" latency="1" nodes="add dag 1 dag 2"/>
  <instruction name="sub" type="signed" output="32" latency="1" nodes="sub dag 1 dag 2"/>
  <instruction name="and" type="signed" output="32" latency="1" nodes="and dag 1 dag 2"/>
  <instruction name="or" type="signed" output="32" latency="1" nodes="or dag 1 dag 2"/>
  <instruction name="xor" type="signed" output="32" latency="1" nodes="xor dag 1 dag 2"/>
  <instruction name="sll" type="signed" output="32" latency="1" nodes="shl dag 1 dag 2"/>
  <instruction name="sra" type="signed" output="32" latency="1" nodes="shr dag 1 dag 2"/>
  <instruction name="srl" type="unsigned" output="32" latency="1" nodes="shr dag 1 dag 2"/>
  <instruction name="neg" type="signed" output="32" latency="1" nodes="neg dag 1"/>
  <instruction name="not" type="signed" output="32" latency="1" nodes="not dag 1"/>
  <instruction name="slt" type="signed" output="32" latency="1" nodes="lt dag 1 dag 2"/>
  <instruction name="sltu" type="unsigned" output="32" latency="1" nodes="lt dag 1 dag 2"/>
  <instruction name="mul" type="signed" output="32" latency="3" area="8" nodes="mul dag 1 dag 2"/>
  <instruction name="mulh" type="signed" output="32" latency="3" area="8" nodes="mulh dag 1 dag 2"/>
  <instruction name="mulhu" type="unsigned" output="32" latency="3" area="8" nodes="mulh dag 1 dag 2"/>
  <instruction name="mulhsu" type="signed" output="32" latency="3" area="8" nodes="mulhsu dag 1 dag 2"/>
  <instruction name="div" type="signed" output="32" latency="34" area="16" nodes="div dag 1 dag 2"/>
  <instruction name="divu" type="unsigned" output="32" latency="34" area="16" nodes="div dag 1 dag 2"/>
  <instruction name="rem" type="signed" output="32" latency="34" area="16" nodes="rem dag 1 dag 2"/>
  <instruction name="remu" type="unsigned" output="32" latency="34" area="16" nodes="rem dag 1 dag 2"/>
</architecture>
