<!-- The ST231, and the two instructions that CGPE's authors propose for it. -->
<architecture name="st231-mulacc" format="1" issue="4" multipliers="2">
  <instruction name="add" type="signed" output="32" latency="1" nodes="add dag 1 dag 2"/>
  <instruction name="sub" type="signed" output="32" latency="1" nodes="sub dag 1 dag 2"/>
  <instruction name="and" type="signed" output="32" latency="1" nodes="and dag 1 dag 2"/>
  <instruction name="or" type="signed" output="32" latency="1" nodes="or dag 1 dag 2"/>
  <instruction name="xor" type="signed" output="32" latency="1" nodes="xor dag 1 dag 2"/>
  <instruction name="shl" type="signed" output="32" latency="1" nodes="shl dag 1 dag 2"/>
  <instruction name="shr" type="signed" output="32" latency="1" nodes="shr dag 1 dag 2"/>
  <instruction name="shru" type="unsigned" output="32" latency="1" nodes="shr dag 1 dag 2"/>
  <instruction name="min" type="signed" output="32" latency="1" nodes="min dag 1 dag 2"/>
  <instruction name="max" type="signed" output="32" latency="1" nodes="max dag 1 dag 2"/>
  <instruction name="minu" type="unsigned" output="32" latency="1" nodes="min dag 1 dag 2"/>
  <instruction name="maxu" type="unsigned" output="32" latency="1" nodes="max dag 1 dag 2"/>
  <instruction name="cmpeq" type="signed" output="32" latency="1" nodes="eq dag 1 dag 2"/>
  <instruction name="cmpne" type="signed" output="32" latency="1" nodes="ne dag 1 dag 2"/>
  <instruction name="cmplt" type="signed" output="32" latency="1" nodes="lt dag 1 dag 2"/>
  <instruction name="cmpltu" type="unsigned" output="32" latency="1" nodes="lt dag 1 dag 2"/>
  <instruction name="cmple" type="signed" output="32" latency="1" nodes="le dag 1 dag 2"/>
  <instruction name="cmpleu" type="unsigned" output="32" latency="1" nodes="le dag 1 dag 2"/>
  <instruction name="slct" type="signed" output="32" latency="1" nodes="select dag 1 dag 2 dag 3"/>
  <instruction name="mul32" type="signed" output="32" latency="3" area="8" nodes="mul dag 1 dag 2"/>
  <instruction name="mul64h" type="signed" output="32" latency="3" area="8" nodes="mulh dag 1 dag 2"/>
  <instruction name="mul64hu" type="unsigned" output="32" latency="3" area="8" nodes="mulh dag 1 dag 2"/>
  <instruction name="shadd" type="signed" output="32" latency="1" nodes="add shl dag 1 imm 1 4 dag 2"/>
  <!-- Shift right and add. -->
  <instruction name="shradd" type="signed" output="32" latency="1" nodes="add shr dag 1 imm 1 4 dag 2"/>
  <instruction name="shraddu" type="unsigned" output="32" latency="1" nodes="add shr dag 1 imm 1 4 dag 2"/>
  <!-- (a * b) + (c >> n), with one final rounding. -->
  <instruction name="mulacc" type="signed" output="32" latency="3" area="10" rounding="once" nodes="add mulh dag 1 dag 2 shr dag 3 imm 1 31"/>
  <instruction name="mulaccu" type="unsigned" output="32" latency="3" area="10" rounding="once" nodes="add mulh dag 1 dag 2 shr dag 3 imm 1 31"/>
  <!-- The same with no shift, which leaves nothing more to round. -->
  <instruction name="mulacc0" type="signed" output="32" latency="3" area="10" nodes="add mulh dag 1 dag 2 dag 3"/>
  <instruction name="mulacc0u" type="unsigned" output="32" latency="3" area="10" nodes="add mulh dag 1 dag 2 dag 3"/>
</architecture>
