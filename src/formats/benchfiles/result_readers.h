#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/benchfiles/result_file.h"
#include "formats/common/text_input.h"
#include "profile/events.h"

// The readers behind read_result_file().
namespace whyslow::formats {

// Google Benchmark, hyperfine, Criterion's files and cargo-criterion's messages.
bool sniff_result_json(TextHead head);
ResultFile read_result_json(TextInput& input);
ResultFile read_criterion_folder(const sys::Path& folder);

// What `cargo bench` prints.
bool sniff_criterion_text(TextHead head);
ResultFile read_criterion_text(TextInput& input);

// Strict takes a table that could be nothing else, and lenient any that has a row of a name and a number.
enum class Sniffing { kStrict, kLenient };
bool sniff_result_csv(TextHead head, Sniffing sniffing);
ResultFile read_result_csv(TextInput& input);

// Unset if the text is in none of these formats.
std::optional<ResultFile> read_results_if_any(TextInput& input, Sniffing sniffing);

// That a name came twice, and its later uses got " #2" and so on.
Warning numbering_warning(const std::string& file, std::string_view benchmark);

// How many nanoseconds a unit such as "ms" is.
std::optional<double> nanoseconds_in(std::string_view unit);
// The mean of one or more runs, with its standard error if there are several.
Measurement mean_of_runs(std::string benchmark, std::string_view event, std::span<const double> nanoseconds);

// The width of Criterion's 95% intervals, in standard errors.
inline constexpr double kErrorsInAnInterval = 2 * 1.96;

inline constexpr std::string_view kNanoseconds = "nanoseconds";

}  // namespace whyslow::formats
