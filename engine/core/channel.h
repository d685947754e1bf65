// SPDX-License-Identifier: MIT
// This process's connection to whyslow. The host keeps it where the program cannot close it.
#pragma once

#include <array>

#include "core/host.h"
#include "protocol.h"

namespace engine::channel {

using whyslow::protocol::Message;

// Connects, or takes over the connection of the image before.
void open();
void say_started();

// The parent connects for the child, so that whyslow knows of a process before it exists.
void before_fork();
void after_fork_in_parent();
void after_fork_in_child();
void after_failed_fork();
void keep_across_exec();

// Sends `data` and then `text`, if any, as one message.
void send(Message message, const void* data, size_t size, const char* text = nullptr);
void receive(void* data, size_t size);

// Tells whyslow why the counts cannot be trusted, and ends the process.
[[noreturn]] void fail(const char* reason);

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
  std::array<Record, 65536 / sizeof(Record)> records_{};
};

}  // namespace engine::channel
