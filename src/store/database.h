#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sys/files.h"

struct sqlite3;
struct sqlite3_stmt;

// SQLite, with failures as errors that name the file and the remedy.
namespace whyslow::store {

struct Blob {
  std::string_view bytes;
};

// SQL is always a literal, so that no value can become part of it.
class Sql {
 public:
  consteval Sql(const char* text) : text_(text) {}
  const char* text() const { return text_; }

 private:
  const char* text_;
};

class Database;

// The rows of one query. It must not outlive its database.
class Statement {
 public:
  Statement(Statement&& other) noexcept;
  Statement& operator=(Statement&&) = delete;
  ~Statement();

  // Moves to the first row, and then to each further one.
  bool next();
  // The number of the column that has this name.
  int column(std::string_view name) const;
  bool is_null(int column) const;
  int64_t integer(int column) const;
  double real(int column) const;
  std::string text(int column) const;  // Also a blob's bytes.

 private:
  friend class Database;
  Statement(Database& database, Sql sql);

  void bind(std::integral auto value) { bind_integer(static_cast<int64_t>(value)); }
  void bind(double value);
  void bind(std::string_view text);
  void bind(Blob blob);
  void bind(std::nullopt_t);
  template <class Value>
  void bind(const std::optional<Value>& value) {
    value ? bind(*value) : bind(std::nullopt);
  }
  void bind_integer(int64_t value);

  Database* database_;
  const char* sql_;
  sqlite3_stmt* handle_ = nullptr;
  int bound_ = 0;
};

// One connection, for one thread at a time. Any number may be open on a file: readers never wait, writers take turns,
// and what was committed is on the disk.
class Database {
 public:
  enum class Open { kExisting, kOrCreate };

  // Brings the schema up to date. A file that is not whyslow's, or is a newer version's, is refused untouched.
  Database(const sys::Path& file, Open open);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  const sys::Path& file() const { return file_; }

  // The values fill the ?s, and are copied.
  template <class... Values>
  Statement query(Sql sql, const Values&... values) {
    Statement statement(*this, sql);
    (statement.bind(values), ...);
    return statement;
  }
  // Returns how many rows it changed.
  template <class... Values>
  int64_t execute(Sql sql, const Values&... values) {
    return finish(query(sql, values...));
  }
  // The first column of the first row, unless there is none or it is null. With RETURNING, use it in a Transaction.
  template <class... Values>
  std::optional<int64_t> integer(Sql sql, const Values&... values) {
    Statement statement = query(sql, values...);
    return statement.next() && !statement.is_null(0) ? std::optional(statement.integer(0)) : std::nullopt;
  }
  void run_script(const std::string& statements);
  int64_t last_id() const;

  // From then on, queries throw TimedOut.
  void set_deadline(std::chrono::steady_clock::time_point deadline);

 private:
  friend class Statement;
  friend class Transaction;

  int64_t finish(Statement statement);
  void close();
  [[noreturn]] void fail() const;

  sys::Path file_;
  sqlite3* handle_ = nullptr;
  std::multimap<const char*, sqlite3_stmt*> idle_;  // Prepared, by the address of their text.
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::time_point::max();
};

class TimedOut : public std::exception {
 public:
  const char* what() const noexcept override { return "the query took too long"; }
};

// Rolls back unless it is committed. One inside another becomes part of the outer one.
class Transaction {
 public:
  enum class Kind { kWrite, kRead };  // A reader sees one state throughout.

  explicit Transaction(Database& database, Kind kind = Kind::kWrite);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool nested_;
  bool open_ = true;
};

}  // namespace whyslow::store
