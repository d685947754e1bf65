#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/error.h"
#include "base/warning.h"
#include "cli/flags.h"
#include "report/diff_report.h"
#include "report/file_comparison_report.h"
#include "report/history_report.h"
#include "report/markdown/markdown.h"
#include "report/project_report.h"
#include "report/results_report.h"
#include "report/table_report.h"

namespace whyslow::cli {

void print(std::string_view text);
// These go to standard error.
void print_note(std::string_view text);
void print_warnings(const Warnings& warnings);
void print_error(const Error& error);
// Replaces the last such line, and shows only on a terminal. Empty text clears it.
void print_progress(std::string_view text);

// To the file, whole or not at all; to standard output if there is none.
void write_result(const std::string& file, std::string_view bytes);

BOOST_DEFINE_ENUM_CLASS(Format, kText, kJson, kMarkdown, kHtml)

// --format, -o and --top.
class Output {
 public:
  enum class Html { kNotOffered, kOffered };

  void declare(Flags& flags, Html html = Html::kNotOffered);
  // Lets a bad -o fail before the work is done.
  void check() const;
  // Whether it is text that lands where standard error does, so that nothing needs saying in both.
  bool goes_with_errors() const;
  Format format() const { return format_; }

  // For every format but HTML: a page needs the profiles too, so its command makes it and calls write_page().
  template <class Value>
  void write(const Value& value) const {
    if (format_ == Format::kJson) {
      write_result(file_, report::render_json(value));
    } else if (format_ != Format::kMarkdown) {
      write_result(file_, report::render_text(value, text_options()));
    } else if constexpr (requires { render_markdown(value, markdown_options()); }) {
      write_result(file_, render_markdown(value, markdown_options()));
    } else {
      write_result(file_, report::text_as_markdown(report::render_text(value, text_options())));
    }
  }
  void write_page(std::string_view html) const { write_result(file_, html); }

 private:
  report::TextOptions text_options() const;
  report::MarkdownOptions markdown_options() const;

  Format format_ = Format::kText;
  std::string file_;
  std::optional<uint64_t> top_;
};

}  // namespace whyslow::cli
