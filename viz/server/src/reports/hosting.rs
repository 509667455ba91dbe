//! The reports of a team's server: a catalog for each visitor, which knows only their own store.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use ttl_store::{HostedStore, Owner};

use super::{Catalog, lock};

/// What a server shows.
#[derive(Clone)]
pub enum Reports {
    Personal(Arc<Catalog>),
    Hosted(Arc<Hosting>),
}

pub struct Hosting {
    pub(crate) store: Arc<HostedStore>,
    catalogs: Mutex<HashMap<Owner, Arc<Catalog>>>,
}

/// Whose a catalog is, on a hosted server.
pub(crate) struct Tenant {
    pub store: Arc<HostedStore>,
    pub owner: Owner,
    hosting: Weak<Hosting>,
}

impl Reports {
    pub fn personal(catalog: Catalog) -> Self {
        Self::Personal(Arc::new(catalog))
    }

    pub fn hosted(store: Arc<HostedStore>) -> Self {
        Self::Hosted(Arc::new(Hosting { store, catalogs: Mutex::default() }))
    }

    pub(crate) fn hosted_store(&self) -> Option<&HostedStore> {
        if let Self::Hosted(hosting) = self { Some(&hosting.store) } else { None }
    }

    /// Deletes what has expired, and frees the memory of what nobody looks at.
    pub(crate) fn keep_house(&self) {
        let catalogs = match self {
            Self::Personal(catalog) => vec![catalog.clone()],
            Self::Hosted(hosting) => hosting.catalogs_in_use(),
        };
        Catalog::unload_idle(&catalogs, Instant::now());
    }
}

impl Hosting {
    pub(crate) fn catalog_of(self: &Arc<Self>, owner: Owner) -> Arc<Catalog> {
        let tenant = || Tenant { store: self.store.clone(), owner, hosting: Arc::downgrade(self) };
        let new = || Arc::new(Catalog::of_tenant(tenant()));
        lock(&self.catalogs).entry(owner).or_insert_with(new).clone()
    }

    /// Forgets the others.
    fn catalogs_in_use(&self) -> Vec<Arc<Catalog>> {
        self.store.keep_house();
        let owners = self.store.owners();
        let mut catalogs = lock(&self.catalogs);
        catalogs.retain(|owner, catalog| owners.contains(owner) || Arc::strong_count(catalog) > 1);
        catalogs.values().cloned().collect()
    }
}

impl Tenant {
    /// The catalog that has the report with this id, if any has.
    pub(super) fn keeper_of(&self, id: &str) -> Option<Arc<Catalog>> {
        Some(self.hosting.upgrade()?.catalog_of(self.store.owner_of(id)?))
    }
}
