#include "formats/valgrind/listing_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/valgrind_names.h"
#include "formats/valgrind/function_pieces.h"
#include "profile/builder.h"
#include "profile/metadata.h"

namespace whyslow::formats::annotate {
namespace {

using namespace profile;

constexpr std::string_view kCallgrindCreator = "callgrind-";

// The second table where there is one; the first fills in for any part of it that was cut off.
std::vector<const Listing::Entry*> entries_of(const Listing& listing) {
  std::vector<const Listing::Entry*> entries;
  HashSet<std::string_view> listed;
  for (const Listing::Entry& entry : listing.by_function) {
    // What is left of a function once its listed files are taken out may be nothing.
    if (entry.file.empty() && std::ranges::count(entry.costs, 0) == std::ssize(entry.costs)) continue;
    entries.push_back(&entry);
    listed.insert(entry.function);
  }
  for (const Listing::Entry& entry : listing.by_file) {
    if (!listed.contains(entry.function)) entries.push_back(&entry);
  }
  return entries;
}

void add_entries(const Listing& listing, Builder& builder) {
  const auto entries = entries_of(listing);
  const bool by_callgrind = listing.creator.starts_with(kCallgrindCreator);
  // callgrind_annotate names the object only on the row of the file where a function starts.
  const bool has_objects = std::ranges::any_of(entries, [](const auto* entry) { return !entry->object.empty(); });
  IdVector<PieceId, Piece> pieces;
  HashMap<std::tuple<StringId, ObjectId, StringId>, PieceId> known;
  std::vector<PieceId> piece_of;
  for (const Listing::Entry* entry : entries) {
    const std::string_view symbol = without_context(entry->function, by_callgrind).symbol;
    Piece piece{builder.string(if_known(symbol)), builder.object(if_known(entry->object)),
                builder.string(if_known(entry->file))};
    if (has_objects) piece.role = entry->object.empty() ? Piece::Role::kFragment : Piece::Role::kDefinition;
    const auto [found, added] = known.try_emplace({piece.symbol, piece.object, piece.file}, pieces.size());
    if (added) pieces.add(piece);
    pieces[found->second].weight += magnitude(entry->costs.front());
    piece_of.push_back(found->second);
  }
  ShownNames shown(builder);
  const auto functions = join_pieces(pieces, shown, builder);
  for (size_t index = 0; index < entries.size(); ++index) {
    builder.add_sample({builder.stack({}, functions[piece_of[index]]), {}}, entries[index]->costs);
  }
}

bool has_negative_cost(const Listing& listing) {
  const auto negative = [](const std::vector<int64_t>& costs) { return std::ranges::min(costs) < 0; };
  return negative(listing.totals) || std::ranges::any_of(listing.by_file, negative, &Listing::Entry::costs) ||
         std::ranges::any_of(listing.by_function, negative, &Listing::Entry::costs);
}

// Empty unless the listing shows that rows are missing which the tool did print.
std::string find_cut(const Listing& listing, const Profile& listed) {
  const EventId sorted = listed.find_event(listing.sort_event);
  const EventId event = sorted ? sorted : EventId(0);
  const int64_t total = listing.totals[event.index()];
  if (listed.totals[event] == total) return "";
  if (listed.samples.size() == 0) return "it has no rows";
  if (listing.nested && listing.by_function.empty()) return "its second table is missing";
  // callgrind_annotate goes on until the rows reach the threshold. The margin is for cost that no function has.
  const double share = static_cast<double>(listed.totals[event]) / static_cast<double>(total);
  constexpr double kMargin = 0.0001;
  if (listing.by_callgrind_annotate && sorted && listing.threshold && share < *listing.threshold / 100 - kMargin) {
    return fmt::format("its rows cover {} of the total, not {}%", format_percent(share), *listing.threshold);
  }
  if (listing.by_callgrind_annotate) return "";
  // cg_annotate lists each function above its threshold, and small ones may add up to any remainder.
  if (listing.threshold == 0.0 && !listing.deltas) return "its threshold is 0, yet its rows do not reach the total";
  // A paste often lacks its last line end too, but then its rows have come down to the threshold.
  if (!listing.ends_inside_row || !listing.threshold || listing.nested || listing.by_file.empty()) return "";
  const auto last = static_cast<double>(magnitude(listing.by_file.back().costs[event.index()]));
  const double least = *listing.threshold / 100 * static_cast<double>(magnitude(total));
  return last > 2 * least ? "its last row has no line end, and is far above the threshold" : "";
}

}  // namespace

Profile to_profile(const Listing& listing, std::string_view name) {
  Builder builder;
  for (const std::string& event : listing.events) builder.event(event);
  add_entries(listing, builder);
  const Profile& listed = builder.peek();
  const bool negative = has_negative_cost(listing);
  Traits& traits = builder.traits();
  traits = {.shape = Shape::kFlat, .deltas_only = listing.deltas || (negative && !listing.has_header)};
  // Rows below the threshold may cancel out.
  traits.truncated = traits.deltas_only && listing.threshold != 0.0;

  builder.warn(listing.warnings);
  if (const std::string cut = find_cut(listing, listed); !cut.empty()) {
    builder.warn(
        WarningCode::kCutOff,
        fmt::format("{}: line {}: the listing looks cut off: {}. The total is right, but functions are missing.", name,
                    listing.totals_line, cut));
  }
  for (const EventId event : listed.events.ids()) {
    const int64_t total = listing.totals[event.index()];
    const int64_t rest = checked_sub(total, listed.totals[event]);
    if (rest < 0 && !negative && !traits.deltas_only) {
      throw input_error(
          fmt::format("{}: line {}: the rows add up to {} {}, more than the total of {}", name, listing.totals_line,
                      format_count(listed.totals[event]), printable(listed.events[event].name), format_count(total)),
          "If the listing was made with --inclusive=yes, make it again without, or give whyslow the "
          "callgrind file itself.");
    }
    builder.add_unattributed(event, rest);
    traits.truncated |= rest != 0;
  }
  if (!listing.command.empty()) builder.set_metadata(metadata::kCommand, listing.command);
  if (listing.creator.starts_with(kCallgrindCreator)) {
    builder.set_metadata(metadata::kEngine, "callgrind");
    builder.set_metadata(metadata::kEngineVersion, listing.creator.substr(kCallgrindCreator.size()));
  }
  return std::move(builder).finish();
}

}  // namespace whyslow::formats::annotate
