#include "store/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cstring>
#include <thread>

#include "base/error.h"
#include "store/schema.h"
#include "sys/interrupt.h"

namespace whyslow::store {
namespace {

using Clock = std::chrono::steady_clock;

// Another writer may be merging years of history, so this is patient; but Ctrl-C and the deadline end it.
int wait_for_lock(void* deadline, int attempts) {
  constexpr int kLongestPause = 20;
  constexpr int kMostAttempts = 10 * 60 * 1000 / kLongestPause;
  if (attempts > kMostAttempts || Clock::now() > *static_cast<Clock::time_point*>(deadline)) return 0;
  // A server that is stopping still has its last writes to make.
  if (sys::interrupting_signal() != 0 && attempts > 100) return 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(std::min(attempts + 1, kLongestPause)));
  return 1;
}

int is_late(void* deadline) { return Clock::now() > *static_cast<Clock::time_point*>(deadline) ? 1 : 0; }

}  // namespace

Statement::Statement(Database& database, Sql sql) : database_(&database), sql_(sql.text()) {
  if (const auto idle = database.idle_.find(sql_); idle != database.idle_.end()) {
    handle_ = database.idle_.extract(idle).mapped();
  } else if (sqlite3_prepare_v2(database.handle_, sql_, -1, &handle_, nullptr) != SQLITE_OK) {
    database.fail();
  }
}

Statement::Statement(Statement&& other) noexcept
    : database_(other.database_), sql_(other.sql_), handle_(std::exchange(other.handle_, nullptr)) {}

Statement::~Statement() {
  if (handle_ == nullptr) return;
  sqlite3_reset(handle_);
  sqlite3_clear_bindings(handle_);
  database_->idle_.emplace(sql_, handle_);
}

bool Statement::next() {
  const int status = sqlite3_step(handle_);
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_->fail();
  return status == SQLITE_ROW;
}

int Statement::column(std::string_view name) const {
  for (int index = 0; index < sqlite3_column_count(handle_); ++index) {
    if (name == sqlite3_column_name(handle_, index)) return index;
  }
  throw std::logic_error(fmt::format("the query has no column {}", name));
}

bool Statement::is_null(int column) const { return sqlite3_column_type(handle_, column) == SQLITE_NULL; }
int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_, column); }
double Statement::real(int column) const { return sqlite3_column_double(handle_, column); }

std::string Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_, column));
  return bytes == nullptr ? "" : std::string(bytes, sqlite3_column_bytes(handle_, column));
}

void Statement::bind_integer(int64_t value) {
  if (sqlite3_bind_int64(handle_, ++bound_, value) != SQLITE_OK) database_->fail();
}

void Statement::bind(double value) {
  if (sqlite3_bind_double(handle_, ++bound_, value) != SQLITE_OK) database_->fail();
}

// Here and for blobs, a null pointer would be bound as NULL.
void Statement::bind(std::string_view text) {
  const char* bytes = text.empty() ? "" : text.data();
  if (sqlite3_bind_text64(handle_, ++bound_, bytes, text.size(), SQLITE_TRANSIENT, SQLITE_UTF8) != SQLITE_OK)
    database_->fail();
}

void Statement::bind(Blob blob) {
  const char* bytes = blob.bytes.empty() ? "" : blob.bytes.data();
  if (sqlite3_bind_blob64(handle_, ++bound_, bytes, blob.bytes.size(), SQLITE_TRANSIENT) != SQLITE_OK)
    database_->fail();
}

void Statement::bind(std::nullopt_t) { sqlite3_bind_null(handle_, ++bound_); }

// The path is made absolute, so that SQLite cannot take it for a URI or for ":memory:".
Database::Database(const sys::Path& file, Open open) : file_(std::filesystem::absolute(file).lexically_normal()) {
  std::error_code ignored;
  if (open == Open::kExisting && !std::filesystem::exists(file_, ignored)) {
    throw input_error(fmt::format("there is no history in {}", file_.string()),
                      "Store some with `whyslow track`, or name another database with --db.");
  }
  if (open == Open::kOrCreate) sys::make_folders(file_.parent_path());
  try {
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(file_.c_str(), &handle_, flags, nullptr) != SQLITE_OK) fail();
    sqlite3_busy_handler(handle_, wait_for_lock, &deadline_);
    sqlite3_progress_handler(handle_, 10'000, is_late, &deadline_);
    // Closing would otherwise write a refused file's log into it.
    const bool has_log = std::filesystem::exists(file_.string() + "-wal", ignored);
    sqlite3_db_config(handle_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log ? 1 : 0, nullptr);
    const int64_t version = checked_version(*this);
    sqlite3_db_config(handle_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    run_script("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864;");
    if (version == schema_version()) return;
    // This one statement does not wait for others by itself.
    for (int attempts = 0;
         sqlite3_exec(handle_, "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr) != SQLITE_OK;) {
      if (sqlite3_errcode(handle_) != SQLITE_BUSY || wait_for_lock(&deadline_, attempts++) == 0) fail();
    }
    migrate(*this);
  } catch (...) {
    close();
    throw;
  }
}

Database::~Database() { close(); }

void Database::close() {
  for (const auto& [sql, statement] : idle_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

void Database::run_script(const std::string& statements) {
  if (sqlite3_exec(handle_, statements.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

int64_t Database::finish(Statement statement) {
  while (statement.next()) {
  }
  return sqlite3_changes64(handle_);
}

int64_t Database::last_id() const { return sqlite3_last_insert_rowid(handle_); }

void Database::set_deadline(Clock::time_point deadline) { deadline_ = deadline; }

void Database::fail() const {
  const std::string name = file_.string();
  std::string reason = sqlite3_errmsg(handle_);
  const int code = sqlite3_errcode(handle_);
  if (const int number = sqlite3_system_errno(handle_); number != 0 && code == SQLITE_IOERR)
    reason += fmt::format(" ({})", std::strerror(number));
  switch (code) {
    case SQLITE_INTERRUPT:
      throw TimedOut();
    case SQLITE_NOMEM:
      throw std::bad_alloc();
    case SQLITE_NOTADB:
      throw input_error(name + " is not a SQLite database",
                        "Name another file with --db. For JSON Lines, use `whyslow history --merge FILE`.");
    case SQLITE_CORRUPT:
      throw input_error(fmt::format("{} is damaged: {}", name, reason),
                        "Restore it from a copy or an export, or save what is left with sqlite3's .recover.");
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
    case SQLITE_PERM:
      throw input_error(fmt::format("cannot use {}: {}", name, reason),
                        "The file and its folder must be writable. Name another with --db.");
    case SQLITE_BUSY:
      sys::throw_if_interrupted();
      throw measurement_error(name + " stays locked by another process", "Try again when that has ended.");
    case SQLITE_FULL:
    case SQLITE_IOERR:
      throw measurement_error(fmt::format("cannot write to {}: {}", name, reason),
                              "Free some disk space and run this again. What was reported as stored is safe.");
    default:
      throw measurement_error(fmt::format("{}: {}", name, reason),
                              "If no other program has changed its tables, this is a fault in whyslow.");
  }
}

// A writer takes the lock at once: one that waited until its first write could find its reads out of date, and fail.
Transaction::Transaction(Database& database, Kind kind)
    : database_(database), nested_(sqlite3_get_autocommit(database.handle_) == 0) {
  database_.run_script(nested_ ? "SAVEPOINT part" : kind == Kind::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  // After a full disk SQLite has rolled back already, so failing here means nothing.
  if (open_)
    sqlite3_exec(database_.handle_, nested_ ? "ROLLBACK TO part; RELEASE part" : "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  database_.run_script(nested_ ? "RELEASE part" : "COMMIT");
  open_ = false;
}

}  // namespace whyslow::store
