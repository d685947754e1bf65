#include "tests/fuzz/profile_uses.h"

#include <algorithm>

#include "analysis/filter.h"
#include "analysis/table.h"
#include "diff/detail/detail.h"
#include "formats/firefox/firefox.h"
#include "formats/native/native.h"
#include "formats/write.h"
#include "report/diff_report.h"
#include "report/file_comparison_report.h"
#include "report/html/page.h"
#include "report/table_report.h"
#include "tests/fuzz/target.h"
#include "tests/support/formats.h"

namespace whyslow::fuzz {
namespace {

using analysis::View;
using profile::Profile;

// Holds a sum that has wrapped around apart from the true one.
__extension__ using WideSum = __int128;

// Otherwise the paths in an input would be opened.
std::optional<std::string> no_source(const diff::SourceFile& /*file*/) { return std::nullopt; }

template <class Value>
void render_every_way(const Value& value) {
  report::render_text(value, {});
  report::render_json(value);
  report::render_markdown(value, {});
}

analysis::Table checked_table(const Profile& profile, const View& view) {
  analysis::check_view(view, {&profile});
  analysis::Table table = analysis::tabulate(profile, profile.default_event, view);
  WideSum sum = 0;
  for (const analysis::Row& row : table.rows) sum += row.self;
  require(sum == table.event.total, "a table's rows add up to its total");
  return table;
}

diff::Diff checked_diff(const Profile& base, const Profile& candidate, diff::Options options) {
  analysis::check_view(options.view, {&base, &candidate});
  options.finder = no_source;
  diff::Diff diff = diff::compare_profiles(base, candidate, options);
  WideSum sum = 0;
  for (const diff::Row& row : diff.rows) sum += WideSum{row.cost.candidate} - row.cost.base;
  require(sum == WideSum{diff.total.candidate} - diff.total.base, "a diff's rows add up to its total");
  return diff;
}

std::vector<View> views_of(const Profile& profile) {
  std::vector<View> views{{},
                          {.by = View::By::kLine},
                          {.by = View::By::kObject},
                          {.by = View::By::kStack},
                          {.tree = View::Tree::kTopDown},
                          {.tree = View::Tree::kInverted}};
  for (const auto& labels : profile.label_sets) {
    if (labels.empty()) continue;
    views.push_back({.by = View::By::kLabel, .label = std::string(profile.text(labels[0].key)), .histogram = true});
    break;
  }
  return views;
}

void use_briefly(const Profile& profile) {
  const std::string broken = formats::broken_invariant(profile);
  require(broken.empty(), broken);
  const std::string stored = formats::write_native(profile);
  require(succeeds([&] {
            const Profile again = formats::read_native(sys::ByteStream::of_bytes(stored, "stored")).profile;
            require(formats::write_native(again) == stored, "storing a profile loses nothing");
          }),
          "a stored profile can be read");
  const bool has_stacks = profile.traits.shape == profile::Shape::kStacks;
  succeeds([&] { checked_table(profile, {.tree = has_stacks ? View::Tree::kTopDown : View::Tree::kNone}); });
  succeeds([&] {
    const diff::Diff diff = checked_diff(profile, profile, {});
    require(std::ranges::all_of(diff.rows, [](const diff::Row& row) { return row.cost.base == row.cost.candidate; }),
            "a profile does not differ from itself");
  });
}

}  // namespace

void use_briefly(const formats::Document& document) {
  use_briefly(document.profile);
  if (document.candidate) use_briefly(*document.candidate);
}

void show_and_export(const Profile& profile) {
  for (const View& view : views_of(profile)) succeeds([&] { render_every_way(checked_table(profile, view)); });
  succeeds(
      [&] { report::render_json(diff::detail_of(profile, profile.events[profile.default_event].name, no_source)); });
  for (const std::string& format : formats::export_formats()) {
    if (format == formats::kFirefoxFormat) {
      succeeds([&] { formats::write_firefox(std::array{formats::Track{"one", &profile}}); });
    } else {
      succeeds([&] { formats::export_profiles(format, {&profile, 1}, ""); });
    }
  }
  succeeds([&] {
    Profile copy = formats::read_bytes(formats::write_native(profile), "copy").profile;
    checked_table(analysis::apply_filters(std::move(copy), {.focus = {"*a*"}, .hide = {"*e*"}}), {});
  });
}

void compare(const Profile& base, const Profile& candidate) {
  for (const View& view : views_of(candidate))
    succeeds([&] { render_every_way(checked_diff(base, candidate, {.view = view})); });
  succeeds([&] { render_every_way(checked_diff(base, candidate, {.mode = diff::Mode::kRaw, .annotate = true})); });
  succeeds([&] { render_every_way(checked_diff(base, candidate, {.normalize = true})); });
  succeeds([&] { report::render_json(diff::detail_of(base, candidate, {}, no_source)); });
}

void compare(const formats::ResultFile& base, const formats::ResultFile& candidate) {
  const results::FileComparison comparison = results::compare_files(base, candidate, "");
  render_every_way(comparison);
  report::render_html(comparison);
}

}  // namespace whyslow::fuzz
