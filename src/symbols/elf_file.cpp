#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>

#include "base/encodings.h"

namespace whyslow::symbols {

namespace {

bool unpack(unsigned method, std::string_view packed, char* out, size_t size) {
  constexpr unsigned kZstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack.
  if (method == kZstd) return ZSTD_decompress(out, size, packed.data(), packed.size()) == size;
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return method == ELFCOMPRESS_ZLIB && libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(), out,
                                                                  size, nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

std::unique_ptr<ElfFile> ElfFile::open(const sys::Path& path, const sys::Path& known_as) {
  [[maybe_unused]] static const unsigned initialised = elf_version(EV_CURRENT);
  sys::Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  Elf* elf = fd ? elf_begin(fd.get(), ELF_C_READ_MMAP_PRIVATE, nullptr) : nullptr;
  if (elf_kind(elf) != ELF_K_ELF) {
    elf_end(elf);
    return nullptr;
  }
  return std::unique_ptr<ElfFile>(new ElfFile(known_as.empty() ? path : known_as, std::move(fd), elf));
}

ElfFile::ElfFile(sys::Path path, sys::Fd fd, Elf* elf) : path_(std::move(path)), fd_(std::move(fd)), elf_(elf) {
  gelf_getehdr(elf_, &header_);
  size_t size = 0;
  if (const char* raw = elf_rawfile(elf_, &size)) bytes_ = {raw, size};

  const void* id = nullptr;
  const ssize_t id_size = dwelf_elf_gnu_build_id(elf_, &id);
  if (id_size > 0) build_id_ = in_hex({static_cast<const char*>(id), static_cast<size_t>(id_size)});

  size_t names = 0;
  elf_getshdrstrndx(elf_, &names);
  for (Section section; (section.handle = elf_nextscn(elf_, section.handle)) != nullptr;) {
    if (gelf_getshdr(section.handle, &section.header) == nullptr) continue;
    const char* name = elf_strptr(elf_, names, section.header.sh_name);
    section.name = name == nullptr ? "" : name;
    sections_.push_back(section);
  }

  size_t segment_count = 0;
  elf_getphdrnum(elf_, &segment_count);
  for (size_t i = 0; i < segment_count; ++i) {
    GElf_Phdr segment{};
    if (gelf_getphdr(elf_, static_cast<int>(i), &segment) != nullptr && segment.p_type == PT_LOAD) {
      segments_.push_back(segment);
    }
  }
}

ElfFile::~ElfFile() { elf_end(elf_); }

std::unique_ptr<ElfFile> ElfFile::reopen() const { return open(fmt::format("/proc/self/fd/{}", fd_.get()), path_); }

const Section* ElfFile::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() || found->header.sh_type == SHT_NOBITS ? nullptr : &*found;
}

bool ElfFile::has_dwarf() const {
  return find_section(".debug_info") != nullptr || find_section(".zdebug_info") != nullptr;
}

void ElfFile::unpack_debug_sections() const {
  constexpr uint64_t kMostExpansion = 1000;
  for (const Section& section : sections_) {
    GElf_Chdr packing{};
    Elf_Data* data = section.name.starts_with(".debug_") && gelf_getchdr(section.handle, &packing) != nullptr
                         ? elf_getdata(section.handle, nullptr)
                         : nullptr;
    if (data == nullptr || packing.ch_size / kMostExpansion > data->d_size) continue;
    const std::string_view stored = bytes_.substr(section.header.sh_offset, data->d_size);
    const std::string_view packed = stored.substr(gelf_fsize(elf_, ELF_T_CHDR, 1, EV_CURRENT));
    // Nothing here asks where a variable lies.
    const size_t size = section.name.starts_with(".debug_loc") ? 0 : packing.ch_size;
    auto contents = std::make_unique_for_overwrite<char[]>(size);
    if (size != 0 && !unpack(packing.ch_type, packed, contents.get(), size)) continue;
    data->d_buf = unpacked_.emplace_back(std::move(contents)).get();
    data->d_type = ELF_T_BYTE;
    GElf_Shdr header = section.header;
    header.sh_size = data->d_size = size;
    header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
    gelf_update_shdr(section.handle, &header);
    page_out();
  }
}

void ElfFile::page_out() const {
  // Only the section headers, at the end, are ever written to.
  constexpr size_t kLargestPage = 1U << 16U;
  const size_t size = std::min<size_t>(header_.e_shoff, bytes_.size()) / kLargestPage * kLargestPage;
  ::madvise(const_cast<char*>(bytes_.data()), size, MADV_DONTNEED);
}

std::string_view ElfFile::bytes_at(uint64_t address, uint64_t size) const {
  for (const GElf_Phdr& segment : segments_) {
    const uint64_t into = address - segment.p_vaddr;
    if (address >= segment.p_vaddr && into < segment.p_filesz && segment.p_offset + into < bytes_.size()) {
      return bytes_.substr(segment.p_offset + into, std::min(size, segment.p_filesz - into));
    }
  }
  return {};
}

}  // namespace whyslow::symbols
