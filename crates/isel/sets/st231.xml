<!-- STMicroelectronics' ST231, with the latencies of CGPE's authors. Areas are only relative. -->
<architecture name="st231" format="1" issue="4" multipliers="2">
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
</architecture>
