#include "translator/code/cpu_features.h"

#include <cpuid.h>

#include <cstring>

#include "core/channel.h"
#include "core/containers.h"

namespace engine {
namespace {

using protocol::CpuLevel;

constexpr uint32_t kExtendedLeaves = 0x80000000;
constexpr uint32_t kFastStrings = 1U << 9U;  // in leaf 7; only a hint, so any machine can give it
constexpr uint32_t kHle = 1U << 4U;
constexpr uint32_t kRtm = 1U << 11U;
constexpr uint32_t kApx = 1U << 21U;
constexpr uint64_t kApxComponent = uint64_t{1} << 19U;

constexpr uint32_t kBaseline = 0x07888111;          // FPU, TSC, CX8, CMOV, CLFLUSH, MMX, FXSR, SSE and SSE2
constexpr uint32_t kExtendedBaseline = 0x20100800;  // SYSCALL, NX and long mode

struct LevelFeatures {
  uint32_t basic;       // leaf 1, %ecx
  uint32_t structured;  // leaf 7, %ebx
  uint32_t extended;    // leaf 0x80000001, %ecx
  uint32_t components;  // XCR0
};

// As the x86-64 psABI lists them.
LevelFeatures features_of_level() {
  LevelFeatures features{bit_SSE3 | bit_SSSE3 | bit_CMPXCHG16B | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT, 0, bit_LAHF_LM,
                         0x3};
  if (options.cpu_level == CpuLevel::kV2) return features;
  features.basic |= bit_FMA | bit_MOVBE | bit_XSAVE | bit_OSXSAVE | bit_AVX | bit_F16C;
  features.structured = bit_BMI | bit_AVX2 | bit_BMI2;
  features.extended |= bit_LZCNT;
  features.components = 0x7;
  if (options.cpu_level == CpuLevel::kV3) return features;
  features.structured |= bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL;
  features.components = 0xe7;
  return features;
}

// First level of 32 KiB each, second of 256 KiB, and third of 8 MiB.
CpuidAnswer made_up_cache(uint32_t index) {
  constexpr std::array<CpuidAnswer, 4> kCaches{{{0x121, 0x01c0003f, 63, 0},
                                                {0x122, 0x01c0003f, 63, 0},
                                                {0x143, 0x01c0003f, 511, 0},
                                                {0x163, 0x03c0003f, 8191, 6}}};
  return index < kCaches.size() ? kCaches[index] : CpuidAnswer{};
}

CpuidAnswer made_up_save_area(uint32_t component) {
  // XSAVE also writes the components that are hidden. This holds those of AMX, the largest.
  constexpr uint32_t kRoomForAll = 11008;
  const uint32_t components = features_of_level().components;
  if (component == 0) return {components, kRoomForAll, kRoomForAll, 0};
  return component >= 2 && component < 8 && (components >> component & 1U) != 0 ? real_cpuid(0xd, component)
                                                                                : CpuidAnswer{};
}

CpuidAnswer made_up_name(uint32_t part) {
  constexpr std::array<char, 48> kName{"whyslow x86-64"};
  CpuidAnswer answer{};
  std::memcpy(&answer, &kName[part * sizeof answer], sizeof answer);
  return answer;
}

CpuidAnswer made_up_cpuid(uint32_t leaf, uint32_t subleaf) {
  constexpr uint32_t kHaswell = 0x306c3;
  constexpr uint32_t kSkylakeServer = 0x50654;
  const LevelFeatures features = features_of_level();
  switch (leaf) {
    case 0:
      return {0xd, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx};
    case 1:
      return {options.cpu_level == CpuLevel::kV4 ? kSkylakeServer : kHaswell, 0x10800, features.basic, kBaseline};
    case 2:
      return {0xff01, 0, 0, 0};  // "See leaf 4."
    case 4:
      return made_up_cache(subleaf);
    case 7:
      return {0, subleaf == 0 ? features.structured | kFastStrings : 0, 0, 0};
    case 0xd:
      return made_up_save_area(subleaf);
    case kExtendedLeaves:
      return {kExtendedLeaves + 8, 0, 0, 0};
    case kExtendedLeaves + 1:
      return {0, 0, features.extended, kExtendedBaseline};
    case kExtendedLeaves + 2:
    case kExtendedLeaves + 3:
    case kExtendedLeaves + 4:
      return made_up_name(leaf - kExtendedLeaves - 2);
    case kExtendedLeaves + 6:
      return {0, 0, 0x01006040, 0};
    case kExtendedLeaves + 8:
      return {0x3027, 0, 0, 0};
    default:
      return {};
  }
}

CpuidAnswer steadied_cpuid(uint32_t leaf, uint32_t subleaf) {
  CpuidAnswer answer = real_cpuid(leaf, subleaf);
  // The number of the core, in each of its places.
  if (leaf == 1) answer.ebx &= 0xffffffU;
  if (leaf == 0xb || leaf == 0x1f || leaf == kExtendedLeaves + 0x26) answer.edx = 0;
  if (leaf == kExtendedLeaves + 0x1e) answer = {0, answer.ebx & ~0xffU, answer.ecx & ~0xffU, answer.edx};
  // A transaction would abort at random, and the decoder does not know APX.
  if (leaf == 7 && subleaf == 0) answer.ebx &= ~(kHle | kRtm);
  if (leaf == 7 && subleaf == 1) answer.edx &= ~kApx;
  return answer;
}

struct KnownAnswer {
  uint64_t key;
  CpuidAnswer answer;
  bool known;

  bool used() const { return known; }
  static uint64_t hash(uint64_t question) { return hash_of(question); }
};

// A virtual machine takes microseconds over each.
constinit HashTable<KnownAnswer> known_answers;

}  // namespace

CpuidAnswer real_cpuid(uint32_t leaf, uint32_t subleaf) {
  CpuidAnswer answer{};
  __cpuid_count(leaf, subleaf, answer.eax, answer.ebx, answer.ecx, answer.edx);
  return answer;
}

uint64_t real_xcr0() {
  uint32_t low = 0;
  uint32_t high = 0;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return uint64_t{high} << 32U | low;
}

void check_cpu_level() {
  if (options.cpu_level == CpuLevel::kNative) return;
  const LevelFeatures wanted = features_of_level();
  const uint32_t structured = real_cpuid(0, 0).eax >= 7 ? real_cpuid(7, 0).ebx : 0;
  const uint64_t missing = (wanted.basic & ~real_cpuid(1, 0).ecx) | (wanted.structured & ~structured) |
                           (wanted.extended & ~real_cpuid(kExtendedLeaves + 1, 0).ecx) |
                           (wanted.components & ~real_xcr0());
  if (missing != 0) channel::refuse(protocol::Obstacle::kMissingFeatures, static_cast<uint64_t>(options.cpu_level));
}

CpuidAnswer shown_cpuid(uint32_t leaf, uint32_t subleaf) {
  if (options.cpu_level != CpuLevel::kNative) return made_up_cpuid(leaf, subleaf);
  // Most leaves take no subleaf, and are asked with any value there.
  constexpr uint32_t kMostSubleaves = 64;
  if (subleaf >= kMostSubleaves) return steadied_cpuid(leaf, subleaf);
  KnownAnswer& entry = known_answers.claim(uint64_t{leaf} << 32U | subleaf);
  if (!entry.known) entry = {entry.key, steadied_cpuid(leaf, subleaf), true};
  return entry.answer;
}

uint64_t shown_xcr0() {
  return options.cpu_level == CpuLevel::kNative ? real_xcr0() & ~kApxComponent : features_of_level().components;
}

}  // namespace engine
