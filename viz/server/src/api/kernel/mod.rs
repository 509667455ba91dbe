//! The Kernel page: the list of launches, and one launch at a time in depth.

mod compare;
pub(super) mod file;
mod launch;
mod list;

pub(super) use self::compare::ComparedKernels;
use super::Area;

pub(super) fn add(area: &mut Area) {
    area.get("launches", list::launches)
        .get("operations", list::operations)
        .get("hottest", list::hottest)
        .get("recorded", list::recorded)
        .get("launch", launch::launch)
        .get("cpp", launch::cpp)
        .get("nodes", launch::nodes)
        .get("zones", launch::zones)
        .get("signposts", launch::signposts)
        .get("summary", launch::summary)
        .get("compare", compare::compare);
}
