#include "server/access.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "sys/command.h"

namespace whyslow::server {
namespace {

// "example.org" of "https://example.org:8443/bench", or of a Host header.
std::string host_in(const std::string& text) {
  static const RE2 kHost(R"(^(?:https?://)?(\[[^\]]*\]|[^:/]*))");
  std::string host;
  RE2::PartialMatch(text, kHost, &host);
  return in_lower_case(host);
}

// A program sends it as a bearer token, and a browser as the password of any user.
std::string offered_token(const http::Incoming& request) {
  static const RE2 kBearer(R"((?i:bearer) +(\S+))");
  static const RE2 kBasic(R"((?i:basic) +([A-Za-z0-9+/]+(={0,2})))");
  const std::string header = request.header("authorization");
  std::string word;
  std::string padding;
  if (RE2::FullMatch(header, kBearer, &word)) return word;
  if (!RE2::FullMatch(header, kBasic, &word, &padding)) return "";
  std::string pair(word.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(pair.data()),
                                   reinterpret_cast<const unsigned char*>(word.data()), static_cast<int>(word.size()));
  if (size < 3) return "";
  pair.resize(static_cast<size_t>(size) - padding.size());
  return pair.substr(pair.find(':') + 1);
}

bool has_token(const http::Incoming& request, const std::string& token) {
  const std::string offered = offered_token(request);
  return offered.size() == token.size() && CRYPTO_memcmp(offered.data(), token.data(), token.size()) == 0;
}

// Such a request comes from loopback, whoever made it.
bool came_through_proxy(const http::Incoming& request) {
  constexpr std::array kSigns{"forwarded",         "via",      "x-forwarded-for", "x-forwarded-host",
                              "x-forwarded-proto", "x-real-ip"};
  return std::ranges::any_of(kSigns, [&](const char* name) { return request.headers.contains(name); });
}

std::optional<http::Reply> refusal_of(const http::Incoming& request, const Access& access) {
  using enum Access::Readers;
  static const RE2 kLocal(R"([\d.]*|\[.*\]|(.*\.)?localhost)");
  const std::string host = host_in(request.header("host"));
  if (access.only_known_hosts && !RE2::FullMatch(host, kLocal) && host != host_in(access.url))
    return http::error_reply(403, "this server does not go by that name", "Behind a proxy, start it with --url URL.");
  if (access.readers == kNobody || (access.readers == kThisMachine && came_through_proxy(request)))
    return http::error_reply(403, "this server has not been told who may read it", kHowToAllowReading);
  if (access.readers != kWithToken || has_token(request, access.token)) return std::nullopt;
  http::Reply reply =
      http::error_reply(401, "the token is missing or wrong",
                        "Give the server's WHYSLOW_READ_TOKEN as the password of any user, or as a bearer token.");
  reply.headers["WWW-Authenticate"] = R"(Basic realm="whyslow")";
  return reply;
}

}  // namespace

Access Access::for_server_at(const http::Address& address, const std::string& url) {
  Access access{.token = std::string(trim(sys::environment_variable("WHYSLOW_READ_TOKEN"))),
                .url = url,
                .only_known_hosts = address.is_loopback()};
  if (access.token.empty()) {
    if (!address.is_loopback() || !url.empty()) access.readers = Readers::kNobody;
    return access;
  }
  static const RE2 kToken("[!-~]{16,}");
  if (!RE2::FullMatch(access.token, kToken))
    throw input_error("WHYSLOW_READ_TOKEN must have 16 or more ASCII characters, and no space",
                      "Make one with `openssl rand -hex 20`.");
  access.readers = Readers::kWithToken;
  return access;
}

http::Route guarded(http::Route route, const Access& access) {
  route.handle = [handle = std::move(route.handle), access](const http::Incoming& request) {
    auto refusal = refusal_of(request, access);
    return refusal ? *std::move(refusal) : handle(request);
  };
  return route;
}

}  // namespace whyslow::server
