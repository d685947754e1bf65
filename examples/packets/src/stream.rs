use std::time::Instant;

pub const PAYLOAD: usize = 1200;

pub struct Packet {
    pub number: usize,
    pub sent: Instant,
    pub payload: Vec<u8>,
    pub checksum: u32,
}

impl Packet {
    pub fn new(number: usize, sent: Instant) -> Self {
        let payload: Vec<u8> = (0..PAYLOAD).map(|at| (at * 31 + number) as u8).collect();
        let checksum = checksum(&payload);
        Self { number, sent, payload, checksum }
    }
}

#[inline(never)]
pub fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |sum: u32, byte| sum.rotate_left(5) ^ u32::from(*byte))
}

pub struct Stream {
    data: Vec<u8>,
    pub last_arrival: Option<Instant>,
}

impl Stream {
    pub fn with_room(packets: usize) -> Self {
        Self { data: vec![0; packets * PAYLOAD], last_arrival: None }
    }

    #[inline(never)]
    pub fn store(&mut self, packet: &Packet) {
        self.data[packet.number * PAYLOAD..][..PAYLOAD].copy_from_slice(&packet.payload);
    }

    pub fn receive(&mut self, packet: &Packet, now: Instant) -> bool {
        let intact = checksum(&packet.payload) == packet.checksum;
        if intact {
            self.store(packet);
            self.last_arrival = Some(now);
        }
        intact
    }
}
