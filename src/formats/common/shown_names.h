#pragma once

#include <deque>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "profile/builder.h"

namespace whyslow::formats {

// Works out Function::name for symbols. In a large file that takes as long as a quarter of the parsing, so it goes on
// in the background. The builder must outlive this.
class ShownNames {
 public:
  explicit ShownNames(profile::Builder& builder) : builder_(builder) {}

  // Says that the name will be asked for. At most once for a symbol.
  void prepare(profile::StringId symbol);
  profile::StringId name_of(profile::StringId symbol);

 private:
  struct Batch {
    std::vector<profile::StringId> symbols;
    std::string text;  // The names, end to end.
    std::vector<size_t> ends;
  };

  void collect();

  profile::Builder& builder_;
  std::vector<profile::StringId> waiting_;
  std::future<Batch> running_;
  std::deque<Batch> finished_;
  IdVector<profile::StringId, std::string_view> names_;
};

}  // namespace whyslow::formats
