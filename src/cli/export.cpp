#include <algorithm>
#include <set>

#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/read_flags.h"
#include "formats/firefox/firefox.h"
#include "formats/read.h"
#include "formats/write.h"

namespace whyslow::cli {
namespace {

// The shortest that tell the files apart: "client" for out/client.perf.data.
std::vector<std::string> titles_of(const std::vector<std::string>& files) {
  const auto distinct = [](const std::vector<std::string>& titles) {
    return std::set(titles.begin(), titles.end()).size() == titles.size();
  };
  std::vector<std::string> names;
  std::vector<std::string> stems;
  for (const std::string& file : files) {
    const std::string& name = names.emplace_back(file == "-" ? "standard input" : base_name(file));
    stems.push_back(name.substr(0, name.find('.', 1)));
  }
  if (distinct(stems)) return stems;
  return distinct(names) ? names : files;
}

class Export : public Command {
 public:
  void declare(Flags& flags) override {
    flags.operands("FILE...", files_, 1, SIZE_MAX, "Several profiles are added up, or for firefox shown side by side.");
    flags.text("--to", "FORMAT", format_, join(formats::export_formats(), ", "));
    flags.suggest(formats::export_formats());
    flags.text("--event", "EVENT", event_, "Only this event");
    declare_read_flags(flags, reading_);
    flags.text("-o,--output", "FILE", output_, "Write it here, not to standard output");
  }

  Status run() override {
    const std::vector<std::string> known = formats::export_formats();
    if (std::ranges::find(known, format_) == known.end()) {
      throw input_error(format_.empty() ? "--to is missing" : "cannot export to `" + format_ + "`",
                        "Give --to and one of: " + join(known, ", ") + ".");
    }
    std::vector<profile::Profile> profiles;
    for (const std::string& file : files_) {
      formats::Document document = formats::read_file(file, reading_);
      if (document.candidate) {
        throw input_error(file + " holds two listings, whose sum would mean nothing",
                          "Put each in a file of its own, or compare them with `whyslow diff`.");
      }
      print_warnings(document.profile.warnings);
      profiles.push_back(std::move(document.profile));
    }
    write_result(output_, format_ == formats::kFirefoxFormat ? as_tracks(profiles)
                                                             : formats::export_profiles(format_, profiles, event_));
    return Status::kOk;
  }

 private:
  std::string as_tracks(std::span<const profile::Profile> profiles) const {
    if (!event_.empty()) formats::check_event(profiles, event_);
    const std::vector<std::string> titles = titles_of(files_);
    std::vector<formats::Track> tracks;
    tracks.reserve(profiles.size());
    for (size_t i = 0; i < profiles.size(); ++i) tracks.push_back({titles[i], &profiles[i]});
    formats::FirefoxExport exported =
        formats::write_firefox(tracks, {.event = event_, .gzip = output_.ends_with(".gz")});
    for (const std::string& note : exported.notes) print_warnings({WarningCode::kThinned, note});
    return std::move(exported.bytes);
  }

  std::vector<std::string> files_;
  formats::ReadOptions reading_{.fingerprints = false};
  std::string format_;
  std::string event_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace whyslow::cli
