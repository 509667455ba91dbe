// After a \01, a line has a tag for the layout: `b` begins a site, `e` ends it, and `c` gives the
// line of a loop or branch. The quotes of a C++ string are shown as \22.
// GIVEN: "role": "reader", "mode": "lines"
// PYTHON: def thread():
// PYTHON:     first()
// PYTHON:     for i in range(n):
// PYTHON:         second()
// PYTHON:     with ttl.signpost("outer"):
// PYTHON:         third()
// PYTHON:         with ttl.signpost("inner"):
// PYTHON:             fourth()

// -----
// Code that belongs to no line gets no probe.
// UNCHANGED
func.func @no_line() {
  emitc.call_opaque "set_up"() : () -> () loc(unknown)
  emitc.call_opaque "at_the_def"() : () -> () loc("test.py":1:1)
  return
}

// -----
// The ops of one line share a zone, after a comment with its source. Empty zones come first, to
// show what one costs.
func.func @zones() {
  // CHECK-COUNT-3: DeviceZoneScopedN(\22ttl-probe-cost\22);
  // CHECK-NEXT: "// 2: first()"
  // CHECK-NEXT: "{"
  // CHECK-NEXT: "DeviceZoneScopedN(\22thread_L2\22);\01b0"
  // CHECK-NEXT: "a"
  // CHECK-NEXT: "b"
  // CHECK-NEXT: "}\01e0"
  // CHECK-NEXT: "// 6: third()"
  // CHECK-NEXT: "{"
  // CHECK-NEXT: "DeviceZoneScopedN(\22thread_L6\22);\01b1"
  // CHECK-NEXT: "c"
  // CHECK-NEXT: "}\01e1"
  emitc.call_opaque "a"() : () -> () loc("test.py":2:5)
  emitc.call_opaque "b"() : () -> () loc("test.py":2:5)
  emitc.call_opaque "c"() : () -> () loc("test.py":6:9)
  return
}

// -----
// A wait for a buffer is a site apart from the work of its line, and so is an implicit pop.
func.func @kinds() {
  // CHECK: thread_L2_cb_wait\22
  // CHECK-NEXT: "cb_wait_front"
  // CHECK: thread_L2\22
  // CHECK-NEXT: "work"
  // CHECK: thread_L2_implicit_cb_pop\22
  // CHECK-NEXT: "cb_pop_front"
  emitc.call_opaque "cb_wait_front"() {ttl.mark = array<i64: 3, 0, 0, 0, 0, 0, 0, 0, 0, 0>} : () -> () loc("test.py":2:5)
  emitc.call_opaque "work"() : () -> () loc("test.py":2:5)
  emitc.call_opaque "cb_pop_front"() {ttl.mark = array<i64: 5, 0, 1, 0, 0, 0, 0, 0, 0, 0>} : () -> () loc("test.py":2:5)
  return
}

// -----
// A loop whose body is all of its own line is inside the site.
func.func @loop_of_one_line() {
  // CHECK: thread_L2\22
  // CHECK-NEXT: for
  // CHECK-NEXT: "work"
  // CHECK-NEXT: {{^ +}}}
  // CHECK-NEXT: "}\01e0"
  %one = emitc.literal "1" : i32 loc("test.py":2:5)
  %four = emitc.literal "4" : i32 loc("test.py":2:5)
  emitc.for %i = %one to %four step %one : i32 {
    emitc.call_opaque "work"() : () -> () loc("test.py":2:5)
  } loc("test.py":2:5)
  return
}

// -----
// The sites of a program's loop are inside it.
func.func @loop_of_the_program() {
  // CHECK: "\01c3"
  // CHECK-NEXT: for
  // CHECK: thread_L4\22
  // CHECK-NEXT: "work"
  // CHECK-NEXT: "}\01e0"
  // CHECK-NEXT: {{^ +}}}
  %one = emitc.literal "1" : i32 loc("test.py":3:5)
  %four = emitc.literal "4" : i32 loc("test.py":3:5)
  emitc.for %i = %one to %four step %one : i32 {
    emitc.call_opaque "work"() : () -> () loc("test.py":4:9)
  } loc("test.py":3:5)
  return
}

// -----
// A loop of unknown length could overflow the zones' buffer, so it gets counters.
func.func @unknown_trips(%n: i32) {
  // CHECK: ttl::counters::begin
  // CHECK-NOT: DeviceZoneScopedN
  // CHECK: ttl::counters::charge(0);
  emitc.for %i = %n to %n step %n : i32 {
    emitc.call_opaque "work"() : () -> () loc("test.py":4:9)
  } loc("test.py":3:5)
  return
}

// -----
// A zone is a scope, so a value leaves it through a variable.
func.func @value_used_later() {
  // CHECK: [[V:%.+]] = "emitc.variable"
  // CHECK-NEXT: "{"
  // CHECK-NEXT: thread_L2\22
  // CHECK-NEXT: [[X:%.+]] = emitc.call_opaque "make"
  // CHECK-NEXT: assign [[X]] : i32 to [[V]]
  // CHECK-NEXT: "}\01e0"
  // CHECK-NEXT: [[COPY:%.+]] = {{(emitc.)?}}load [[V]]
  // CHECK: "use"([[COPY]])
  %x = emitc.call_opaque "make"() : () -> i32 loc("test.py":2:5)
  emitc.call_opaque "use"(%x) : (i32) -> () loc("test.py":6:9)
  return
}

// -----
// An accessor cannot be assigned, so it moves out of the zone.
func.func @declaration_used_later() {
  // CHECK: [[TENSOR:%.+]] = emitc.call_opaque "TensorAccessor"
  // CHECK-NEXT: "{"
  // CHECK-NEXT: thread_L2\22
  // CHECK: "use"([[TENSOR]])
  %tensor = emitc.call_opaque "TensorAccessor"() : () -> i32 loc("test.py":2:5)
  emitc.call_opaque "use"(%tensor) : (i32) -> () loc("test.py":6:9)
  return
}

// -----
// The clock reading that ends one site starts the next, unless other code runs between them.
// GIVEN: "probes": "counters"
func.func @counters() {
  // CHECK: "ttl::counters::begin<false, 3,
  // CHECK: "ttl::counters::start();\01b0"
  // CHECK-NEXT: "a"
  // CHECK-NEXT: "ttl::counters::charge(0);\01e0"
  // CHECK: "\01b1"
  // CHECK-NEXT: "b"
  // CHECK-NEXT: "ttl::counters::charge(1);\01e1"
  // CHECK-NEXT: "between"
  // CHECK: "ttl::counters::start();\01b2"
  // CHECK: "ttl::counters::finish();"
  // CHECK-NEXT: return
  emitc.call_opaque "a"() : () -> () loc("test.py":2:5)
  emitc.call_opaque "b"() : () -> () loc("test.py":6:9)
  emitc.call_opaque "between"() : () -> () loc(unknown)
  emitc.call_opaque "c"() : () -> () loc("test.py":8:13)
  return
}

// -----
// Signposts nest, and lines get no zones beside them.
// GIVEN: "mode": "signposts"
func.func @signposts() {
  // CHECK-NOT: thread_L
  // CHECK: "a"
  // CHECK: DeviceZoneScopedN(\22ttl_outer\22);\01b[[#OUTER:]]
  // CHECK-NOT: thread_L
  // CHECK: "b"
  // CHECK: DeviceZoneScopedN(\22ttl_inner\22);\01b[[#INNER:]]
  // CHECK: "c"
  // CHECK: "}\01e[[#INNER]]"
  // CHECK-NEXT: "}\01e[[#OUTER]]"
  emitc.call_opaque "a"() : () -> () loc("test.py":2:5)
  emitc.call_opaque "b"() : () -> () loc("test.py":6:9)
  emitc.call_opaque "c"() : () -> () loc("test.py":8:13)
  return
}

// -----
// Exact probes are zones, whose cost need not be measured.
// GIVEN: "probes": "exact"
func.func @exact() {
  // CHECK: func.func
  // CHECK-NEXT: "// 2: first()"
  // CHECK-NEXT: "{"
  // CHECK-NEXT: "DeviceZoneScopedN(\22thread_L2\22);\01b0"
  // CHECK-NEXT: "a"
  // CHECK-NEXT: "}\01e0"
  // CHECK-NEXT: return
  emitc.call_opaque "a"() : () -> () loc("test.py":2:5)
  return
}
