#include "report/json/json.h"
#include "report/table_report.h"

namespace whyslow::report {
namespace {

Json tree_json(const std::vector<analysis::TreeLine>& tree) {
  Json lines = Json::array();
  for (const analysis::TreeLine& line : tree) {
    lines.push_back({{"depth", line.depth},
                     {"name", line.name},
                     {"inclusive", line.inclusive.candidate},
                     {"self", line.self.candidate},
                     {"pruned", line.pruned}});
  }
  return lines;
}

}  // namespace

std::string render_json(const analysis::Table& table) {
  Json json{{"schema", kSchema},
            {"events", Json::array()},
            {"event", table.event.name},
            {"total", table.event.total},
            {"by", table.view.grouping()},
            {"approximate", table.approximate},
            {"metadata", table.metadata},
            {"warnings", table.warnings.texts()},
            {"warning_codes", table.warnings.code_names()},
            {"notes", table.notes}};
  for (const analysis::EventTotal& event : table.events) {
    json["events"].push_back({{"name", event.name}, {"unit", event.unit}, {"total", event.total}});
  }
  if (!table.tree.empty()) json["tree"] = tree_json(table.tree);
  Json& rows = json["rows"] = Json::array();
  for (const analysis::Row& row : table.rows) {
    rows.push_back({{"name", row.name},
                    {"symbol", or_null(std::string(row.symbol))},
                    {"object", or_null(std::string(row.object))},
                    {"file", or_null(std::string(row.file))},
                    {"line", or_null(row.line)},
                    {"self", row.self},
                    {"inclusive", row.inclusive},
                    {"calls", or_null(row.calls)}});
    if (!row.tree.empty()) rows.back()["tree"] = tree_json(row.tree);
  }
  return dump(json);
}

}  // namespace whyslow::report
