#pragma once

#include "config/config.h"
#include "config/section.h"
#include "config/setting_table.h"

// The parts of whyslow.toml, each read from its table.
namespace whyslow::config {

void check_not_blank(const std::string& text);
void check_inside_project(const std::string& text);

std::optional<double> read_seconds(Section& section, std::string_view key);
sys::Environment read_environment(Section& section);
// Only a role may be left unmeasured.
Settings read_settings(Section& section, Level level = Level::kBenchmark);
// Adds to `limits`. `probes` are those whose events may have one.
void read_limits(Section& section, const std::vector<std::string>& probes, const std::string& file, Limits& limits);

// One [[benchmark]]: as many as its matrix has combinations.
std::vector<Benchmark> read_benchmarks(Section& section, const Config& config, const Settings& shared);

}  // namespace whyslow::config
