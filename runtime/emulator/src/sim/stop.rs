//! Why a core cannot finish an instruction. Unless it is a fault, the core tries it again later,
//! so an instruction changes nothing before it knows that it can finish.

pub(super) type Step<T = ()> = Result<T, Stop>;

#[derive(Debug)]
pub(super) enum Stop {
    /// Until the rest of the chip has reached this time.
    Turn(u64),
    /// Only so that progress can be reported; the core goes on at once.
    Pause,
    Wait(Wait),
    /// The cause, as a clause whose subject is the thread.
    Fault(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    Pages {
        buffer: u32,
        pages: u32,
    },
    Space {
        buffer: u32,
        pages: u32,
    },
    /// A change in L1; with `value`, to that or (if the flag is set) more.
    Memory {
        address: u32,
        value: Option<(u32, bool)>,
    },
    /// Transfers always end, so no deadlock has this.
    Noc,
    Operands,
    FreeSourceRegisters,
    CommittedDst,
    ReleasedDst,
}

impl Stop {
    /// Being cold, it keeps the wording of faults out of the way of the calls that pass.
    #[cold]
    #[inline(never)]
    pub fn fault(cause: std::fmt::Arguments) -> Self {
        Stop::Fault(cause.to_string().into())
    }
}

impl From<Wait> for Stop {
    fn from(wait: Wait) -> Self {
        Stop::Wait(wait)
    }
}

macro_rules! fault {
    ($($message:tt)*) => {
        return Err($crate::sim::stop::Stop::fault(format_args!($($message)*)))
    };
}
pub(super) use fault;

/// `1 page`, `4 pages`.
pub(super) fn count(number: impl Into<u64>, noun: &str) -> String {
    let number = number.into();
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
