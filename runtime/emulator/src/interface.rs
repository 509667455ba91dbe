//! What the device headers and the emulator agree on. The C++ side is generated from this file.

macro_rules! shared_enums {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub(crate) enum $name { $($(#[$variant_doc])* $variant),* }

            impl $name {
                pub fn from_code(code: u32) -> Option<Self> {
                    [$(Self::$variant),*].get(code as usize).copied()
                }
            }
        )*

        fn enums() -> String {
            concat!($("enum class ", stringify!($name), " { ", $(stringify!($variant), ", ",)* "};\n",)*)
                .to_owned()
        }
    };
}

macro_rules! shared_constants {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*

        fn constants() -> String {
            [$(format!("constexpr uint32_t {} = {};\n", stringify!($name), $name)),*].concat()
        }
    };
}

shared_enums! {
    /// What a kernel's custom instruction asks for.
    Call {
        Reserve, Push, Wait, Pop, BufferField,
        Read, Write, Multicast, Increment, IncrementMulticast, Barrier, SemaphoreWait,
        UnpackFormats, UnpackInit, Unpack, UnpackBlock,
        MathInit, Math, MathBlock, VectorInit, Vector,
        DstReset, DstAcquire, DstCommit, DstWait, DstRelease, DstWord,
        PackFormat, PackAccumulate, PackMask, Pack, Drain,
        ZoneStart, ZoneEnd, ZoneData, TraceNoc,
        Print, PrintTile, Arithmetic,
    }

    /// The variant of [`Call::TraceNoc`].
    NocEvent {
        Read, ReadBarrierStart, ReadBarrierEnd,
        Write, WriteMulticast, WriteBarrierStart, WriteBarrierEnd, WriteFlush,
        FullBarrier, AtomicBarrier,
        SemaphoreInc, SemaphoreWait, SemaphoreSet, SemaphoreSetRemote,
        SemaphoreSetMulticast, SemaphoreIncMulticast,
    }

    /// The variant of [`Call::Print`].
    Print { Text, Format, Character, Signed, Unsigned, Float, Radix, Width, Precision, Fixed }

    /// The variant of [`Call::Arithmetic`]. Floating-point operands are doubles.
    Arithmetic {
        Add, Subtract, Multiply, Divide, Compare,
        Widen, Narrow, FromSigned, FromUnsigned, ToSigned, ToUnsigned,
        SignedQuotient, UnsignedQuotient, SignedRemainder, UnsignedRemainder,
    }
}

shared_constants! {
    // Addresses in L1.
    ZEROS = 0x3280;
    ZEROS_BYTES = 512;
    RUNTIME_ARGS = 0x9000;
    COMMON_RUNTIME_ARGS = 0xA000;
    SEMAPHORES = 0xB000;

    // Variants of `BufferField`.
    FIELD_READ_POINTER = 0;
    FIELD_WRITE_POINTER = 1;
    FIELD_SIZE = 2;
    FIELD_LIMIT = 3;
    FIELD_PAGE_SIZE = 4;

    /// A `Read` or `Write` also names a tensor and its page.
    OF_PAGE = 1;
    /// A `Multicast` includes the sender.
    LOOPBACK = 1;
    /// A `SemaphoreWait` also ends above its value.
    AT_LEAST = 1;

    // Variants of `Barrier`.
    READS = 0;
    WRITES = 1;
    ATOMICS = 2;
    UNSENT_WRITES = 3;

    // Bits of the variants of `UnpackFormats` and `PackFormat`.
    SRC_A = 1;
    SRC_B = 2;
    WHOLE_UNIT = 4;

    // The kinds of matrix operation.
    COPY = 1;
    TRANSPOSE = 2;
    BROADCAST = 3;
    BINARY = 4;
    REUSE = 5;
    MATMUL = 6;
    REDUCE = 7;
    /// Beside [`REDUCE`]: tt-metal's `enforce_fp32_accumulation`.
    SUMS_IN_32_BITS = 1 << 8;
}

pub const LOCAL_RAM: u32 = 0xFFB0_0000;
pub const WALL_CLOCK_LOW: u32 = 0xFFB1_21F0;
pub const WALL_CLOCK_HIGH: u32 = 0xFFB1_21F4;
/// The high word as it was when the low word was last read.
pub const WALL_CLOCK_LATCHED: u32 = 0xFFB1_21F8;

pub const MAX_SEMAPHORES: u32 = 16;
pub const SEMAPHORE_STRIDE: u32 = 16;
/// tt-metal's limit on a kernel's own and common run-time arguments together.
pub const MAX_RUNTIME_ARGS: usize = 341;

/// The declarations above, in C++.
pub fn cpp() -> String {
    format!("namespace emulator {{\n{}{}}}\n", enums(), constants())
}
