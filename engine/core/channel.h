// This process's connection to whyslow. The host keeps it where the program cannot close it.
#pragma once

#include <array>
#include <string_view>

#include "core/options.h"

namespace engine::channel {

using protocol::Message;

// Sends `data` and then `text` as one message.
void send(Message message, const void* data, size_t size, std::string_view text = {});
void receive(void* data, size_t size);

// Tells whyslow why the program cannot be counted, and ends the process.
[[noreturn]] void refuse(protocol::Obstacle obstacle, uint64_t number = 0, std::string_view text = {});

// Sends any number of records, in messages of moderate size.
template <typename Record>
class Batch {
 public:
  explicit Batch(Message message) : message_(message) {}
  Batch(const Batch&) = delete;
  Batch(Batch&&) = delete;
  Batch& operator=(const Batch&) = delete;
  Batch& operator=(Batch&&) = delete;
  ~Batch() { flush(); }

  void add(const Record& record) {
    records_[size_++] = record;
    if (size_ == records_.size()) flush();
  }

 private:
  void flush() {
    if (size_ > 0) send(message_, records_.data(), size_ * sizeof(Record));
    size_ = 0;
  }

  Message message_;
  size_t size_ = 0;
  std::array<Record, 65536 / sizeof(Record)> records_;
};

}  // namespace engine::channel
