#pragma once

#include <cstdint>
#include <string_view>

// The field numbers of profile.proto.
namespace whyslow::formats::pprof {

enum ProfileField : uint32_t {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kStringTable = 6,
  kDropFrames = 7,
  kKeepFrames = 8,
  kPeriodType = 11,
  kComment = 13,
  kDefaultSampleType = 14,
  kLastProfileField = 15,
};
enum ValueTypeField : uint32_t { kTypeName = 1, kTypeUnit = 2 };
enum SampleField : uint32_t { kSampleLocations = 1, kSampleValues = 2, kSampleLabel = 3 };
enum LabelField : uint32_t { kLabelKey = 1, kLabelText = 2, kLabelNumber = 3 };
enum MappingField : uint32_t {
  kMappingStart = 2,
  kMappingOffset = 4,
  kMappingFile = 5,
  kMappingBuildId = 6,
  kMappingHasFunctions = 7,
};
enum LocationField : uint32_t { kLocationMapping = 2, kLocationAddress = 3, kLocationLine = 4 };
enum LineField : uint32_t { kLineFunction = 1, kLineNumber = 2 };
enum FunctionField : uint32_t { kFunctionName = 2, kFunctionSystemName = 3, kFunctionFile = 4, kFunctionLine = 5 };
// Of a mapping, a location and a function.
inline constexpr uint32_t kId = 1;

// The comment with which whyslow marks an export of differences.
inline constexpr std::string_view kDeltasComment = "Costs are candidate minus base.";

}  // namespace whyslow::formats::pprof
