//! The JSON routes, a module for each page. They choose and page; the libraries compute.

mod catalog;
mod change;
mod compare;
mod kernel;
mod memory;
mod npe;
mod operation_kernels;
mod overview;
mod performance;
mod ssh;
mod table;
mod timeline;
mod topology;
mod tuner;
mod typescript;
mod upload;

pub(crate) use self::kernel::file::record as record_kernel;
pub(crate) use self::performance::file::record as record_ops;
pub(crate) use self::table::{Api, Area, NoQuery, select};

pub(crate) fn all() -> Api {
    let mut api = Api::default();
    memory::add(&mut api);
    catalog::add(api.area("catalog"));
    performance::add(api.area("performance"));
    kernel::add(api.area("kernel"));
    compare::add(api.area("compare"));
    tuner::add(api.area("tuner"));
    topology::add(api.area("topology"));
    ssh::add(api.area("ssh"));
    timeline::add(api.area("timeline"));
    overview::add(api.area("overview"));
    npe::add(api.area("npe"));
    api
}
