//! The list of operations, and everything about one of them, each at a bounded size.

mod cores;
mod faults;
mod list;
mod map;
mod one;
mod outline;
mod source;

pub use self::cores::CoresQuery;
pub use self::list::{OperationOrder, OperationQuery, OperationRow};
pub use self::map::BankMapQuery;
pub use self::outline::OperationsOutline;
