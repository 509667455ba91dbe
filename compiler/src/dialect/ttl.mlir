// The `ttl` dialect. Integers and control flow are `arith` and `scf`.
//
//   !ttl.block               a block that was acquired from a dataflow buffer
//   tensor<RxCx!ttl.tile>    a block's value, which has no place in memory until it is stored
//   tensor<Nx!ttl.element>   that of a row-major block, until `tile-values`
//   ui32                     the bits of a float32 outside a block
//
// `irdl.any_of` must not hold an `irdl.base`: MLIR 22 has no case for that, and what it then does
// depends on how it was built.
irdl.dialect @ttl {
  irdl.type @tile
  irdl.type @element
  irdl.type @block

  // ---- Integers

  // The node's logical column (axis 0) or row (axis 1).
  irdl.operation @node {
    %int = irdl.is i32
    %axis = irdl.base "#builtin.integer"
    irdl.attributes {"axis" = %axis}
    irdl.results(coordinate: %int)
  }
  irdl.operation @lookup {
    %int = irdl.is i32
    %table = irdl.base "#builtin.dense_array"
    irdl.operands(index: %int)
    irdl.attributes {"table" = %table}
    irdl.results(entry: %int)
  }
  // Python's `add`, `sub`, `mul`, `floor_div` or `mod`, where C++'s might differ from it.
  irdl.operation @integer {
    %int = irdl.is i32
    %function = irdl.base "#builtin.string"
    irdl.operands(left: %int, right: %int)
    irdl.attributes {"function" = %function}
    irdl.results(result: %int)
  }
  // Stops the kernel where Python would raise an exception.
  irdl.operation @require {
    %bool = irdl.is i1
    %message = irdl.base "#builtin.string"
    irdl.operands(condition: %bool)
    irdl.attributes {"message" = %message}
  }
  // Leaves the loop whose body holds it.
  irdl.operation @break_if {
    %bool = irdl.is i1
    irdl.operands(condition: %bool)
  }

  // ---- Variables, which carry integers and values through branches and loops

  irdl.operation @set {
    // An i32, a ui32 or a tensor.
    %either = irdl.any
    %variable = irdl.base "#builtin.integer"
    irdl.operands(value: %either)
    irdl.attributes {"variable" = %variable}
  }
  irdl.operation @get {
    // An i32, a ui32 or a tensor.
    %either = irdl.any
    %variable = irdl.base "#builtin.integer"
    irdl.attributes {"variable" = %variable}
    irdl.results(value: %either)
  }

  // ---- Dataflow buffers

  irdl.operation @reserve {
    %block = irdl.base @ttl::@block
    %buffer = irdl.base "#builtin.integer"
    irdl.attributes {"buffer" = %buffer}
    irdl.results(block: %block)
  }
  irdl.operation @wait {
    %block = irdl.base @ttl::@block
    %buffer = irdl.base "#builtin.integer"
    irdl.attributes {"buffer" = %buffer}
    irdl.results(block: %block)
  }
  irdl.operation @push {
    %block = irdl.base @ttl::@block
    irdl.operands(block: %block)
  }
  irdl.operation @pop {
    %block = irdl.base @ttl::@block
    irdl.operands(block: %block)
  }

  // ---- Data movement

  // Copies `extents` tiles or elements of a tensor, from `start` on, into a block. If there is a
  // `column_step`, the last of `start` is a multiple of it.
  irdl.operation @read {
    %block = irdl.base @ttl::@block
    %int = irdl.is i32
    %tensor = irdl.base "#builtin.integer"
    %extents = irdl.base "#builtin.dense_array"
    irdl.operands(block: %block, start: variadic %int)
    irdl.attributes {"tensor" = %tensor, "extents" = %extents}
  }
  irdl.operation @write {
    %block = irdl.base @ttl::@block
    %int = irdl.is i32
    %tensor = irdl.base "#builtin.integer"
    %extents = irdl.base "#builtin.dense_array"
    irdl.operands(block: %block, start: variadic %int)
    irdl.attributes {"tensor" = %tensor, "extents" = %extents}
  }
  // Each waits for all of the thread's earlier reads, or writes.
  irdl.operation @read_barrier {
  }
  irdl.operation @write_barrier {
  }
  // Both are complete when they return.
  irdl.operation @send {
    %block = irdl.base @ttl::@block
    %int = irdl.is i32
    %net = irdl.base "#builtin.integer"
    irdl.operands(block: %block, pipe: %int)
    irdl.attributes {"net" = %net}
  }
  irdl.operation @receive {
    %block = irdl.base @ttl::@block
    %int = irdl.is i32
    %net = irdl.base "#builtin.integer"
    irdl.operands(block: %block, pipe: %int)
    irdl.attributes {"net" = %net}
  }
  // Waits until a block has landed on one of `pipes`, and gives the first such from `start` on.
  // A pipe of -1 counts as landed. Nothing is received.
  irdl.operation @wait_any {
    %int = irdl.is i32
    %nets = irdl.base "#builtin.dense_array"
    irdl.operands(start: %int, pipes: variadic %int)
    irdl.attributes {"nets" = %nets}
    irdl.results(index: %int)
  }
  // `wait_eq`, `wait_ge`, `set` or `inc`, here or on the nodes between two `corners`.
  irdl.operation @semaphore {
    %int = irdl.is i32
    %semaphore = irdl.base "#builtin.integer"
    %initial = irdl.base "#builtin.integer"
    %action = irdl.base "#builtin.string"
    irdl.operands(value: %int, corners: variadic %int)
    irdl.attributes {"semaphore" = %semaphore, "initial" = %initial, "action" = %action}
  }

  // ---- Single elements, by their position in a block's memory

  irdl.operation @read_element {
    %block = irdl.base @ttl::@block
    %int = irdl.is i32
    %float = irdl.is ui32
    %either = irdl.any_of(%int, %float)
    irdl.operands(block: %block, position: %int)
    irdl.results(element: %either)
  }
  irdl.operation @write_element {
    %block = irdl.base @ttl::@block
    %int = irdl.is i32
    %float = irdl.is ui32
    %either = irdl.any_of(%int, %float)
    irdl.operands(block: %block, position: %int, element: %either)
  }
  // Compares or converts floats, with a function of `prelude/elements.hpp`.
  irdl.operation @scalar {
    %int = irdl.is i32
    %float = irdl.is ui32
    %operand = irdl.any_of(%int, %float)
    %result = irdl.any_of(%int, %float)
    %function = irdl.base "#builtin.string"
    irdl.operands(operands: variadic %operand)
    irdl.attributes {"function" = %function}
    irdl.results(result: %result)
  }

  // ---- Between blocks and values

  irdl.operation @load {
    %block = irdl.base @ttl::@block
    %value = irdl.base "!builtin.tensor"
    irdl.operands(block: %block)
    irdl.results(value: %value)
  }
  irdl.operation @store {
    %block = irdl.base @ttl::@block
    %value = irdl.base "!builtin.tensor"
    irdl.operands(value: %value, block: %block)
  }
  // Adds to the block. Where `is_written` is 0, the block counts as all zeros.
  irdl.operation @accumulate {
    %block = irdl.base @ttl::@block
    %value = irdl.base "!builtin.tensor"
    %int = irdl.is i32
    irdl.operands(value: %value, block: %block, is_written: optional %int)
  }

  // ---- Values. Operands and results that share a constraint have the same shape.

  // `bits` is a 32-bit float, as are `scalars` below.
  irdl.operation @fill {
    %value = irdl.base "!builtin.tensor"
    %bits = irdl.base "#builtin.integer"
    irdl.attributes {"bits" = %bits}
    irdl.results(result: %value)
  }
  irdl.operation @splat {
    %int = irdl.is i32
    %value = irdl.base "!builtin.tensor"
    irdl.operands(scalar: %int)
    irdl.results(result: %value)
  }
  irdl.operation @unary {
    %value = irdl.base "!builtin.tensor"
    %function = irdl.base "#builtin.string"
    %scalars = irdl.base "#builtin.dense_array"
    irdl.operands(operand: %value)
    irdl.attributes {"function" = %function, "scalars" = %scalars}
    irdl.results(result: %value)
  }
  irdl.operation @binary {
    %value = irdl.base "!builtin.tensor"
    %function = irdl.base "#builtin.string"
    irdl.operands(left: %value, right: %value)
    irdl.attributes {"function" = %function}
    irdl.results(result: %value)
  }
  irdl.operation @select {
    %value = irdl.base "!builtin.tensor"
    irdl.operands(condition: %value, if_nonzero: %value, if_zero: %value)
    irdl.results(result: %value)
  }
  // Rounds to a data format.
  irdl.operation @typecast {
    %value = irdl.base "!builtin.tensor"
    %format = irdl.base "#builtin.string"
    irdl.operands(operand: %value)
    irdl.attributes {"format" = %format}
    irdl.results(result: %value)
  }
  irdl.operation @matmul {
    %left = irdl.base "!builtin.tensor"
    %right = irdl.base "!builtin.tensor"
    %product = irdl.base "!builtin.tensor"
    irdl.operands(left: %left, right: %right)
    irdl.results(result: %product)
  }
  // `sum` or `max` over `dims`. The last two also reduce inside tiles, to row or column 0.
  // A sum takes only one of those two.
  irdl.operation @reduce {
    %operand = irdl.base "!builtin.tensor"
    %result = irdl.base "!builtin.tensor"
    %function = irdl.base "#builtin.string"
    %dims = irdl.base "#builtin.dense_array"
    irdl.operands(operand: %operand)
    irdl.attributes {"function" = %function, "dims" = %dims}
    irdl.results(result: %result)
  }
  // Repeats row 0, column 0 or element 0 (`kind`) over each tile, and tiles to the result's shape.
  irdl.operation @broadcast {
    %operand = irdl.base "!builtin.tensor"
    %result = irdl.base "!builtin.tensor"
    %kind = irdl.base "#builtin.string"
    irdl.operands(operand: %operand)
    irdl.attributes {"kind" = %kind}
    irdl.results(result: %result)
  }
  // Repeats whole tiles along the dimensions of extent 1.
  irdl.operation @repeat {
    %operand = irdl.base "!builtin.tensor"
    %result = irdl.base "!builtin.tensor"
    irdl.operands(operand: %operand)
    irdl.results(result: %result)
  }
  // The same tiles in the same order, with extents of 1 added or taken away.
  irdl.operation @reshape {
    %operand = irdl.base "!builtin.tensor"
    %result = irdl.base "!builtin.tensor"
    irdl.operands(operand: %operand)
    irdl.results(result: %result)
  }
  // Swaps the last two dimensions.
  irdl.operation @transpose {
    %operand = irdl.base "!builtin.tensor"
    %result = irdl.base "!builtin.tensor"
    irdl.operands(operand: %operand)
    irdl.results(result: %result)
  }

  // ---- Printing

  // `format` has a `{}` for each value. `risc` is `unpack`, `math`, `pack` or empty.
  // The values at the positions in `floats` are the bits of one.
  irdl.operation @print {
    %int = irdl.is i32
    %format = irdl.base "#builtin.string"
    %risc = irdl.base "#builtin.string"
    irdl.operands(values: variadic %int)
    irdl.attributes {"format" = %format, "risc" = %risc}
  }
  // With `rows`, it prints so many rows of so many elements each.
  irdl.operation @print_tiles {
    // A block or a tensor.
    %either = irdl.any
    irdl.operands(tiles: %either)
  }
}
