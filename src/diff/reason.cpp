#include "diff/reason.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace whyslow::diff {
namespace {

enum class ReasonKind { kMatch, kEvidence, kRemark };

struct ReasonFacts {
  ReasonCode code = ReasonCode::kUnclassified;
  ReasonKind kind = ReasonKind::kMatch;
  std::string_view words;
};

ReasonFacts facts_of(ReasonCode code) {
  using enum ReasonCode;
  using enum ReasonKind;
  static constexpr auto kFacts = std::to_array<ReasonFacts>({
      {kSameName, kMatch, "the same name"},
      {kOtherSignature, kMatch, "the same name, with another signature, hash or compiler suffix"},
      {kVersionStamp, kMatch, "the same name but for a version stamp or hash"},
      {kUnnamed, kMatch, "unnamed"},
      {kRenumbered, kMatch, "renumbered"},
      {kRenameRule, kMatch, "a rename rule from the configuration"},
      {kConfiguredGroup, kMatch, "a group from the configuration"},
      {kOnlyInBase, kMatch, "only the base has it"},
      {kOnlyInCandidate, kMatch, "only the candidate has it"},
      {kSameCodeAndCost, kEvidence, "the same code and cost"},
      {kOnlyOneLeft, kEvidence, "the only one left on each side"},
      {kSameCode, kEvidence, "the same code"},
      {kSimilarCode, kEvidence, "similar code"},
      {kMatchingName, kEvidence, "a matching name"},
      {kSameTemplate, kEvidence, "the same template"},
      {kOtherScope, kEvidence, "the same name in another scope"},
      {kSimilarName, kEvidence, "a similar name"},
      {kSameCalls, kEvidence, "the same number of calls"},
      {kSameCost, kEvidence, "the same cost"},
      {kSameCallers, kEvidence, "the same callers"},
      {kSharedCaller, kEvidence, "a caller in common"},
      {kSameCallees, kEvidence, "the same callees"},
      {kSamePlace, kEvidence, "the same place in the file"},
      {kSameFile, kEvidence, "the same file"},
      {kSameLines, kEvidence, "the same lines"},
      {kUnclassifiedRemark, kRemark, ""},
      {kInlinedIn, kRemark, ""},
      {kListingCutOff, kRemark, ""},
      {kRecompiled, kRemark, "its lines are the same, but were compiled to other code"},
      {kHeapLayout, kMatch, "the same calls, on a heap with another layout"},
      {kWithinSamplingError, kMatch, "within the error of sampling"},
      {kInNoRow, kMatch, "in the totals, but in no row of one of the files"},
      {kInNoFunction, kMatch, "in the total, but in no function"},
      {kTotalsOnly, kMatch, "only the totals are stored"},
  });
  const auto* found = std::ranges::find(kFacts, code, &ReasonFacts::code);
  return found == kFacts.end() ? ReasonFacts() : *found;
}

}  // namespace

std::string describe(std::span<const Reason> reasons) {
  std::string text;
  bool follows_evidence = false;
  for (const Reason& reason : reasons) {
    const ReasonFacts facts = facts_of(reason.code);
    if (!text.empty()) text += follows_evidence && facts.kind == ReasonKind::kEvidence ? ", " : "; ";
    text += reason.text.empty() ? facts.words : reason.text;
    follows_evidence = facts.kind == ReasonKind::kEvidence;
  }
  return text;
}

Reasons remarks_among(const Reasons& reasons) {
  Reasons remarks = reasons;
  std::erase_if(remarks, [](const Reason& reason) { return facts_of(reason.code).kind != ReasonKind::kRemark; });
  return remarks;
}

}  // namespace whyslow::diff
