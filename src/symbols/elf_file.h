#pragma once

#include <gelf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/files.h"

namespace whyslow::symbols {

struct Section {
  Elf_Scn* handle = nullptr;
  GElf_Shdr header{};
  std::string_view name;

  bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0 && (header.sh_flags & SHF_ALLOC) != 0; }
};

// A mapped ELF file. Views into it last as long as it does. libelf reads lazily, so one thread at a time.
class ElfFile {
 public:
  // Null if the file is missing or not ELF.
  static std::unique_ptr<ElfFile> open(const sys::Path& path, const sys::Path& known_as = {});
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  // The same file for another thread. Null if it cannot be opened.
  std::unique_ptr<ElfFile> reopen() const;

  Elf* handle() const { return elf_; }
  const sys::Path& path() const { return path_; }
  const GElf_Ehdr& header() const { return header_; }
  const std::string& build_id() const { return build_id_; }  // In hex; may be empty.
  const std::vector<Section>& sections() const { return sections_; }
  const Section* find_section(std::string_view name) const;
  const std::vector<GElf_Phdr>& load_segments() const { return segments_; }
  bool has_dwarf() const;
  // Call before libdw reads them. It would do this itself, but three times as slowly, and not for zstd.
  void unpack_debug_sections() const;
  // Gives back the memory of what has been read. It can still be read again.
  void page_out() const;

  std::string_view bytes() const { return bytes_; }
  // What is loaded at an address. Shorter than `size` where the file holds no more.
  std::string_view bytes_at(uint64_t address, uint64_t size) const;

 private:
  ElfFile(sys::Path path, sys::Fd fd, Elf* elf);

  sys::Path path_;
  sys::Fd fd_;
  Elf* elf_;
  GElf_Ehdr header_{};
  std::string build_id_;
  std::string_view bytes_;
  std::vector<Section> sections_;
  std::vector<GElf_Phdr> segments_;
  mutable std::vector<std::unique_ptr<char[]>> unpacked_;
};

}  // namespace whyslow::symbols
