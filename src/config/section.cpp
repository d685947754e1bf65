#include "config/section.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/encodings.h"
#include "base/text.h"
#include "sys/byte_stream.h"

namespace whyslow::config {
namespace {

constexpr size_t kLargestToml = size_t{4} << 20U;
constexpr int kMostKeyParts = 64;

// toml++ limits the nesting of values but not of dotted keys, and a long one overflows its stack.
bool has_too_deep_a_key(std::string_view text) {
  static const RE2 kParts(
      fmt::format(R"((?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){{{}}})", kMostKeyParts), RE2::Latin1);
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), kParts);
}

// The line, or of a long one the part around the column, with a caret below.
std::string line_with_caret(std::string_view line, size_t column) {
  constexpr size_t kEitherSide = 200;
  const size_t skipped = std::min(column - std::min(column, kEitherSide), line.size());
  return fmt::format("{}\n{}^", replace_all(line.substr(skipped, 2 * kEitherSide), "\t", " "),
                     std::string(column - skipped - 1, ' '));
}

std::string_view kind_of(const toml::node& node) {
  if (node.is_string()) return "a string";
  if (node.is_number()) return "a number";
  if (node.is_boolean()) return "a boolean";
  if (node.is_array()) return "a list";
  return node.is_table() ? "a table" : "a date";
}

std::optional<std::string> scalar_text(const toml::node& node) {
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
  if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
  return node.is_string() ? std::optional(node.as_string()->get()) : std::nullopt;
}

}  // namespace

std::string read_toml(const sys::Path& file) { return std::string(sys::ByteStream::open(file).peek(kLargestToml + 1)); }

TomlFile::TomlFile(std::string_view text, std::string name) : text_(text), name_(std::move(name)) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw input_error(name_ + " is in UTF-16", "TOML must be UTF-8. Save it again in that encoding.");
  }
  text_ = without_byte_order_mark(text_);
  if (text.size() > kLargestToml) {
    throw input_error(fmt::format("{} is larger than the limit of {} MiB", name_, kLargestToml >> 20U),
                      "Check that it is the configuration. `matrix` and `discover` make a long suite short.");
  }
  if (has_too_deep_a_key(text)) {
    throw input_error(fmt::format("{} has a key of more than {} dotted parts", name_, kMostKeyParts),
                      "Check that it is the configuration.");
  }
  try {
    root_ = toml::parse(text_);
  } catch (const toml::parse_error& error) {
    throw error_at(error.source(), error.description(),
                   "This is not valid TOML. Strings need straight quotes: key = \"value\".");
  }
}

Error TomlFile::error_at(const toml::source_region& where, std::string_view cause, std::string remedy) const {
  const size_t line = std::max<size_t>(where.begin.line, 1);
  const size_t column = std::max<size_t>(where.begin.column, 1);
  const auto lines = split_lines(text_);
  const std::string shown = line <= lines.size() ? line_with_caret(lines[line - 1], column) : "";
  return input_error(fmt::format("{}:{}:{}: {}", name_, line, column, cause), std::move(remedy), shown);
}

const toml::node* Section::find(std::string_view key) {
  if (std::ranges::find(known_, key) == known_.end()) known_.emplace_back(key);
  return table_->get(key);
}

Error Section::wrong_type(std::string_view key, const toml::node& node, std::string_view wanted,
                          std::string_view example) const {
  return file_->error_at(node.source(), fmt::format("`{}` must be {}, not {}", key, wanted, kind_of(node)),
                         fmt::format("Write it as {}.", fmt::format(fmt::runtime(example), key)));
}

std::string Section::checked(std::string value, const toml::node& node, const Check& check) const {
  if (value.find('\0') != std::string::npos) throw file_->error_at(node.source(), "a string holds a NUL", "Remove it.");
  try {
    if (check) check(value);
  } catch (const Error& error) {
    throw file_->error_at(node.source(), error.what(), error.remedy());
  }
  return value;
}

std::optional<std::string> Section::text(std::string_view key, const Check& check) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_string()) throw wrong_type(key, *node, "a string", R"({} = "...")");
  return checked(node->as_string()->get(), *node, check);
}

std::optional<std::vector<std::string>> Section::texts(std::string_view key, const Check& check) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  if (node->is_string()) return std::vector{*text(key, check)};
  constexpr std::string_view kExample = R"({} = ["...", "..."])";
  if (!node->is_array()) throw wrong_type(key, *node, "a list of strings", kExample);
  std::vector<std::string> values;
  for (const toml::node& item : *node->as_array()) {
    if (!item.is_string()) throw wrong_type(key, item, "a list of strings", kExample);
    values.push_back(checked(item.as_string()->get(), item, check));
  }
  return values;
}

std::optional<bool> Section::flag(std::string_view key) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) throw wrong_type(key, *node, "true or false", "{} = true, without quotes");
  return node->as_boolean()->get();
}

std::optional<uint64_t> Section::number(std::string_view key) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_number()) throw wrong_type(key, *node, "a whole number", "{} = 7, without quotes");
  if (!node->is_integer() || node->as_integer()->get() < 0) {
    throw file_->error_at(node->source(), fmt::format("`{}` must be a whole number", key), "Give 0 or more.");
  }
  return node->as_integer()->get();
}

std::optional<std::string> Section::scalar(std::string_view key, const Check& check) {
  const toml::node* node = find(key);
  const auto value = node == nullptr ? std::nullopt : scalar_text(*node);
  return value ? checked(*value, *node, check) : text(key, check);
}

std::vector<std::string> Section::scalars(std::string_view key, const Check& check) {
  const toml::node* node = find(key);
  if (node == nullptr) return {};
  if (!node->is_array()) return {*scalar(key, check)};
  std::vector<std::string> values;
  for (const toml::node& item : *node->as_array()) {
    const auto value = scalar_text(item);
    if (!value) throw wrong_type(key, item, "a list of strings or numbers", R"({} = ["...", "..."])");
    values.push_back(checked(*value, item, check));
  }
  return values;
}

std::optional<Section> Section::table(std::string_view key) {
  const toml::node* node = find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_table()) throw wrong_type(key, *node, "a table", R"({} = {{ name = "value" }})");
  return Section(*file_, *node->as_table());
}

std::vector<Section> Section::tables(std::string_view key) {
  const toml::node* node = find(key);
  if (node == nullptr) return {};
  constexpr std::string_view kExample = "[[{}]], with double brackets, once for each";
  if (!node->is_array()) throw wrong_type(key, *node, "a list of tables", kExample);
  std::vector<Section> sections;
  for (const toml::node& item : *node->as_array()) {
    if (!item.is_table()) throw wrong_type(key, item, "a list of tables", kExample);
    sections.emplace_back(*file_, *item.as_table());
  }
  return sections;
}

bool Section::holds_table(std::string_view key) const { return table_->get_as<toml::table>(key) != nullptr; }

std::vector<std::string> Section::keys() const {
  std::vector<std::string> names;
  for (const auto& [key, value] : *table_) names.emplace_back(key.str());
  std::ranges::sort(names, {}, [this](const std::string& name) {
    const toml::source_position at = table_->find(name)->first.source().begin;
    return std::pair(at.line, at.column);
  });
  return names;
}

void Section::refuse_unknown_keys() const {
  for (const std::string& key : keys()) {
    if (std::ranges::find(known_, key) != known_.end()) continue;
    const std::string& nearest = *std::ranges::min_element(known_, {}, [&](const std::string& valid) {
      // Whole words count for more than letters: `environment` means `env`.
      return key.starts_with(valid) || valid.starts_with(key) ? 1 : edit_distance(key, valid);
    });
    throw error(key, fmt::format("unknown key `{}`", key),
                fmt::format("Did you mean `{}`? The keys here are: {}.", nearest, join(known_, ", ")));
  }
}

Error Section::error(std::string_view key, std::string_view cause, std::string remedy) const {
  const auto found = table_->find(key);
  return file_->error_at(found == table_->end() ? table_->source() : found->first.source(), cause, std::move(remedy));
}

}  // namespace whyslow::config
