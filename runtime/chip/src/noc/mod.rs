//! The NoC and DRAM timing model, which the emulator drives as kernels run and `ttl-trace noc`
//! drives from traces. `docs/noc-model.md` describes it and holds it against silicon.
//!
//! ```
//! use ttl_chip::noc::{Milestone, Milestones, Network, NocOperation, Transfer};
//! use ttl_chip::{Arch, Bytes, Cycles, Noc, NocCoord};
//!
//! let mut network = Network::new(Arch::Wormhole)?;
//! let read = Transfer {
//!     noc: Noc::Noc0,
//!     issuer: NocCoord::new(1, 1),
//!     operation: NocOperation::Read { from: NocCoord::new(0, 11) },
//!     bytes: Bytes(2048),
//! };
//! network.submit(Cycles(0), &read, 7, Milestones::of(&[Milestone::Arrived]))?;
//! assert_eq!(network.next_notice(Cycles(100)), None);
//! let notice = network.next_notice(Cycles(u64::MAX)).unwrap();
//! assert_eq!((notice.tag, notice.milestone), (7, Milestone::Arrived));
//! # Ok::<(), ttl_chip::ChipError>(())
//! ```

mod agenda;
mod lanes;
mod memory;
mod multicast;
mod network;
mod packet;
mod route;
mod routers;
mod slab;
mod timing;
mod transfer;

pub use network::Network;
pub use route::{Link, Port, hops, multicast_receivers, multicast_tree, route};
pub use timing::{HOP, Timing};
pub use transfer::{Milestone, Milestones, NocOperation, Notice, Transfer};
