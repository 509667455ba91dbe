//! The compiler from outside: what each pass makes of a small thread, every refusal, and probes.

mod errors;
mod operation;
mod passes;
mod probes;
