<!-- Contraction, for every float format. The areas make it fuse a product only if nothing else reads it. -->
<architecture name="fma" format="1">
  <instruction name="add" type="float" area="2" nodes="add dag 1 dag 2"/>
  <instruction name="sub" type="float" area="2" nodes="sub dag 1 dag 2"/>
  <instruction name="mul" type="float" area="4" nodes="mul dag 1 dag 2"/>
  <instruction name="madd" type="float" area="5" rounding="once" nodes="add dag 3 mul dag 1 dag 2"/>
  <instruction name="nmadd" type="float" area="5" rounding="once" nodes="sub dag 3 mul dag 1 dag 2"/>
  <instruction name="msub" type="float" area="5" rounding="once" nodes="sub mul dag 1 dag 2 dag 3"/>
</architecture>
