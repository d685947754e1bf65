#include "symbols/disassembly.h"

#include <Zydis/Zydis.h>

namespace whyslow::symbols {

std::optional<Disassembly> disassemble(std::string_view code) {
  ZydisDisassembledInstruction decoded;
  if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code.data(), code.size(), &decoded)))
    return std::nullopt;
  const ZydisMnemonic mnemonic = decoded.info.mnemonic;
  return Disassembly{
      decoded.text, ZydisISAExtGetString(decoded.info.meta.isa_ext),
      mnemonic == ZYDIS_MNEMONIC_UD0 || mnemonic == ZYDIS_MNEMONIC_UD1 || mnemonic == ZYDIS_MNEMONIC_UD2};
}

}  // namespace whyslow::symbols
