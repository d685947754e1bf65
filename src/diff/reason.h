#pragma once

#include <boost/describe/enum.hpp>
#include <span>
#include <string>
#include <vector>

namespace whyslow::diff {

// Why a row is what it is. The JSON carries these names. The first two are those of stored words without a code.
BOOST_DEFINE_ENUM_CLASS(ReasonCode, kUnclassified, kUnclassifiedRemark, kSameName, kOtherSignature, kVersionStamp,
                        kUnnamed, kRenumbered, kAlias, kRenameRule, kConfiguredGroup, kOnlyInBase, kOnlyInCandidate,
                        kSameCodeAndCost, kOnlyOneLeft, kSameCode, kSimilarCode, kMatchingName, kSameTemplate,
                        kOtherScope, kSimilarName, kSameCalls, kSameCost, kSameCallers, kSharedCaller, kSameCallees,
                        kSamePlace, kSameFile, kSameLines, kMoved, kInlinedIn, kListingCutOff, kRecompiled, kVaries,
                        kHeapLayout, kWithinSamplingError, kInNoRow, kInNoFunction, kTotalsOnly)

struct Reason {
  ReasonCode code = ReasonCode::kUnclassified;
  std::string text;  // Only where the words hold a name or a number.
};
using Reasons = std::vector<Reason>;

std::string describe(std::span<const Reason> reasons);
// Those that tell more of a row than how it was matched.
Reasons remarks_among(const Reasons& reasons);

}  // namespace whyslow::diff
