//! The list of operations, and everything about one of them.

mod brief;
mod cores;
mod faults;
mod kernels;
mod list;
mod map;
mod one;
mod outline;
mod source;

use super::Area;

pub(super) fn add(area: &mut Area) {
    area.get("outline", outline::outline)
        .get("list", list::list)
        .get("one", one::one)
        .get("map", map::map)
        .get("cores", cores::cores)
        .get("kernels", kernels::kernels)
        .get("source", source::source)
        .get("unlisted", faults::unlisted)
        .get("told", faults::told);
}
