<!-- The multiplier of Lattice's ECP5. Yosys infers none of the adders around it. -->
<architecture name="mult18x18d" format="1">
  <instruction name="mul" type="signed" inputs="18 18" output="36" area="4" nodes="mul dag 1 dag 2"/>
  <instruction name="mul" type="unsigned" inputs="18 18" output="36" area="4" nodes="mul dag 1 dag 2"/>
</architecture>
