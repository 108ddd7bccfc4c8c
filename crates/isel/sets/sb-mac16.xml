<!-- The DSP block of Lattice's iCE40 UltraPlus, as Yosys infers it. -->
<architecture name="sb-mac16" format="1">
  <instruction name="mul" type="signed" inputs="16 16" output="32" area="4" nodes="mul dag 1 dag 2"/>
  <instruction name="mul_add" type="signed" inputs="16 16 32" output="32" area="4" nodes="add mul dag 1 dag 2 dag 3"/>
  <instruction name="mul" type="unsigned" inputs="16 16" output="32" area="4" nodes="mul dag 1 dag 2"/>
  <instruction name="mul_add" type="unsigned" inputs="16 16 32" output="32" area="4" nodes="add mul dag 1 dag 2 dag 3"/>
</architecture>
