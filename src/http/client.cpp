#include "http/client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.h"
#include "sys/interrupt.h"

namespace whyslow::http {
namespace {

constexpr size_t kLargestResponse = size_t{64} << 20U;
constexpr long kTimeoutMilliseconds = 30'000;

size_t take_body(char* bytes, size_t /*one*/, size_t size, void* response) {
  std::string& body = static_cast<Response*>(response)->body;
  if (body.size() + size > kLargestResponse) return 0;
  body.append(bytes, size);
  return size;
}

size_t take_header(char* bytes, size_t /*one*/, size_t size, void* response) {
  const std::string_view line(bytes, size);
  if (const size_t colon = line.find(':'); colon != std::string_view::npos)
    static_cast<Response*>(response)->headers[in_lower_case(line.substr(0, colon))] = trim(line.substr(colon + 1));
  return size;
}

int stop_if_interrupted(void* /*unused*/, curl_off_t /*to get*/, curl_off_t /*got*/, curl_off_t /*to send*/,
                        curl_off_t /*sent*/) {
  return sys::interrupting_signal();
}

std::string part_of_url(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK) return "";
  const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
  return in_lower_case(text);
}

bool is_on_this_machine(const std::string& url) {
  const std::string origin = origin_of(url);
  return contains(origin, "://127.0.0.1:") || contains(origin, "://localhost:") || contains(origin, "://[::1]:");
}

}  // namespace

std::string Response::header(std::string_view lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

Response send(const Request& request) {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owner(kStarted == CURLE_OK ? curl_easy_init() : nullptr,
                                                                  curl_easy_cleanup);
  CURL* curl = owner.get();
  if (curl == nullptr) return {.failure = "libcurl could not start"};
  // Without the empty header, a large body would wait for a "100 Continue".
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(curl_slist_append(nullptr, "Expect:"),
                                                                            curl_slist_free_all);
  for (const std::string& header : request.headers) curl_slist_append(headers.get(), header.c_str());

  Response response;
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  if (!request.body.empty() || request.method == "POST") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  }
  if (is_on_this_machine(request.url)) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, kTimeoutMilliseconds);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &response);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, stop_if_interrupted);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);

  const CURLcode outcome = curl_easy_perform(curl);
  if (outcome == CURLE_ABORTED_BY_CALLBACK) throw sys::Interrupted();
  if (outcome != CURLE_OK) return {.failure = reason[0] != 0 ? reason.data() : curl_easy_strerror(outcome)};
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  return response;
}

std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (!parsed || curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return "";
  const std::string scheme = part_of_url(parsed.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return "";
  return fmt::format("{}://{}:{}", scheme, part_of_url(parsed.get(), CURLUPART_HOST),
                     part_of_url(parsed.get(), CURLUPART_PORT));
}

}  // namespace whyslow::http
