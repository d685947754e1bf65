#include "formats/common/shown_names.h"

#include "formats/common/foreign_function.h"

namespace whyslow::formats {

using profile::StringId;

void ShownNames::prepare(StringId symbol) {
  constexpr size_t kBatchSize = 2048;
  waiting_.push_back(symbol);
  if (waiting_.size() % kBatchSize != 0) return;
  // While the other thread is busy, the batch grows.
  if (running_.valid() && running_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) return;
  // The texts stay where they are as the string table grows, but its index does not.
  std::vector<std::string_view> texts;
  texts.reserve(waiting_.size());
  for (const StringId id : waiting_) texts.push_back(builder_.peek().text(id));
  auto work = [texts = std::move(texts), symbols = std::exchange(waiting_, {})]() mutable {
    Batch batch{std::move(symbols)};
    for (const std::string_view text : texts) batch.ends.push_back((batch.text += shown_name(text)).size());
    return batch;
  };
  collect();
  running_ = std::async(std::move(work));
}

void ShownNames::collect() {
  if (!running_.valid()) return;
  const Batch& batch = finished_.emplace_back(running_.get());
  names_.resize(builder_.peek().strings.size());
  for (size_t index = 0, start = 0; index < batch.symbols.size(); start = batch.ends[index++]) {
    names_[batch.symbols[index]] = std::string_view(batch.text).substr(start, batch.ends[index] - start);
  }
}

// Names enter the builder only here, so that their ids do not depend on the threads' timing.
StringId ShownNames::name_of(StringId symbol) {
  collect();
  const std::string_view text = builder_.peek().text(symbol);
  if (symbol.index() >= names_.size() || names_[symbol].empty()) return builder_.string(shown_name(text));
  return names_[symbol] == text ? symbol : builder_.string(names_[symbol]);
}

}  // namespace whyslow::formats
