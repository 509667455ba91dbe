//! Reads what TT-NN leaves on disk, and answers a model engineer's two questions: which op is
//! slow, and why is L1 full.
//!
//! Each analysis returns a result that serialises as JSON and displays as text.

pub mod cluster;
mod error;
pub mod memory;
pub mod npe;
pub mod ops;

pub use error::{Error, Result};
