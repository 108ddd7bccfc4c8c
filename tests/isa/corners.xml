<!-- What the examples lack. It suits RV32 as well as RV64. -->
<architecture name="corners" functions="corners.ty" opcodes="custom-2 custom-3">
  <registers name="q" count="2" rows="2" bits="64"/>
  <registers name="acc" bits="64"/>

  <instruction name="q.load" syntax="qd, (rs1)" meaning="qd = memory[rs1]"/>
  <instruction name="q.store" syntax="qs2, at:i7(rs1)" meaning="memory[rs1 + at] = qs2"
               encoding="at[0] at[6:4] 000 at[3:1] 0 qs2 rs1 111 00000 1111011"/>
  <instruction name="acc.load" syntax="(rs1)" meaning="acc = memory[rs1]"/>
  <instruction name="acc.store" syntax="(rs1)" meaning="memory[rs1] = acc"/>
  <instruction name="acc.clear" syntax="" meaning="acc = nothing()"/>
  <instruction name="acc.mac" syntax="rd, rs1, (rs2)" meaning="acc, rd = accumulate(acc, rs1, memory[rs2])"/>

  <!-- Each of these could overwrite what it has yet to read. -->
  <instruction name="q.reverse" syntax="qd, qs1" meaning="qd = reverse(qs1)"/>
  <instruction name="q.stretch" syntax="qd, qs1" meaning="qd = stretch(qs1)"/>
  <instruction name="q.swap" syntax="qd, row:ui1, (rs1)" meaning="qd[row], memory[rs1] = swap(qd[row], memory[rs1])"/>
  <instruction name="bump" syntax="rs1, rs2" meaning="memory[rs1] = increment(memory[rs2])"/>

  <instruction name="q.add" syntax="qd, qs1, qs2" meaning="qd = add_bytes(qs1, qs2)"/>
  <instruction name="q.set" syntax="qd, rs2, rs1" meaning="qd[rs2] = rs1"/>
  <instruction name="packed" syntax="rd, rs1, rs2" meaning="rd = packed(rs1, rs2)"/>
  <instruction name="halves" syntax="rd, rs1" meaning="rd = halves(rs1)"/>
  <instruction name="gamma" syntax="rd, rs1" meaning="rd = gamma(rs1)"/>
  <instruction name="cube" syntax="rd, rs1" meaning="rd = cube(rs1)"/>
  <instruction name="seven" syntax="rd" meaning="rd = seven()"/>
  <instruction name="prefix" syntax="rd, rs1" meaning="rd = prefix(rs1)"/>
  <instruction name="square" syntax="rd, rs1" meaning="rd = fixed(rs1, rs1)"/>
  <instruction name="ignore" syntax="rd, (rs1), a:i3, b:ui2" meaning="rd = ignore(a, b, memory[rs1])"/>
  <instruction name="bias" syntax="rd, by:i9" meaning="rd = bias(rd, by)"/>

  <instruction name="dot2" type="signed" output="32" nodes="add mul dag 1 dag 2 mul dag 3 dag 4"/>
  <instruction name="high" type="unsigned" output="32" nodes="add mulh dag 1 dag 2 imm -4 3"/>
  <instruction name="narrow" type="signed" output="13" inputs="13 8" nodes="sub shr dag 1 const 2 dag 2"/>
  <instruction name="scale" type="float" output="32" nodes="add mul dag 1 imm -2 2 dag 2"/>

  <operation name="add8" tensors="x[I], y[I] -> [I]" instructions="packed"/>
  <operation name="dots" tensors="a[i, k], b[k], gain, 0 -> [i]" instructions="dot2"/>
</architecture>
