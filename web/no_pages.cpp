// Stands in for what bundle.js writes, in a build for work on the C++ alone.
#include <string_view>

namespace whyslow::report {

std::string_view report_page() { return "<p>This build has no pages: see WHYSLOW_PAGES.<!--data-->"; }
std::string_view dashboard_page() { return report_page(); }

}  // namespace whyslow::report
