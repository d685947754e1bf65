#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "cli/output.h"
#include "formats/benchfiles/result_file.h"

namespace whyslow::cli {

// `whyslow diff` for two files of other benchmark tools.
Status diff_results(const formats::ResultFile& base, const formats::ResultFile& candidate, const std::string& event,
                    std::optional<double> fail_above, const Output& output);

}  // namespace whyslow::cli
