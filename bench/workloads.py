"""The programs that the speed of counting is measured on. Their inputs are made here, always the same."""

import random
import subprocess
from pathlib import Path

SQL = """\
create table t(id integer primary key, name text, score real);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 200000)
insert into t select i, printf('name-%d', i * 7919 % 200003), i * 0.5 from n;
create index by_name on t(name);
select count(*), sum(score) from t where name like 'name-1%';
"""

PYTHON = """\
import json

def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)

rows = [{"id": i, "name": f"row {i}", "tags": ["a", "b", str(i)], "score": i / 3} for i in range(40000)]
for _ in range(3):
    rows = json.loads(json.dumps(rows))
print(len(rows), fib(30))
"""

CPP = """\
#include <algorithm>
#include <map>
#include <string>
#include <vector>

std::vector<std::string> repeated(const std::vector<std::string>& words) {
  std::map<std::string, int> counts;
  for (const auto& word : words) ++counts[word];
  std::vector<std::string> found;
  for (const auto& [word, count] : counts) if (count > 1) found.push_back(word);
  std::sort(found.begin(), found.end());
  return found;
}
"""

CHURN = """\
#include <stdlib.h>

int main(int argc, char** argv) {
  static void* live[1000];
  for (long i = 0, count = atol(argv[1]); i < count; ++i) {
    free(live[i % 1000]);
    live[i % 1000] = malloc(8 + i % 64);
  }
}
"""


MAPS = """\
#include <map>
#include <string>
#include <vector>

int main() {
  for (int round = 0; round < 20; ++round) {
    std::map<std::string, std::vector<int>> groups;
    for (int i = 0; i < 50000; ++i) groups["a rather long key: " + std::to_string(i * 7919 % 20011)].push_back(i);
  }
}
"""


def prose(size: int) -> str:
    """Made-up words with the frequencies of natural language."""
    generator = random.Random(1)
    words = ["".join(generator.choices("etaoinshrdlcumwfgypbvk", k=generator.randint(2, 10))) for _ in range(20_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return " ".join(generator.choices(words, weights, k=size // 5))[:size]


def prepare(folder: Path) -> dict[str, list[str]]:
    """Writes the inputs into `folder`, and gives each workload's command, to be run there."""
    (folder / "text").write_text(prose(6_000_000))
    (folder / "rows.sql").write_text(SQL)
    (folder / "rows.py").write_text(PYTHON)
    subprocess.run(["g++", "-E", "-xc++", "-", "-o", folder / "small.ii"], input=CPP, text=True, check=True)
    cc1plus = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    return {
        "gzip": ["/usr/bin/gzip", "-9", "-c", "text"],
        "xz": ["/usr/bin/xz", "-1", "-T1", "-c", "text"],
        "sqlite3": ["/usr/bin/sqlite3", "-init", "rows.sql", ":memory:", ".quit"],
        "python3": ["/usr/bin/python3", "rows.py"],
        "cc1plus": [cc1plus, "-quiet", "-fpreprocessed", "-O2", "small.ii", "-o", "/dev/null"],
    }


def build_maps(folder: Path) -> Path:
    """A C++ program that makes a few million allocations."""
    subprocess.run(["g++", "-O2", "-xc++", "-", "-o", folder / "maps"], input=MAPS, text=True, check=True)
    return folder / "maps"


def build_churn(folder: Path) -> Path:
    """A program that makes as many allocations as its argument says, with 1,000 live at a time."""
    subprocess.run(["gcc", "-O2", "-xc", "-", "-o", folder / "churn"], input=CHURN, text=True, check=True)
    return folder / "churn"
