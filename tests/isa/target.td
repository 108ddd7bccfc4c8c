// As little of a RISC-V target as generated TableGen needs, so that `llvm-tblgen` can check it without LLVM's source.
include "llvm/Target/Target.td"

def Feature64Bit : SubtargetFeature<"64bit", "Is64Bit", "true", "">;
def IsRV64 : Predicate<"true">, AssemblerPredicate<(all_of Feature64Bit)>;
def IsRV32 : Predicate<"false">, AssemblerPredicate<(all_of (not Feature64Bit))>;
#ifdef RV32
defvar XLenVT = i32;
#else
defvar XLenVT = i64;
#endif

let Namespace = "RISCV" in {
  def ABIRegAltName : RegAltNameIndex;
  class RISCVReg<bits<5> number, string name, list<string> others = []> : Register<name, others> {
    let HWEncoding{4-0} = number;
  }
  foreach Number = 0...31 in def X#Number : RISCVReg<Number, "x"#Number>;
}
def GPR : RegisterClass<"RISCV", [XLenVT], 32, (sequence "X%u", 0, 31)>;

class Format;
def InstFormatOther : Format;
class RVInst<dag outs, dag ins, string mnemonic, string syntax, list<dag> pattern, Format format> : Instruction {
  field bits<32> Inst;
  field bits<32> SoftFail = 0;
  bits<7> Opcode = 0;
  Format Kind = format;
  let Inst{6-0} = Opcode;
  let Namespace = "RISCV";
  let Size = 4;
  let OutOperandList = outs;
  let InOperandList = ins;
  let AsmString = mnemonic # " " # syntax;
  let Pattern = pattern;
}

class binop_allwusers<SDPatternOperator operator>
    : PatFrag<(ops node:$a, node:$b), (operator node:$a, node:$b), [{ return true; }]>;

let CompleteModel = false in {
  def RocketModel : SchedMachineModel;
  def SiFive7Model : SchedMachineModel;
}
let SchedModel = RocketModel in foreach Unit = ["ALU", "Mem"] in def RocketUnit#Unit : ProcResource<1>;
let SchedModel = SiFive7Model in foreach Pipe = ["A", "B"] in def SiFive7Pipe#Pipe : ProcResource<1>;
def : ProcessorModel<"rocket", RocketModel, []>;
def : ProcessorModel<"sifive", SiFive7Model, []>;

def Instructions : InstrInfo { let guessInstructionProperties = false; }
def RISCV : Target { let InstructionSet = Instructions; }
