//! The receiving end of a transport: it checks packets, and puts their data back in order.

#[cfg(feature = "bench")]
pub mod stream;
#[cfg(not(feature = "bench"))]
mod stream;

pub use stream::{Packet, Stream};
