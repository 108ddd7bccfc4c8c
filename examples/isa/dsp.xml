<!-- Instructions on the integer registers, which a compiler can select by itself. -->
<architecture name="dsp" opcodes="custom-1">
  <instruction name="mac" type="signed" output="64" nodes="add mul dag 1 dag 2 dag 3" latency="3"/>
  <instruction name="macw" type="signed" output="32" nodes="add mul dag 1 dag 2 dag 3" latency="3"/>
  <instruction name="sradd" type="signed" output="64" nodes="add shr dag 1 imm 0 63 dag 2"/>
  <operation name="addcmul" summary="a * b + c, element by element." tensors="a[i], b[i], c[i] -> [i]"
             instructions="mac macw"/>
</architecture>
