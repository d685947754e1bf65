#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "cli/help.h"

namespace whyslow::cli {
namespace {

// What a shell offers in one place. The placeholder tells: FILE, DIR, REV, or words in lower case between bars.
struct Offer {
  enum class Kind { kWords, kFiles, kFolders, kRevisions, kCommandLine };
  Kind kind = Kind::kWords;
  std::string words;  // With spaces between them.
};

Offer offer_for(std::string_view placeholder) {
  const auto names = [&](std::string_view word) { return contains(placeholder, word); };
  if (names("COMMAND")) return {Offer::Kind::kCommandLine};
  if (names("FILE")) return {Offer::Kind::kFiles};
  if (names("DIR")) return {Offer::Kind::kFolders};
  if (names("REV") || names("BASE") || names("GOOD")) return {Offer::Kind::kRevisions};
  if (std::ranges::any_of(placeholder, [](unsigned char letter) { return std::isupper(letter) != 0; })) return {};
  return {.words = replace_all(placeholder, " | ", " ")};
}

Offer offer_for(const FlagUsage& flag) {
  return flag.suggestions.empty() ? offer_for(flag.placeholder) : Offer{.words = join(flag.suggestions, " ")};
}

constexpr std::string_view kListRevisions = "git for-each-ref --format='%(refname:short)' 2>/dev/null";

// The script keeps one case for each place: "COMMAND FLAG" before a value, "COMMAND -" in a flag, else "COMMAND *".
constexpr std::string_view kBashScript = R"sh(# Made by `whyslow generate bash`.
_whyslow() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} words= others=
  # Bash splits --flag=value into three words.
  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD-2]}}; fi
  [[ $word != -* ]] || before=-
  if ((COMP_CWORD == 1)); then
    words={}
  elif [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *" -- "* && $before != -- ]]; then
    others=default
  else
    case "${{COMP_WORDS[1]}} $before" in
{}    esac
  fi
  # Not through compgen -W, which would expand what a branch's name holds.
  local - candidate
  set -f
  COMPREPLY=()
  for candidate in $words; do
    [[ $candidate != "$word"* ]] || COMPREPLY+=("$(printf %q "$candidate")")
  done
  [[ -z $others ]] || compopt -o "$others"
}}
complete -F _whyslow whyslow
)sh";

std::string bash_action(const Offer& offer) {
  switch (offer.kind) {
    case Offer::Kind::kWords:
      break;
    case Offer::Kind::kFiles:
      return "others=default";
    case Offer::Kind::kFolders:
      return "others=dirnames";
    case Offer::Kind::kRevisions:
      return fmt::format("words=$({}) others=dirnames", kListRevisions);
    case Offer::Kind::kCommandLine:
      return R"(words=$(compgen -c -- "$word" | grep -v /) others=default)";
  }
  return "words=" + shell_quote(offer.words);
}

constexpr std::string_view kZshScript = R"sh(#compdef whyslow
# Made by `whyslow generate zsh`.
_whyslow_revisions() {{
  local -a revisions=(${{(f)"$({})"}})
  compadd -a revisions || _directories
}}

if ((CURRENT == 2)); then
  local -a whyslow_commands=({}
  )
  _describe command whyslow_commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh";

std::string zsh_action(const Offer& offer) {
  switch (offer.kind) {
    case Offer::Kind::kWords:
      break;
    case Offer::Kind::kFiles:
      return "_files";
    case Offer::Kind::kFolders:
      return "_directories";
    case Offer::Kind::kRevisions:
      return "_whyslow_revisions";
    case Offer::Kind::kCommandLine:
      return "_normal";
  }
  return offer.words.empty() ? " " : "(" + offer.words + ")";
}

std::string zsh_escaped(std::string text) {
  for (const char* special : {"\\", "[", "]", ":"}) text = replace_all(text, special, fmt::format("\\{}", special));
  return text;
}

std::string zsh_specification(const std::string& name, const FlagUsage& flag) {
  if (flag.placeholder.empty()) return fmt::format("{}[{}]", name, zsh_escaped(flag.help));
  return fmt::format("*{}{}[{}]:{}:{}", name, name == flag.name ? "=" : "+", zsh_escaped(flag.help),
                     zsh_escaped(flag.placeholder), zsh_action(offer_for(flag)));
}

std::string fish_quote(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_action(const Offer& offer) {
  switch (offer.kind) {
    case Offer::Kind::kWords:
      break;
    case Offer::Kind::kFiles:
      return "-F";
    case Offer::Kind::kFolders:
      return "-f -a '(__fish_complete_directories)'";
    case Offer::Kind::kRevisions:
      return "-f -a " + fish_quote(fmt::format("({}; __fish_complete_directories)", kListRevisions));
    case Offer::Kind::kCommandLine:
      return "-F -a '(__fish_complete_command)'";
  }
  return "-f -a " + fish_quote(offer.words);
}

}  // namespace

std::string bash_completion(std::span<const CommandUsage> usages) {
  std::string names = "--help --version";
  std::string cases;
  for (const CommandUsage& command : usages) {
    names += " " + command.name;
    const auto add_case = [&](const std::string& pattern, const Offer& offer) {
      cases += fmt::format("      '{} '{}) {} ;;\n", command.name, pattern, bash_action(offer));
    };
    std::vector<std::string> flags;
    for (const FlagUsage& flag : command.flags) {
      flags.push_back(flag.name);
      if (flag.placeholder.empty()) continue;
      add_case(flag.name, offer_for(flag));
      if (!flag.letter.empty()) add_case(flag.letter, offer_for(flag));
    }
    add_case("-", {.words = join(flags, " ")});
    add_case("*", offer_for(command.operands));
  }
  return fmt::format(kBashScript, shell_quote(names), cases);
}

std::string zsh_completion(std::span<const CommandUsage> usages) {
  std::string summaries;
  std::string cases;
  for (const CommandUsage& command : usages) {
    summaries += "\n    " + shell_quote(command.name + ":" + command.summary);
    cases += fmt::format("  {}) _arguments -S", command.name);
    const auto add = [&](const std::string& specification) { cases += " \\\n    " + shell_quote(specification); };
    for (const FlagUsage& flag : command.flags) {
      add(zsh_specification(flag.name, flag));
      if (!flag.letter.empty()) add(zsh_specification(flag.letter, flag));
    }
    const Offer operands = offer_for(command.operands);
    // With three colons, the action sees only the operands.
    const char* rest = operands.kind == Offer::Kind::kCommandLine ? "*:::" : "*:";
    if (!command.operands.empty()) add(rest + zsh_escaped(command.operands) + ":" + zsh_action(operands));
    cases += " ;;\n";
  }
  return fmt::format(kZshScript, kListRevisions, summaries, cases);
}

std::string fish_completion(std::span<const CommandUsage> usages) {
  std::string script = R"(# Made by `whyslow generate fish`.
function __whyslow_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c whyslow -f
)";
  for (const CommandUsage& command : usages) {
    script += fmt::format("complete -c whyslow -n __whyslow_command_is -a {} -d {}\n", command.name,
                          fish_quote(command.summary));
    const std::string start = fmt::format("complete -c whyslow -n '__whyslow_command_is {}' ", command.name);
    script += start + fish_action(offer_for(command.operands)) + "\n";
    for (const FlagUsage& flag : command.flags) {
      script += fmt::format("{}-l {} -d {}", start, flag.name.substr(2), fish_quote(flag.help));
      if (!flag.letter.empty()) script += " -s " + flag.letter.substr(1);
      script += flag.placeholder.empty() ? "\n" : " -r " + fish_action(offer_for(flag)) + "\n";
    }
  }
  return script;
}

}  // namespace whyslow::cli
