#pragma once

#include <span>
#include <string>
#include <vector>

// The command line as plain values, and the texts that are made from them.
namespace whyslow::cli {

struct FlagUsage {
  std::string name;         // "--output"
  std::string letter;       // "-o", if it has one.
  std::string placeholder;  // Empty if it takes no value.
  std::string help;
  std::vector<std::string> suggestions;
};

struct CommandUsage {
  std::string name;
  std::string summary;
  std::string operands;  // "[BASE [CANDIDATE]]"
  std::string about_operands;
  std::vector<FlagUsage> flags;
};

std::string manual_page(std::span<const CommandUsage> usages);
std::string bash_completion(std::span<const CommandUsage> usages);
std::string zsh_completion(std::span<const CommandUsage> usages);
std::string fish_completion(std::span<const CommandUsage> usages);

}  // namespace whyslow::cli
