//! The compiler from outside: what each pass makes of a small thread, every refusal, and probes.

mod errors;
mod limits;
mod operation;
mod passes;
mod probes;
