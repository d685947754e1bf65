#include "run/harness/cargo_tree.h"

#include <re2/re2.h>

#include "base/text.h"
#include "config/section.h"
#include "sys/process.h"

namespace whyslow::run {
namespace {

// The folder itself comes first.
std::vector<sys::Path> folders_above(const sys::Path& folder) {
  std::vector<sys::Path> folders{std::filesystem::weakly_canonical(folder)};
  while (folders.back().has_relative_path()) folders.push_back(folders.back().parent_path());
  return folders;
}

void add_cargo_variables(const sys::Path& cargo_folder, const sys::Environment& inherited, sys::Environment& found) {
  const sys::Path path = cargo_folder / (std::filesystem::exists(cargo_folder / "config") ? "config" : "config.toml");
  const auto text = sys::read_file_if_present(path);
  if (!text) return;
  const config::TomlFile file(*text, path);
  const toml::table* variables = file.root()["env"].as_table();
  if (variables == nullptr) return;
  for (const auto& [key, node] : *variables) {
    const std::string name(key.str());
    const toml::node_view<const toml::node> entry(node);
    auto value = (entry.is_table() ? entry["value"] : entry).value<std::string>();
    if (!value) continue;
    if (entry["relative"].value_or(false)) value = cargo_folder.parent_path() / *value;
    if (inherited.contains(name) && !entry["force"].value_or(false)) value = inherited.at(name);
    found.try_emplace(name, *value);
  }
}

std::vector<sys::Path> entries_of(const sys::Path& folder) {
  std::error_code absent;
  return {std::filesystem::directory_iterator(folder, absent), {}};
}

// Beside each program, rustc lists its sources from the workspace's root. The first is the target's own.
sys::Path package_of(const sys::Path& executable, const sys::Path& workspace) {
  std::string source;
  RE2::PartialMatch(sys::read_file_if_present(executable.string() + ".d").value_or(""), R"(\.d: ((?:\\ |\S)+))",
                    &source);
  for (sys::Path folder = replace_all(source, "\\ ", " "); folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::filesystem::exists(workspace / folder / "Cargo.toml")) return workspace / folder;
  }
  return workspace;
}

}  // namespace

sys::Environment cargo_environment(const sys::Path& folder) {
  const sys::Environment inherited = sys::own_environment();
  sys::Environment found;
  for (const sys::Path& above : folders_above(folder)) add_cargo_variables(above / ".cargo", inherited, found);
  if (inherited.contains("CARGO_HOME")) {
    add_cargo_variables(inherited.at("CARGO_HOME"), inherited, found);
  } else if (inherited.contains("HOME")) {
    add_cargo_variables(sys::Path(inherited.at("HOME")) / ".cargo", inherited, found);
  }
  return found;
}

std::vector<CargoTarget> executables_in_tree(const sys::Path& folder) {
  std::vector<CargoTarget> programs;
  for (const sys::Path& workspace : folders_above(folder)) {
    if (!std::filesystem::exists(workspace / "Cargo.toml") || !std::filesystem::exists(workspace / "target")) continue;
    // With --target, the profile's folder is one level down.
    std::vector<sys::Path> outputs = entries_of(workspace / "target");
    outputs.push_back(workspace / "target");
    for (const sys::Path& output : outputs) {
      for (const sys::Path& file : entries_of(output / "release/deps")) {
        std::string name;
        if (!RE2::FullMatch(file.filename().string(), R"((\w+)-[0-9a-f]{16})", &name)) continue;
        programs.push_back({.name = name, .kind = "bench", .package = package_of(file, workspace), .executable = file});
      }
    }
    break;
  }
  return programs;
}

}  // namespace whyslow::run
