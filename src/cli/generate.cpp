#include <algorithm>
#include <array>

#include "cli/command.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/tables.h"

namespace whyslow::cli {
namespace {

struct Generator {
  std::string_view name;
  std::string (*write)(std::span<const CommandUsage>);
};

constexpr std::array kGenerators{
    Generator{"man", manual_page}, Generator{"bash", bash_completion}, Generator{"zsh", zsh_completion},
    Generator{"fish", fish_completion},
    Generator{"tables", [](std::span<const CommandUsage> /*usages*/) { return tables_as_json(); }}};

std::vector<CommandUsage> usage_of_all_commands() {
  std::vector<CommandUsage> usages;
  for (const CommandEntry& entry : commands()) {
    const auto command = entry.make();
    Flags flags(std::string(entry.name), std::string(entry.summary));
    command->declare(flags);
    usages.push_back(flags.usage());
  }
  return usages;
}

class Generate : public Command {
 public:
  void declare(Flags& flags) override {
    flags.operands(
        "man | bash | zsh | fish | tables", operands_, 1, 1,
        "An installation has the first four in place already. The last lists the settings, events and codes as JSON.");
  }

  Status run() override {
    const auto* generator = std::ranges::find(kGenerators, operands_[0], &Generator::name);
    if (generator == kGenerators.end())
      throw input_error("cannot generate `" + operands_[0] + "`", "Use man, bash, zsh, fish or tables.");
    print(generator->write(usage_of_all_commands()));
    return Status::kOk;
  }

 private:
  std::vector<std::string> operands_;
};

}  // namespace

std::unique_ptr<Command> generate_command() { return std::make_unique<Generate>(); }

}  // namespace whyslow::cli
