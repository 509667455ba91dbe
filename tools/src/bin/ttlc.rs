//! Compiles, instruments, runs and reports on a TT-Lang program.

use std::process::ExitCode;

fn main() -> ExitCode {
    ttl_tools::ttlc::main()
}
