#include "commands/setup/project_guess.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/text.h"
#include "run/harness/cargo.h"
#include "sys/process.h"

namespace whyslow::commands {
namespace {

std::string first_match(const std::string& text, const std::string& pattern) {
  std::string found;
  RE2::PartialMatch(text, pattern, &found);
  return found;
}

bool is_phony(const std::string& makefile, const std::string& target) {
  return RE2::PartialMatch(makefile,
                           fmt::format(R"((?m)^\.PHONY[ \t]*:(?:.*[ \t])?{}(?:\s|$))", RE2::QuoteMeta(target)));
}

// The first target of a Makefile that is a file, or what it depends on if it is only a name such as `all`.
std::string make_target(const std::string& makefile) {
  std::string target = first_match(makefile, R"((?m)^(?:all|default|build)[ \t]*:[ \t]*([^\s=]\S*))");
  if (target.empty()) target = first_match(makefile, R"((?m)^([\w/$(){}-][\w./$(){}-]*)\s*:(?:[^=]|$))");
  constexpr int kMostNames = 20;
  for (int i = 0; i < kMostNames && !target.empty() && is_phony(makefile, target); ++i)
    target = first_match(makefile, fmt::format(R"((?m)^{}[ \t]*:[ \t]*([^\s=]\S*))", RE2::QuoteMeta(target)));
  constexpr int kMostVariables = 20;
  for (int i = 0; i < kMostVariables && contains(target, "$"); ++i) {
    const std::string variable = first_match(target, R"(\$[({](\w+)[)}])");
    const std::string value = first_match(makefile, fmt::format(R"((?m)^{}\s*[:?]?=[ \t]*(\S+))", variable));
    if (variable.empty() || value.empty()) break;
    target = replace_all(replace_all(target, fmt::format("$({})", variable), value), fmt::format("${{{}}}", variable),
                         value);
  }
  const bool is_library = RE2::PartialMatch(target, R"(\.(?:a|o|so[.\d]*)$)");
  return contains(target, "$") || is_library ? "" : target;
}

// Empty if the default command builds them all. It would leave out those that require features.
std::string bench_command(const std::vector<run::CargoTarget>& benches, const sys::Path& folder) {
  std::set<std::string> features;
  for (const run::CargoTarget& bench : benches) {
    // Cargo's first resolver does not take the name of the package that it is run in.
    const bool is_here = std::filesystem::equivalent(bench.package, folder);
    for (const std::string& feature : bench.required_features)
      features.insert(is_here || contains(feature, "/") ? feature : bench.package_name + "/" + feature);
  }
  if (features.empty()) return "";
  return "cargo bench --workspace --features " +
         shell_quote(join(std::vector<std::string>(features.begin(), features.end()), ","));
}

ProjectGuess guess_cargo(const sys::Path& folder, const std::string& manifest) {
  ProjectGuess guess{"Cargo",
                     "CARGO_PROFILE_RELEASE_DEBUG=true CARGO_PROFILE_RELEASE_STRIP=false cargo build --release"};
  std::vector<run::CargoTarget> targets;
  if (sys::find_program("cargo")) {
    targets = run::declared_targets(
        sys::capture({.argv = {"cargo", "metadata", "--no-deps", "--offline", "--format-version=1"}, .cwd = folder})
            .output);
  }
  if (targets.empty()) targets.push_back({first_match(manifest, R"re((?m)^name\s*=\s*"([^"]+)")re"), "bin"});
  const auto is_criterion = [](const run::CargoTarget& one) { return one.kind == "bench" && one.uses_criterion; };
  if (std::ranges::any_of(targets, is_criterion)) {
    std::erase_if(targets, std::not_fn(is_criterion));
    return {.build_system = "Cargo", .build = "", .harness = "criterion", .run = bench_command(targets, folder)};
  }
  for (const std::string kind : {"bin", "example"}) {
    for (const run::CargoTarget& target : targets) {
      if (target.kind != kind || !target.required_features.empty() || target.name.empty()) continue;
      if (!target.package_name.empty())
        guess.build += " " + shell_join(std::vector<std::string>{"-p", target.package_name, "--" + kind, target.name});
      guess.program = sys::Path(kind == "bin" ? "target/release" : "target/release/examples") / target.name;
      return guess;
    }
  }
  return guess;
}

// Follows the few commands of CMake that decide where the programs land. It evaluates no conditions.
class CMakeReader {
 public:
  explicit CMakeReader(sys::Path root) : root_(std::move(root)) { read(".", {}, 0); }

  // A benchmark if there is one; otherwise the first program that is no test.
  void choose_for(ProjectGuess& guess) const {
    const auto rank = [](const Program& one) { return one.uses_benchmark ? 0 : contains(one.target, "test") ? 2 : 1; };
    const auto best = std::ranges::min_element(programs_, {}, rank);
    if (best == programs_.end()) return;
    guess.program = (best->folder / best->file).lexically_normal();
    guess.build += " --target " + shell_quote(best->target);  // A project's tests can take far longer to build.
    if (best->uses_benchmark) guess.harness = "google-benchmark";
  }

 private:
  using Variables = std::map<std::string, std::string>;
  struct Program {
    std::string target;
    std::string file;
    sys::Path folder;
    bool uses_benchmark = false;
  };

  static std::vector<std::string> words_of(std::string text, const Variables& variables) {
    for (const auto& [name, value] : variables) text = replace_all(text, fmt::format("${{{}}}", name), value);
    std::vector<std::string> words;
    re2::StringPiece rest(text);
    for (std::string word; RE2::FindAndConsume(&rest, R"(([^\s"]+))", &word);) words.push_back(word);
    return words;
  }

  void read(const sys::Path& folder, Variables variables, int depth) {
    constexpr int kDeepest = 8;
    std::string text = sys::read_file_if_present(root_ / folder / "CMakeLists.txt").value_or("");
    RE2::GlobalReplace(&text, "#[^\n]*", "");
    variables.insert({{"CMAKE_BINARY_DIR", "build"},
                      {"CMAKE_SOURCE_DIR", "."},
                      {"PROJECT_BINARY_DIR", "build"},
                      {"PROJECT_SOURCE_DIR", "."}});
    variables["CMAKE_CURRENT_BINARY_DIR"] = "build" / folder;
    variables["CMAKE_CURRENT_SOURCE_DIR"] = folder;
    re2::StringPiece rest(text);
    for (std::string name, arguments; RE2::FindAndConsume(&rest, R"((\w+)\s*\(([^()]*)\))", &name, &arguments);) {
      for (char& letter : name) letter = static_cast<char>(std::tolower(letter & 0xff));
      const std::vector<std::string> words = words_of(arguments, variables);
      if (words.empty()) continue;
      if (name == "project") variables["PROJECT_NAME"] = variables["CMAKE_PROJECT_NAME"] = words[0];
      if (name == "set" && words.size() > 1) variables[words[0]] = words[1];
      if (name == "add_subdirectory" && depth < kDeepest) read(folder / words[0], variables, depth + 1);
      if (name == "add_executable") add_program(words, folder, variables);
      if (name == "target_link_libraries" || name == "set_target_properties") describe_program(words, folder);
    }
  }

  static sys::Path output_folder(const std::string& value, const sys::Path& folder) {
    const bool from_root = value.starts_with("build") || value.starts_with("./") || value == ".";
    return from_root ? sys::Path(value) : "build" / folder / value;
  }

  void add_program(const std::vector<std::string>& words, const sys::Path& folder, Variables& variables) {
    if (contains(words[0], "$") || words.size() < 2 || words[1] == "IMPORTED" || words[1] == "ALIAS") return;
    const std::string& chosen = variables["CMAKE_RUNTIME_OUTPUT_DIRECTORY"];
    programs_.push_back(
        {words[0], words[0], output_folder(chosen.empty() ? variables["EXECUTABLE_OUTPUT_PATH"] : chosen, folder)});
  }

  void describe_program(const std::vector<std::string>& words, const sys::Path& folder) {
    const auto program = std::ranges::find(programs_, words[0], &Program::target);
    for (size_t i = 1; program != programs_.end() && i < words.size(); ++i) {
      program->uses_benchmark |= RE2::FullMatch(words[i], "(benchmark::|-l)?benchmark(_main)?");
      if (words[i - 1] == "OUTPUT_NAME") program->file = words[i];
      if (words[i - 1] == "RUNTIME_OUTPUT_DIRECTORY") program->folder = output_folder(words[i], folder);
    }
  }

  sys::Path root_;
  std::vector<Program> programs_;
};

}  // namespace

ProjectGuess guess_project(const sys::Path& folder) {
  if (const auto manifest = sys::read_file_if_present(folder / "Cargo.toml")) return guess_cargo(folder, *manifest);
  if (std::filesystem::exists(folder / "CMakeLists.txt")) {
    ProjectGuess guess{"CMake",
                       "cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build --parallel $(nproc)"};
    CMakeReader(folder).choose_for(guess);
    return guess;
  }
  if (const auto meson = sys::read_file_if_present(folder / "meson.build")) {
    const std::string name = first_match(*meson, R"(executable\s*\(\s*'([^']+)')");
    return {"Meson", "test -d build || meson setup build --buildtype=debugoptimized; meson compile -C build",
            name.empty() ? "" : "build/" + name};
  }
  for (const char* name : {"GNUmakefile", "Makefile", "makefile"}) {
    const auto makefile = sys::read_file_if_present(folder / name);
    if (!makefile) continue;
    const std::string target = make_target(*makefile);
    const bool is_benchmark = contains(*makefile, "-lbenchmark") && contains(target, "bench");
    return {"Make", "make -j$(nproc)", target, is_benchmark ? "google-benchmark" : ""};
  }
  return {};
}

}  // namespace whyslow::commands
