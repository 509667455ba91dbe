//! Lists and copies reports on another machine, through the system's `ssh`.
//!
//! The commands that run there are constants. Paths reach them as data on stdin, and the host and
//! user reach `ssh` only after a check of every character.

mod explain;
mod remote;
mod session;
mod survey;
mod sync;

pub use self::remote::Remote;
pub use self::survey::{CopyState, RemoteListing, RemoteReport};
pub use self::sync::{SyncProgress, Synced};
