<!-- A matrix unit in the manner of Apple's AMX: vectors are multiplied into accumulators that hold a whole tile. -->
<architecture name="matrix" functions="matrix.ty" opcodes="custom-0">
  <registers name="vr" count="32" bits="512"/>
  <registers name="mr" count="4" rows="64" bits="512"/>

  <instruction name="loadv" syntax="vrd, offset:i12(rs1)" meaning="vrd = memory[rs1 + offset]"/>
  <instruction name="storev" syntax="vrs2, offset:i12(rs1)" meaning="memory[rs1 + offset] = vrs2"/>
  <instruction name="loadm" syntax="mrd, rs2, (rs1)" meaning="mrd[rs2] = memory[rs1]"/>
  <instruction name="storem" syntax="mrs3, rs2, (rs1)" meaning="memory[rs1] = mrs3[rs2]"/>

  <instruction name="mv.vv" syntax="vrd, vrs1" meaning="vrd = vrs1"/>
  <instruction name="mv.mv" syntax="mrd, rs2, vrs1" meaning="mrd[rs2] = vrs1"/>
  <instruction name="mv.vm" syntax="vrd, mrs1, rs2" meaning="vrd = mrs1[rs2]"/>
  <instruction name="splat.w" syntax="vrd, rs1" meaning="vrd = splat(rs1)"/>
  <instruction name="extract.w" syntax="rd, vrs1, lane:ui4" meaning="rd = extract(vrs1, lane)"/>
  <instruction name="zero.m" syntax="mrd" meaning="mrd = zero()"/>

  <instruction name="macco.b" syntax="mrd, vrs1, vrs2" meaning="mrd = outer_b(mrd, vrs1, vrs2)"/>
  <instruction name="macco.h" syntax="mrd, vrs1, vrs2" meaning="mrd = outer_h(mrd, vrs1, vrs2)"/>
  <instruction name="macco.w" syntax="mrd, vrs1, vrs2" meaning="mrd = outer_w(mrd, vrs1, vrs2)"
               encoding="0000010 vrs2 vrs1 111 000 mrd 0001011"/>
  <instruction name="fmacco.h" syntax="mrd, vrs1, vrs2" meaning="mrd = outer_f16(mrd, vrs1, vrs2)"/>
  <instruction name="fmacco.s" syntax="mrd, vrs1, vrs2" meaning="mrd = outer_f32(mrd, vrs1, vrs2)"/>
  <instruction name="fmacco.d" syntax="mrd, vrs1, vrs2" meaning="mrd = outer_f64(mrd, vrs1, vrs2)"/>

  <instruction name="macci.b" syntax="vrd, mrs1, vrs2" meaning="vrd = inner_b(vrd, mrs1, vrs2)"/>
  <instruction name="macci.h" syntax="vrd, mrs1, vrs2" meaning="vrd = inner_h(vrd, mrs1, vrs2)"/>
  <instruction name="macci.w" syntax="vrd, mrs1, vrs2" meaning="vrd = inner_w(vrd, mrs1, vrs2)"/>
  <instruction name="fmacci.h" syntax="vrd, mrs1, vrs2" meaning="vrd = inner_f16(vrd, mrs1, vrs2)"/>
  <instruction name="fmacci.s" syntax="vrd, mrs1, vrs2" meaning="vrd = inner_f32(vrd, mrs1, vrs2)"/>
  <instruction name="fmacci.d" syntax="vrd, mrs1, vrs2" meaning="vrd = inner_f64(vrd, mrs1, vrs2)"/>

  <operation name="matmul" summary="The product of two matrices." tensors="0, a[I, k], b[k, J] -> [I, J]"
             instructions="macco.b macco.h macco.w fmacco.h fmacco.s fmacco.d"/>
  <operation name="addmm" summary="A matrix plus the product of two others."
             tensors="c[I, J], a[I, k], b[k, J] -> [I, J]"
             instructions="macco.b macco.h macco.w fmacco.h fmacco.s fmacco.d"/>
  <operation name="addmv" summary="A vector plus the product of a matrix and a vector."
             tensors="y[I], a[I, K], x[K] -> [I]" instructions="macci.b macci.h macci.w fmacci.h fmacci.s fmacci.d"/>
</architecture>
