//! The compiler from outside: what the front end makes of a thread, every refusal, and probes.
//! The cases for each pass alone are in `tests/passes`.

mod errors;
mod front_end;
mod limits;
mod operation;
mod probes;
