//! The names of the ops that the compiler builds or looks for. They are spelt only here.

macro_rules! op_names {
    ($($variant:ident = $spelling:literal,)*) => {
        /// The ops of the `ttl` dialect have no prefix, and `dialect/ttl.mlir` describes them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum OpName {
            $($variant,)*
            /// Any op that is only passed along. It cannot be built.
            Other,
        }

        impl OpName {
            #[cfg(test)]
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(super) fn spelt(spelling: &str) -> Self {
                match spelling {
                    $($spelling => Self::$variant,)*
                    _ => Self::Other,
                }
            }

            pub(super) fn spelling(self) -> &'static str {
                match self {
                    $(Self::$variant => $spelling,)*
                    Self::Other => panic!("an op of an unknown name cannot be built"),
                }
            }
        }
    };
}

op_names! {
    Node = "ttl.node",
    Lookup = "ttl.lookup",
    Integer = "ttl.integer",
    Require = "ttl.require",
    BreakIf = "ttl.break_if",
    Set = "ttl.set",
    Get = "ttl.get",
    Reserve = "ttl.reserve",
    Wait = "ttl.wait",
    Push = "ttl.push",
    Pop = "ttl.pop",
    Read = "ttl.read",
    Write = "ttl.write",
    ReadBarrier = "ttl.read_barrier",
    WriteBarrier = "ttl.write_barrier",
    Send = "ttl.send",
    Receive = "ttl.receive",
    ReadElement = "ttl.read_element",
    WriteElement = "ttl.write_element",
    Scalar = "ttl.scalar",
    WaitAny = "ttl.wait_any",
    Semaphore = "ttl.semaphore",
    Load = "ttl.load",
    Store = "ttl.store",
    Accumulate = "ttl.accumulate",
    Fill = "ttl.fill",
    Splat = "ttl.splat",
    Unary = "ttl.unary",
    Binary = "ttl.binary",
    Select = "ttl.select",
    Typecast = "ttl.typecast",
    Matmul = "ttl.matmul",
    Reduce = "ttl.reduce",
    Broadcast = "ttl.broadcast",
    Repeat = "ttl.repeat",
    Reshape = "ttl.reshape",
    Transpose = "ttl.transpose",
    Print = "ttl.print",
    PrintTiles = "ttl.print_tiles",
    ArithAdd = "arith.addi",
    ArithAnd = "arith.andi",
    ArithCompare = "arith.cmpi",
    ArithConstant = "arith.constant",
    ArithDiv = "arith.divsi",
    ArithMul = "arith.muli",
    ArithOr = "arith.ori",
    ArithRem = "arith.remsi",
    ArithSelect = "arith.select",
    ArithShiftLeft = "arith.shli",
    ArithShiftRight = "arith.shrsi",
    ArithSub = "arith.subi",
    ArithXor = "arith.xori",
    ScfFor = "scf.for",
    ScfIf = "scf.if",
    ScfYield = "scf.yield",
    Func = "func.func",
    FuncReturn = "func.return",
    EmitcAdd = "emitc.add",
    EmitcAssign = "emitc.assign",
    EmitcCallOpaque = "emitc.call_opaque",
    EmitcCast = "emitc.cast",
    EmitcConstant = "emitc.constant",
    EmitcExpression = "emitc.expression",
    EmitcFor = "emitc.for",
    EmitcLiteral = "emitc.literal",
    EmitcLoad = "emitc.load",
    EmitcMul = "emitc.mul",
    EmitcSubscript = "emitc.subscript",
    EmitcVariable = "emitc.variable",
    EmitcVerbatim = "emitc.verbatim",
    EmitcYield = "emitc.yield",
}
