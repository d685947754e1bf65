#include "formats/write.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "formats/folded/folded.h"
#include "formats/pprof/pprof.h"
#include "formats/valgrind/callgrind.h"
#include "profile/merge.h"

namespace whyslow::formats {
namespace {

using namespace profile;

struct Exporter {
  std::string_view name;
  // `events` is never empty, and starts with the one that a viewer should open on.
  std::string (*write)(const Profile& profile, std::span<const EventId> events);
};

constexpr std::array kExporters{
    Exporter{"pprof", write_pprof},
    Exporter{"callgrind", write_callgrind},
    Exporter{"folded", write_folded},
};

std::string event_names(const Profile& profile) {
  std::vector<std::string> names;
  for (const Event& event : profile.events) names.push_back(event.name);
  return join(names, ", ");
}

// Otherwise an input would add nothing to what the viewer shows, and nobody would notice.
std::string leading_event(std::span<const Profile> profiles, std::string_view wanted) {
  const auto lacking = [profiles](std::string_view name) {
    return std::ranges::find_if(profiles, [name](const Profile& profile) { return !profile.find_event(name); });
  };
  if (!wanted.empty()) {
    const auto without = lacking(wanted);
    if (without == profiles.end()) return std::string(wanted);
    throw input_error(
        fmt::format("{} has no event named {}",
                    profiles.size() == 1 ? "the profile" : fmt::format("profile {}", without - profiles.begin() + 1),
                    wanted),
        fmt::format("Give --event one of: {}.", event_names(*without)));
  }
  const Profile& first = profiles.front();
  const std::string& usual = first.events[first.default_event].name;
  const auto without = lacking(usual);
  if (without == profiles.end()) return usual;
  for (const Event& event : first.events) {
    if (lacking(event.name) == profiles.end()) return event.name;
  }
  throw input_error(fmt::format("the profiles have no event in common: one has {}; another has {}", event_names(first),
                                event_names(*without)),
                    "Export them one at a time.");
}

}  // namespace

std::vector<std::string> export_formats() {
  std::vector<std::string> names{std::string(kFirefoxFormat)};
  for (const Exporter& exporter : kExporters) names.emplace_back(exporter.name);
  return names;
}

void check_event(std::span<const Profile> profiles, std::string_view event) { leading_event(profiles, event); }

std::string export_profiles(std::string_view format, std::span<const Profile> profiles, std::string_view event) {
  const auto* exporter = std::ranges::find(kExporters, format, &Exporter::name);
  if (exporter == kExporters.end()) {
    throw input_error(fmt::format("cannot export to {}", format),
                      fmt::format("Give --to one of: {}.", join(export_formats(), ", ")));
  }
  if (profiles.empty()) throw input_error("there is no profile to export", "Name at least one file.");
  const std::string leading = leading_event(profiles, event);
  const Profile merged = profiles.size() > 1 ? profile::merge_profiles(profiles) : Profile();
  const Profile& profile = profiles.size() > 1 ? merged : profiles.front();

  std::vector<EventId> events{profile.find_event(leading)};
  for (const EventId id : profile.events.ids()) {
    if (event.empty() && id != events.front()) events.push_back(id);
  }
  return exporter->write(profile, events);
}

}  // namespace whyslow::formats
