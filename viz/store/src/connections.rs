//! Saved SSH connections. They hold the path of a key at most, and never a secret.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_formats::Stored;

use super::{Store, VERSION, checked_name, load, save};
use crate::Result;
use crate::ssh::Remote;

const FILE_NAME: &str = "connections.json";

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Connection {
    pub name: String,
    pub remote: Remote,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    connections: Vec<Connection>,
}

impl Stored for Saved {
    const VERSION: u32 = VERSION;
    const DESCRIPTION: &'static str = "a list of connections";
}

impl Store {
    pub fn connections(&self) -> Result<Vec<Connection>> {
        self.exists()?;
        let saved = load::<Saved>(&self.root.join(FILE_NAME))?;
        Ok(saved.map(|saved| saved.connections).unwrap_or_default())
    }

    /// Replaces one of the same name.
    pub fn save_connection(&self, name: &str, remote: &Remote) -> Result<()> {
        let connection = Connection { name: checked_name(name)?, remote: remote.checked(self)? };
        self.change_connections(|all| {
            all.retain(|other| other.name != connection.name);
            all.push(connection);
            all.sort_by(|a, b| a.name.cmp(&b.name));
        })
    }

    pub fn forget_connection(&self, name: &str) -> Result<()> {
        self.change_connections(|all| all.retain(|other| other.name != name))
    }

    fn change_connections(&self, change: impl FnOnce(&mut Vec<Connection>)) -> Result<()> {
        let locked = self.lock()?;
        let mut connections = self.connections()?;
        change(&mut connections);
        save(&locked, &self.root.join(FILE_NAME), &Saved { version: VERSION, connections })
    }
}
