#pragma once

#include <toml++/toml.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "sys/files.h"

namespace whyslow::config {

// Stops early in a file that TomlFile will refuse for its size.
std::string read_toml(const sys::Path& file);

// A parsed TOML file, whose errors show the line and a caret.
class TomlFile {
 public:
  TomlFile(std::string_view text, std::string name);

  const toml::table& root() const { return root_; }
  Error error_at(const toml::source_region& where, std::string_view cause, std::string remedy) const;

 private:
  std::string_view text_;
  std::string name_;
  toml::table root_;
};

// One table. It notes each key that is asked for, so that any other can be refused as unknown.
class Section {
 public:
  using Check = std::function<void(const std::string&)>;

  Section(const TomlFile& file, const toml::table& table) : file_(&file), table_(&table) {}

  // An Error from `check` is rethrown with the value's position.
  std::optional<std::string> text(std::string_view key, const Check& check = {});
  // Also takes a single string.
  std::optional<std::vector<std::string>> texts(std::string_view key, const Check& check = {});
  std::optional<bool> flag(std::string_view key);
  std::optional<uint64_t> number(std::string_view key);
  // A string, a number or a boolean, as text.
  std::optional<std::string> scalar(std::string_view key, const Check& check = {});
  // A list of them, or a single one.
  std::vector<std::string> scalars(std::string_view key, const Check& check = {});
  std::optional<Section> table(std::string_view key);
  std::vector<Section> tables(std::string_view key);

  bool holds_table(std::string_view key) const;
  bool holds_flag(std::string_view key) const { return table_->get_as<bool>(key) != nullptr; }
  std::vector<std::string> keys() const;  // In the order of the file.
  bool has(std::string_view key) const { return table_->contains(key); }
  // Call it after all keys have been asked for.
  void refuse_unknown_keys() const;
  // At the key, or at the table's header if it lacks that key.
  Error error(std::string_view key, std::string_view cause, std::string remedy) const;

 private:
  const toml::node* find(std::string_view key);
  Error wrong_type(std::string_view key, const toml::node& node, std::string_view wanted,
                   std::string_view example) const;
  std::string checked(std::string value, const toml::node& node, const Check& check) const;

  const TomlFile* file_;
  const toml::table* table_;
  std::vector<std::string> known_;
};

}  // namespace whyslow::config
