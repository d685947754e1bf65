// Reads and maps an ELF file as the kernel does.
#pragma once

#include <elf.h>

#include <span>

#include "translator/text.h"

namespace engine {

class ElfFile {
 public:
  enum class Status : uint8_t { kGood, kNotElf, kOtherArchitecture };

  // The descriptor stays the caller's.
  Status read(int descriptor);
  // Empty if it has none.
  Path interpreter() const;
  bool wants_executable_stack() const;

  // Refuses the program if it cannot. The rest are for afterwards.
  void map();
  Addr bias() const { return bias_; }
  Addr entry() const { return bias_ + header_.e_entry; }
  Addr segment_table() const;
  std::span<const Elf64_Phdr> segments() const { return {segments_.data(), header_.e_phnum}; }

 private:
  void map_segment(const Elf64_Phdr& segment) const;

  int descriptor_ = -1;
  Elf64_Ehdr header_{};
  std::array<Elf64_Phdr, 128> segments_;
  Addr bias_ = 0;
};

}  // namespace engine
