//! What Tenstorrent's chips look like and how long their transfers take.

mod arch;
mod coord;
mod risc;
mod units;

pub use arch::Arch;
pub use coord::NocCoord;
pub use risc::Risc;
pub use units::{Bytes, Cycles};
