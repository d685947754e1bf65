use criterion::{criterion_group, criterion_main, BatchSize, Criterion};
use packets::stream::{Packet, Stream};
use std::time::Instant;

fn receive(c: &mut Criterion) {
    let in_flight: usize = std::env::var("PACKETS_IN_FLIGHT").unwrap().parse().unwrap();
    // The set-up makes a whole flight, and the routine takes one packet of it. Both read the clock.
    c.bench_function("one packet", |b| {
        b.iter_batched_ref(
            || {
                let sent = Instant::now();
                let flight: Vec<_> = (0..in_flight).map(|number| Packet::new(number, sent)).collect();
                (Stream::with_room(in_flight), flight)
            },
            |(stream, flight)| assert!(stream.receive(&flight[7], Instant::now())),
            BatchSize::PerIteration,
        )
    });
    // The allocator maps a buffer of this size anew each time, so each page that is written faults once.
    c.bench_function("sparse stream", |b| {
        let packets: Vec<_> = (0..100).map(|number| Packet::new(number * 400, Instant::now())).collect();
        b.iter_batched(
            || Stream::with_room(40_000),
            |mut stream| {
                assert!(packets.iter().all(|packet| stream.receive(packet, packet.sent)));
                stream
            },
            BatchSize::PerIteration,
        )
    });
}

criterion_group!(all, receive);
criterion_main!(all);
