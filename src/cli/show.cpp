#include <fmt/core.h>

#include "analysis/table.h"
#include "archive/pages.h"
#include "base/numbers.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/read_flags.h"
#include "cli/view_flags.h"
#include "formats/read.h"

namespace whyslow::cli {
namespace {

class Show : public Command {
 public:
  void declare(Flags& flags) override {
    flags.operands("FILE", files_, 1, 1, "FILE is a profile in any supported format, or - for standard input.");
    view_flags_.declare(flags);
    declare_read_flags(flags, reading_);
    output_.declare(flags, Output::Html::kOffered);
  }

  Status run() override {
    const analysis::View view = view_flags_.view();
    output_.check();
    formats::Document document = formats::read_file(files_[0], reading_);
    profile::Profile profile = std::move(document.candidate ? *document.candidate : document.profile);
    if (document.candidate) {
      profile.warnings.add(WarningCode::kAmbiguousInput,
                           "The file holds two listings, and this is the second. `whyslow diff` compares them.");
    }
    const profile::EventId event = analysis::choose_event(profile, view_flags_.event_for(profile));
    analysis::check_view(view, {&profile});
    analysis::check_filters(view_flags_.filters(), {&profile});
    const int64_t unfiltered = profile.totals[event];
    profile = analysis::apply_filters(std::move(profile), view_flags_.filters());
    analysis::Table table = analysis::tabulate(profile, event, view);
    if (table.event.total != unfiltered) {
      table.notes.push_back(fmt::format("The filters kept {} of {}; shares are of what they kept.",
                                        report::share(table.event.total, unfiltered), format_count(unfiltered)));
    }
    print_warnings(table.warnings);
    if (output_.format() == Format::kHtml) {
      output_.write_page(
          archive::page_of_profile(profile, files_[0], table.event.name, view_flags_.describe_filters()));
    } else {
      output_.write(table);
    }
    return Status::kOk;
  }

 private:
  std::vector<std::string> files_;
  formats::ReadOptions reading_;
  ViewFlags view_flags_;
  Output output_;
};

}  // namespace

std::unique_ptr<Command> show_command() { return std::make_unique<Show>(); }

}  // namespace whyslow::cli
