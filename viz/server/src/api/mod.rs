//! The JSON routes, a module for each page. They choose and page; the libraries compute.

mod buffers;
mod catalog;
mod change;
mod context;
mod graph;
mod kernel;
mod npe;
mod operations;
mod overview;
mod performance;
mod ssh;
mod table;
mod tensors;
mod timeline;
mod topology;
mod typescript;
mod upload;

use ttl_analysis::listing as window;

pub(crate) use self::table::{Api, Area, NoQuery, select};

pub(crate) fn all() -> Api {
    let mut api = Api::default();
    buffers::add(api.area("buffers"));
    tensors::add(api.area("tensors"));
    catalog::add(api.area("catalog"));
    context::add(api.area("context"));
    performance::add(api.area("performance"));
    kernel::add(api.area("kernel"));
    operations::add(api.area("operations"));
    topology::add(api.area("topology"));
    ssh::add(api.area("ssh"));
    graph::add(api.area("graph"));
    timeline::add(api.area("timeline"));
    overview::add(api.area("overview"));
    npe::add(api.area("npe"));
    api
}
