//! Why the server could not start.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("port {port} is in use; pass another as --port, or leave it out to take a free one")]
    PortInUse { port: u16 },

    #[error(
        "cannot listen on {host}, port {port}: {cause}; --host takes an address of this machine"
    )]
    Bind { host: String, port: u16, cause: io::Error },

    #[error("{variable} is `{text}`, and must be a number of seconds above 0, up to a day")]
    Timeout { variable: &'static str, text: String },

    #[error("cannot make an access token: {0}")]
    Token(getrandom::Error),

    #[error("cannot run the server")]
    Io(#[from] io::Error),
}
