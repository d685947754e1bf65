#include "store/store.h"

#include <fmt/core.h>

#include <algorithm>

#include "store/encoding.h"

namespace whyslow::store {
namespace {

using results::Commit;
using results::CommitRef;
using results::Series;
using results::TrackedRun;

CheckedJson json_in(const Statement& row, int column, JsonDocument& document) {
  return {document.try_parse(row.text(column)), "the history is damaged", "Restore it from a copy or an export."};
}

// What the later run measured, or failed to, replaces what the earlier one says of that benchmark.
TrackedRun combined(const TrackedRun& earlier, TrackedRun later, const std::set<std::string>& mended) {
  std::set<std::string> settled = mended;
  for (const results::BenchmarkFailure& failure : later.failures) settled.insert(failure.benchmark);
  for (const results::BenchmarkFailure& failure : earlier.failures) {
    if (!settled.contains(failure.benchmark)) later.failures.push_back(failure);
  }
  std::set<std::string> selections(earlier.selections.begin(), earlier.selections.end());
  selections.insert(later.selections.begin(), later.selections.end());
  later.selections.assign(selections.begin(), selections.end());
  return later;
}

}  // namespace

std::vector<std::string> projects_in(Database& database) {
  std::vector<std::string> names;
  // Each step is one search of the index, where DISTINCT would read every commit.
  for (Statement row = database.query(
           "WITH RECURSIVE found (name) AS (SELECT min(project) FROM commits UNION ALL "
           "SELECT (SELECT min(project) FROM commits WHERE project > name) FROM found WHERE name IS NOT NULL) "
           "SELECT name FROM found WHERE name IS NOT NULL");
       row.next();) {
    names.push_back(row.text(0));
  }
  return names;
}

int64_t data_version_of(Database& database) { return database.integer("SELECT number FROM edition").value_or(0); }

int64_t milliseconds_now() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
}

std::optional<int64_t> Store::id_of(const Commit& commit) {
  if (const auto known = commit_ids_.find(commit.hash); known != commit_ids_.end()) return known->second;
  return database_.integer("SELECT id FROM commits WHERE project = ? AND hash = ?", project_, commit.hash);
}

std::optional<int64_t> Store::id_of(const results::Machine& machine) {
  return database_.integer("SELECT id FROM machines WHERE facts = ?", encode(machine.facts));
}

int64_t Store::add_commit(const Commit& commit) {
  database_.execute(
      "INSERT INTO commits (project, hash, parent, place, mainline, time, subject, author) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
      project_, commit.hash, commit.parent, commit.place, commit.mainline, commit.time, commit.subject, commit.author);
  return *id_of(commit);
}

int64_t Store::add_series(const results::Metric& metric, int64_t machine) {
  const auto id = database_.integer(
      "SELECT id FROM series WHERE project = ? AND benchmark = ? AND role = ? AND event = ? "
      "AND machine = ? AND unit = ?",
      project_, metric.benchmark, metric.role, metric.event, machine, metric.unit);
  if (id) return *id;
  database_.execute("INSERT INTO series (project, benchmark, role, event, machine, unit) VALUES (?, ?, ?, ?, ?, ?)",
                    project_, metric.benchmark, metric.role, metric.event, machine, metric.unit);
  return database_.last_id();
}

bool Store::add(const TrackedRun& run, const Values& values) {
  Transaction transaction(database_);
  const std::optional<TrackedRun> known = this->run(run.commit->hash, run.machine);
  const bool is_later = !known || run.measured_at > known->measured_at;
  const int64_t commit = add_commit(*run.commit);
  const int64_t place = *database_.integer("SELECT place FROM commits WHERE id = ?", commit);
  int64_t changed = 0;
  if (is_later && run.commit->mainline) database_.execute("UPDATE commits SET mainline = 1 WHERE id = ?", commit);
  database_.execute("INSERT INTO machines (facts) VALUES (?) ON CONFLICT DO NOTHING", encode(run.machine.facts));
  const int64_t machine = *id_of(run.machine);

  std::set<std::string> measured;
  for (const auto& [metric, value] : values) {
    changed += database_.execute(
        "INSERT INTO points (series, place, commit_id, value) VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET value = excluded.value WHERE ?",
        add_series(metric, machine), place, commit, value, is_later);
    if (known) measured.insert(metric.benchmark);
  }
  TrackedRun whole = is_later ? run : *known;
  if (known && is_later) whole = combined(*known, run, measured);
  if (is_later || changed > 0) {
    database_.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", commit, machine, whole.measured_at,
                      encode(whole.selections), encode(failures_as_json(whole.failures)));
    database_.execute("UPDATE edition SET number = number + 1");
  }
  transaction.commit();
  commits_.erase(commit);
  return is_later || changed > 0;
}

void Store::set_mainline(const std::set<std::string>& hashes,
                         const std::function<bool(const std::string&)>& is_in_clone) {
  std::vector<std::pair<int64_t, bool>> changes;
  std::set<std::string> dropped;
  bool related = false;
  for (Statement row = database_.query(
           "SELECT id, hash, place, mainline, parent FROM commits WHERE project = ? ORDER BY place", project_);
       row.next();) {
    const std::string hash = row.text(1);
    const bool was_on_it = row.integer(3) != 0;
    bool is_on_it = hashes.contains(hash);
    related |= is_on_it;
    // A clone that is behind knows nothing of the commits beyond its tip, unless it has them or their parents are gone.
    if (const int64_t beyond = row.integer(2) - std::ssize(hashes); beyond > 0 && was_on_it) {
      const std::string parent = row.text(4);
      const bool is_cut_off = beyond == 1 ? !parent.empty() && !hashes.contains(parent) : dropped.contains(parent);
      is_on_it = !is_cut_off && !(is_in_clone && is_in_clone(hash));
    }
    if (!is_on_it) dropped.insert(hash);
    if (is_on_it != was_on_it) changes.emplace_back(row.integer(0), is_on_it);
  }
  if (changes.empty() || !related) return;
  Transaction transaction(database_);
  for (const auto& [id, is_on_it] : changes)
    database_.execute("UPDATE commits SET mainline = ? WHERE id = ?", is_on_it, id);
  database_.execute("UPDATE edition SET number = number + 1");
  transaction.commit();
  commits_.clear();
}

CommitRef Store::commit_with(int64_t id) {
  if (const auto known = commits_.find(id); known != commits_.end()) return known->second;
  Statement row =
      database_.query("SELECT hash, parent, place, mainline, time, subject, author FROM commits WHERE id = ?", id);
  row.next();
  commit_ids_[row.text(0)] = id;
  return commits_[id] = std::make_shared<const Commit>(Commit{
             row.text(0), row.text(1), row.integer(2), row.integer(3) != 0, row.integer(4), row.text(5), row.text(6)});
}

std::shared_ptr<const results::Machine> Store::machine_with(int64_t id) {
  if (const auto known = machines_.find(id); known != machines_.end()) return known->second;
  Statement row = database_.query("SELECT facts FROM machines WHERE id = ?", id);
  row.next();
  JsonDocument document;
  return machines_[id] =
             std::make_shared<const results::Machine>(results::Machine{json_in(row, 0, document).texts_by_key()});
}

CommitRef Store::find_commit(std::string_view prefix) {
  if (prefix.empty()) return nullptr;
  // Every hex digit comes before "g".
  Statement row = database_.query(
      "SELECT id FROM commits WHERE project = ?1 AND hash >= ?2 AND hash < ?2 || 'g' LIMIT 2", project_, prefix);
  if (!row.next()) return nullptr;
  const int64_t id = row.integer(0);
  if (row.next()) throw input_error(fmt::format("several tracked commits start with {}", prefix), "Give more digits.");
  return commit_with(id);
}

std::vector<CommitRef> Store::commits(const Window& window) {
  Statement row =
      window.line == nullptr
          ? database_.query(
                "SELECT id FROM commits WHERE project = ? AND mainline = 1 AND place BETWEEN ? AND ? "
                "ORDER BY place DESC",
                project_, window.from, window.until)
          : database_.query("SELECT id FROM commits WHERE project = ? AND place BETWEEN ? AND ? ORDER BY place DESC",
                            project_, window.from, window.until);
  std::vector<CommitRef> found;
  while ((window.most == 0 || found.size() < window.most) && row.next()) {
    if (CommitRef commit = commit_with(row.integer(0)); window.holds(*commit)) found.push_back(std::move(commit));
  }
  return found;
}

std::vector<CommitRef> Store::commits_off_mainline() {
  std::vector<CommitRef> found;
  for (Statement row =
           database_.query("SELECT id FROM commits WHERE project = ? AND mainline = 0 ORDER BY place DESC", project_);
       row.next();) {
    found.push_back(commit_with(row.integer(0)));
  }
  return found;
}

std::vector<TrackedRun> Store::runs(const CommitRef& commit) {
  std::vector<TrackedRun> found;
  JsonDocument document;
  for (Statement row =
           database_.query("SELECT machine, measured_at, selections, failures FROM runs WHERE commit_id = ? "
                           "ORDER BY measured_at DESC",
                           id_of(*commit));
       row.next();) {
    found.push_back({commit, *machine_with(row.integer(0)), row.integer(1), json_in(row, 2, document).texts(),
                     failures_from_json(json_in(row, 3, document))});
  }
  return found;
}

std::optional<TrackedRun> Store::run(std::string_view hash, const results::Machine& machine) {
  const auto id = id_of(Commit{.hash = std::string(hash)});
  if (!id) return std::nullopt;
  for (TrackedRun& found : runs(commit_with(*id))) {
    if (encode(found.machine.facts) == encode(machine.facts)) return std::move(found);
  }
  return std::nullopt;
}

Series Store::series_in(const Statement& row) {
  return {row.integer(0), {row.text(1), row.text(2), row.text(3), row.text(4)}, machine_with(row.integer(5))};
}

std::vector<Series> Store::series() {
  std::vector<Series> found;
  for (Statement row =
           database_.query("SELECT id, benchmark, role, event, unit, machine FROM series WHERE project = ? "
                           "ORDER BY benchmark, role, event NOT IN ('instructions', 'time'), event, machine",
                           project_);
       row.next();) {
    found.push_back(series_in(row));
  }
  return found;
}

std::optional<Series> Store::find_series(int64_t id) {
  Statement row = database_.query(
      "SELECT id, benchmark, role, event, unit, machine FROM series WHERE id = ? AND project = ?", id, project_);
  return row.next() ? std::optional(series_in(row)) : std::nullopt;
}

SeriesWindow Store::window_of(const Series& series, const Window& window) {
  SeriesWindow found;
  for (Statement row = database_.query(
           "SELECT commit_id, value FROM points WHERE series = ? AND place BETWEEN ? AND ? ORDER BY place DESC",
           series.id, window.from, window.until);
       !found.has_older && row.next();) {
    CommitRef commit = commit_with(row.integer(0));
    if (!window.holds(*commit)) continue;
    found.has_older = window.most != 0 && found.points.size() == window.most;
    if (!found.has_older) found.points.push_back({std::move(commit), row.real(1)});
  }
  std::ranges::reverse(found.points);
  return found;
}

std::optional<double> Store::value(const Series& series, const Commit& commit) {
  const auto id = id_of(commit);
  if (!id) return std::nullopt;
  Statement row = database_.query("SELECT value FROM points WHERE series = ? AND place = ? AND commit_id = ?",
                                  series.id, commit_with(*id)->place, *id);
  return row.next() ? std::optional(row.real(0)) : std::nullopt;
}

}  // namespace whyslow::store
