# Builds llc and llvm-mc from the RISC-V target in $(SOURCE), and the rest of LLVM from llvm-14-dev's libraries.
# That takes minutes, where all of LLVM takes hours.
TARGET := $(SOURCE)/lib/Target/RISCV
HEADERS := $(shell llvm-config-14 --includedir)
FLAGS := -O0 -w -DNDEBUG -I. -I$(TARGET) $(shell llvm-config-14 --cxxflags)
LIBRARIES := $(shell llvm-config-14 --link-static --ldflags --libs \
  asmprinter globalisel irreader mcdisassembler mcparser mirparser selectiondag vectorize ipo) -lz -ltinfo -lpthread

TABLES := AsmMatcher:asm-matcher AsmWriter:asm-writer CompressInstEmitter:compress-inst-emitter DAGISel:dag-isel \
  DisassemblerTables:disassembler GlobalISel:global-isel InstrInfo:instr-info MCCodeEmitter:emitter \
  MCPseudoLowering:pseudo-lowering RegisterBank:register-bank RegisterInfo:register-info \
  SearchableTables:searchable-tables SubtargetInfo:subtarget
GENERATED := $(foreach table,$(TABLES),RISCVGen$(firstword $(subst :, ,$(table))).inc)
CONFIGURATION := llvm/Config/config.h llvm/Config/llvm-config.h \
  $(patsubst %,llvm/Config/%.def,Targets AsmPrinters AsmParsers Disassemblers TargetMCAs)
objects = $(patsubst $(SOURCE)/%.cpp,objects/%.o,$(wildcard $(1)))
BACK_END := $(call objects,$(TARGET)/*.cpp $(TARGET)/*/*.cpp)

all: llc llvm-mc
.SECONDARY:
.DELETE_ON_ERROR:

llc: $(BACK_END) $(call objects,$(SOURCE)/tools/llc/*.cpp)
	$(CXX) $^ $(LIBRARIES) -o $@

llvm-mc: $(BACK_END) $(call objects,$(SOURCE)/tools/llvm-mc/*.cpp)
	$(CXX) $^ $(LIBRARIES) -o $@

objects/%.o: $(SOURCE)/%.cpp $(GENERATED) | $(CONFIGURATION)
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) -c $< -o $@

RISCVGen%.inc: $(wildcard $(TARGET)/*.td)
	llvm-tblgen-14 -gen-$(patsubst $*:%,%,$(filter $*:%,$(TABLES))) -I$(TARGET) -I$(HEADERS) $(TARGET)/RISCV.td -o $@

# The tools register only this target.
llvm/Config/%:
	@mkdir -p $(@D)
	sed -e '/^LLVM_[A-Z_]*(/{/(RISCV)/!d}' -e '/define LLVM_NATIVE_/d' $(HEADERS)/$@ > $@

# The package leaves this out, and the target uses nothing from it.
llvm/Config/config.h:
	@mkdir -p $(@D)
	touch $@
