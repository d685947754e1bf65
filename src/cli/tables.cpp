#include "cli/tables.h"

#include "base/error.h"
#include "base/warning.h"
#include "config/setting_table.h"
#include "diff/reason.h"
#include "profile/events.h"
#include "report/json/json.h"

namespace whyslow::cli {

std::string tables_as_json() {
  using report::Json;
  Json json{{"measures", config::measure_names()},
            {"error_codes", all_enum_names<ErrorCode>()},
            {"warning_codes", all_enum_names<WarningCode>()},
            {"reason_codes", all_enum_names<diff::ReasonCode>()}};
  for (const config::Setting& setting : config::setting_table()) {
    json["settings"].push_back({{"key", setting.key},
                                {"flag", setting.flag},
                                {"letter", setting.letter},
                                {"type", setting.type_name()},
                                {"in_role", setting.level == config::Level::kRole},
                                {"help", setting.help},
                                {"default", setting.usual},
                                {"page", setting.page},
                                {"schema", setting.schema}});
  }
  for (const profile::events::Facts& event : profile::events::all()) {
    json["events"].push_back(
        {{"name", event.name},
         {"unit", event.unit},
         {"meaning", event.meaning},
         {"limit",
          event.limit ? Json{{"relative", event.limit->relative}, {"absolute", event.limit->absolute}} : Json()}});
  }
  return report::dump(json);
}

}  // namespace whyslow::cli
