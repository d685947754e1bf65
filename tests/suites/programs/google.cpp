#include <benchmark/benchmark.h>

#include "work.h"

// Two instructions a round.
[[gnu::noinline]] void spin(long rounds) { asm volatile("1: dec %0; jnz 1b" : "+r"(rounds)); }
[[gnu::noinline]] void prepare(long rounds) { asm volatile("1: sub $1, %0; jnz 1b" : "+r"(rounds)); }

void sized(benchmark::State& state) {
  prepare(50000);
  for ([[maybe_unused]] auto round : state) spin(state.range(0) * WORK);
}
BENCHMARK(sized)->Arg(1)->Arg(10);
BENCHMARK(sized)->Arg(2)->Threads(2);

void paused(benchmark::State& state) {
  while (state.KeepRunning()) {
    state.PauseTiming();
    prepare(50000);
    state.ResumeTiming();
    spin(1000);
  }
}
BENCHMARK(paused)->Iterations(3)->Repetitions(2);
BENCHMARK(paused)->Threads(2);

void steady(benchmark::State& state) {
  for ([[maybe_unused]] auto round : state) spin(1000);
}
BENCHMARK(steady)->Name("it's <a[0]> $HOME (x)");
BENCHMARK(steady)->MinTime(0.01);

void lazy(benchmark::State& state) {
  static bool is_ready = false;
  for ([[maybe_unused]] auto round : state) {
    if (!is_ready) prepare(50000);
    is_ready = true;
    spin(1000);
  }
}
BENCHMARK(lazy);
BENCHMARK(lazy)->MinTime(0.01)->MinWarmUpTime(0.01);

const auto* const kLambda = benchmark::RegisterBenchmark("lambda", [](benchmark::State& state) {
  for ([[maybe_unused]] auto round : state) spin(1000);
});

void broken(benchmark::State& state) { state.SkipWithError("no such device"); }
BENCHMARK(broken);

BENCHMARK_MAIN();
