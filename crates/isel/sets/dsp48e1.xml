<!-- The DSP block of AMD's 7 series, as Yosys infers it. The pre-adder has 25 bits, so its inputs get 24. -->
<architecture name="dsp48e1" format="1">
  <instruction name="mul" type="signed" inputs="25 18" output="48" area="4" nodes="mul dag 1 dag 2"/>
  <instruction name="mul_add" type="signed" inputs="25 18 48" output="48" area="4" nodes="add mul dag 1 dag 2 dag 3"/>
  <instruction name="add_mul" type="signed" inputs="24 24 18" output="48" area="4" nodes="mul add dag 1 dag 2 dag 3"/>
  <instruction name="sub_mul" type="signed" inputs="24 24 18" output="48" area="4" nodes="mul sub dag 1 dag 2 dag 3"/>
  <instruction name="add_mul_add" type="signed" inputs="24 24 18 48" output="48" area="4" nodes="add mul add dag 1 dag 2 dag 3 dag 4"/>
  <instruction name="sub_mul_add" type="signed" inputs="24 24 18 48" output="48" area="4" nodes="add mul sub dag 1 dag 2 dag 3 dag 4"/>
</architecture>
