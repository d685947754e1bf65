#include "translator/linux/elf_file.h"

#include <cstring>

#include "core/channel.h"
#include "translator/linux/address_space.h"
#include "translator/linux/memory_calls.h"

namespace engine {
namespace {

void map_or_refuse(Addr begin, Addr end, uint64_t protection, int descriptor = -1, uint64_t offset = 0) {
  if (begin >= end) return;
  const uint64_t flags = MAP_PRIVATE | MAP_FIXED | (descriptor < 0 ? MAP_ANONYMOUS : 0);
  const int64_t result = map_memory({begin, end - begin, protection, flags, as_word(descriptor), offset});
  if (is_error(result))
    channel::refuse(protocol::Obstacle::kCannotExecute, -result, path_of_descriptor(descriptor).view());
}

}  // namespace

ElfFile::Status ElfFile::read(int descriptor) {
  descriptor_ = descriptor;
  if (system_call(SYS_pread64, descriptor, &header_, sizeof header_, 0) != sizeof header_ ||
      std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || (header_.e_type != ET_EXEC && header_.e_type != ET_DYN))
    return Status::kNotElf;
  if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_machine != EM_X86_64) return Status::kOtherArchitecture;
  const auto size = static_cast<int64_t>(header_.e_phnum * sizeof(Elf64_Phdr));
  const bool is_whole = header_.e_phentsize == sizeof(Elf64_Phdr) && header_.e_phnum <= segments_.size() &&
                        system_call(SYS_pread64, descriptor, segments_.data(), size, header_.e_phoff) == size;
  return is_whole && std::ranges::count(segments(), PT_LOAD, &Elf64_Phdr::p_type) > 0 ? Status::kGood : Status::kNotElf;
}

Path ElfFile::interpreter() const {
  const auto segment = std::ranges::find(segments(), PT_INTERP, &Elf64_Phdr::p_type);
  if (segment == segments().end()) return {};
  std::array<char, Path::kLongest + 1> name{};
  system_call(SYS_pread64, descriptor_, name.data(), std::min(segment->p_filesz, Path::kLongest), segment->p_offset);
  return Path(name.data());
}

bool ElfFile::wants_executable_stack() const {
  const auto segment = std::ranges::find(segments(), PT_GNU_STACK, &Elf64_Phdr::p_type);
  return segment != segments().end() && (segment->p_flags & PF_X) != 0;
}

void ElfFile::map() {
  Addr lowest = ~Addr{0};
  Addr highest = 0;
  uint64_t alignment = kPageSize;
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type != PT_LOAD) continue;
    lowest = std::min(lowest, page_floor(segment.p_vaddr));
    highest = std::max(highest, page_ceiling(segment.p_vaddr + segment.p_memsz));
    if (std::has_single_bit(segment.p_align)) alignment = std::max(alignment, segment.p_align);
  }
  if (header_.e_type == ET_DYN) {
    const Addr near = find_near_place(highest - lowest, alignment);
    bias_ = (near != 0 ? near : find_far_place(highest - lowest, alignment)) - lowest;
    // Nothing else may come to lie between its segments.
    map_or_refuse(bias_ + lowest, bias_ + highest, PROT_NONE);
  }
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type == PT_LOAD) map_segment(segment);
  }
}

void ElfFile::map_segment(const Elf64_Phdr& segment) const {
  const uint64_t protection = ((segment.p_flags & PF_R) != 0 ? PROT_READ : 0) |
                              ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                              ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  const Addr begin = bias_ + segment.p_vaddr;
  const Addr file_end = segment.p_filesz == 0 ? page_floor(begin) : begin + segment.p_filesz;
  map_or_refuse(page_floor(begin), page_ceiling(file_end), protection, descriptor_, page_floor(segment.p_offset));
  if (segment.p_memsz <= segment.p_filesz) return;
  static constexpr std::array<char, kPageSize> kZeros{};
  copy_to_program(file_end, kZeros.data(), page_ceiling(file_end) - file_end);
  map_or_refuse(page_ceiling(file_end), page_ceiling(begin + segment.p_memsz), protection);
}

Addr ElfFile::segment_table() const {
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type == PT_LOAD && header_.e_phoff - segment.p_offset < segment.p_filesz)
      return bias_ + segment.p_vaddr + (header_.e_phoff - segment.p_offset);
  }
  return 0;
}

}  // namespace engine
