//! The kernel builder alone, for this crate's tests. `ttlc` is its own.

fn main() -> std::process::ExitCode {
    ttl_emulator::build_kernel(&Vec::from_iter(std::env::args_os().skip(2)))
}
