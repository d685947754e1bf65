use criterion::{criterion_group, criterion_main, BatchSize, Criterion};
use std::path::Path;
use std::time::Instant;

include!("work.rs");

// Two instructions a round.
#[inline(never)]
fn spin(rounds: u64) {
    unsafe { std::arch::asm!("2: dec {0}", "jnz 2b", inout(reg) rounds => _) }
}

// Interrupts the program as pprof's profiler does.
struct Ticks;

impl criterion::profiler::Profiler for Ticks {
    fn start_profiling(&mut self, _: &str, _: &Path) {
        extern "C" {
            fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
            fn setitimer(which: i32, new: *const [i64; 4], old: usize) -> i32;
        }
        extern "C" fn on_tick(_: i32) {
            spin(1000)
        }
        const SIGPROF: i32 = 27;
        const ITIMER_PROF: i32 = 2;
        unsafe {
            signal(SIGPROF, on_tick);
            setitimer(ITIMER_PROF, &[0, 1000, 0, 1000], 0);
        }
    }

    fn stop_profiling(&mut self, _: &str, _: &Path) {}
}

fn benches(c: &mut Criterion) {
    std::fs::read(std::env::var("SPINS").unwrap()).unwrap();
    c.bench_function("spin", |b| b.iter(|| spin(WORK)));
    c.bench_function("spin (it's $x)", |b| {
        b.iter_batched(|| spin(500_000), |_| spin(20_000), BatchSize::SmallInput)
    });
    c.bench_function("custom", |b| {
        b.iter_custom(|rounds| {
            let start = Instant::now();
            spin(rounds * 30_000);
            start.elapsed()
        })
    });
    let ready = std::sync::Once::new();
    c.bench_function("lazy", |b| {
        b.iter(|| {
            ready.call_once(|| spin(500_000));
            spin(1000)
        })
    });
    c.bench_function("profiled", |b| b.iter(|| spin(50_000_000)));
    // Criterion lists only the first 100 bytes of a name.
    for (name, rounds) in [("one", 1000), ("two", 2000)] {
        c.bench_function(&("long ".repeat(20) + name), |b| b.iter(|| spin(rounds)));
    }
}

criterion_group!(name = all; config = Criterion::default().with_profiler(Ticks); targets = benches);
criterion_main!(all);
