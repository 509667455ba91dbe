//! Pins the text and place of each message.

use ttl_chip::Arch;
use ttl_emulator::DataFormat::{Bfloat16, Float32};
use ttl_emulator::KernelConfig::{Compute, Reader, Writer};
use ttl_emulator::*;

use crate::harness::*;

/// Builds one kernel that holds every case, a line each, and runs it once for each.
fn check_cases(bench: &mut Bench, kernel: usize, cases: &[(&str, &str)], title: &str) {
    let mut failures = Vec::new();
    for (index, (code, cause)) in cases.iter().enumerate() {
        bench.program.kernels[kernel].runtime_args = vec![(Node::default(), vec![index as u32])];
        let (line, file) = (index + 1, title.split('`').nth(1).unwrap());
        let place = format!("\n  {file}:{line}: {}", case(index, code));
        let found = bench.error();
        let has_cause = found.contains(&format!("on node (0, 0) {cause}\n"));
        if !(found.starts_with(title) && has_cause && found.ends_with(&place)) {
            failures.push(format!("found {found}\nexpected {cause}{place}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn case(index: usize, code: &str) -> String {
    format!("if (get_arg_val<int>(0) == {index}) {{ {code}; }}")
}

fn body(cases: &[(&str, &str)]) -> String {
    cases.iter().enumerate().map(|(index, (code, _))| case(index, code) + "\n").collect()
}

#[test]
fn faults_of_a_reader_name_their_line() {
    #[rustfmt::skip]
    let cases = [
        ("cb_wait_front(7, 1)", "uses circular buffer 7, which this node does not have"),
        ("cb_reserve_back(0, 4)", "asks for 4 pages of circular buffer 0, which has only 3"),
        ("cb_pop_front(0, 1)", "pops 1 page from circular buffer 0, which does not hold that many; wait for them first"),
        ("cb_push_back(0, 3); cb_push_back(0, 1)", "pushes 1 page to circular buffer 0 without room for that many; reserve them first"),
        ("cb_push_back(0, 2); cb_pop_front(0, 2); cb_push_back(0, 2)", "moves on by 2 pages from page 2 of the 3 in circular buffer 0, across its end; make its size a multiple of the block's"),
        ("noc_async_read_page(0, tensor<0>(), get_write_ptr(0)); cb_push_back(0, 1)", "pushes to circular buffer 0 while reads into it are still under way; wait for them first"),
        ("noc_async_read_page(2, tensor<0>(), get_write_ptr(0))", "reads page 2 of tensor 0, which has 2 pages"),
        ("noc_async_write_page(-1, tensor<0>(), get_write_ptr(0))", "writes page -1 of tensor 0, which has 2 pages"),
        ("noc_async_read_page(0, tensor<0>(), get_write_ptr(0) + 4128)", "writes 32 bytes past the end of circular buffer 0"),
        ("noc_async_read_page(0, tensor<0>(), get_write_ptr(0) + 16)", "transfers between 0x19530 here and 0x20 there; a card shifts the data unless both lie equally far from a multiple of 32"),
        ("noc_async_read(get_noc_addr(40, 2, 0), get_write_ptr(0), 32)", "reads NoC position (40, 2), where there is neither a worker nor DRAM"),
        ("noc_async_read(get_noc_addr(0x16DFF0), get_write_ptr(0), 32)", "reads 32 bytes at 0x16dff0, outside L1, which ends at 0x16e000"),
        ("noc_async_read(get_noc_addr(0), get_write_ptr(0), 0)", "starts a transfer of 0 bytes, which hangs a card's NoC"),
        ("noc_semaphore_set_multicast(get_semaphore(0), get_noc_multicast_addr(18, 18, 19, 19, get_semaphore(0)), 4)", "multicasts to 3 nodes (the sender never counts) with num_dests = 4, which hangs a card"),
        ("noc_semaphore_set_multicast(get_semaphore(0), get_noc_multicast_addr(19, 19, 18, 18, get_semaphore(0)), 3)", "multicasts with the corners in the wrong order: on NoC 0 the smaller comes first"),
        ("*(volatile uint16_t*)0x200000 = 1", "writes 2 bytes at 0x200000, outside L1, which ends at 0x16e000"),
        ("*(volatile int*)64 = 1", "writes 4 bytes at 0x40, but L1 below 0x19520 belongs to the firmware"),
        ("riscv_wait(get_arg_val<int>(3))", "reads run-time argument 3, but was given 1 argument of that kind"),
        ("require(false, \"tile out of range\")", "fails a check: tile out of range"),
        ("ASSERT(false)", "fails an assertion"),
        ("while (true) cb_reserve_back(0, 1)", "is in an endless loop: no path leads out of it"),
    ];
    let mut bench = Bench::new();
    let tensor = bench.empty(Bfloat16, 2);
    let require = "inline void require(bool holds, const char*) { if (!holds) __builtin_trap(); }";
    bench.buffer(0, Bfloat16, 3).kernel_with(Reader, &[tensor], require, &body(&cases));
    check_cases(&mut bench, 0, &cases, "`reader.cpp` (NCRISC)");
}

#[test]
fn faults_of_a_compute_kernel_name_their_line() {
    #[rustfmt::skip]
    let cases = [
        ("cb_wait_front(0, 1); copy_tile_init(0); copy_tile(0, 0, 0)", "calls copy_tile before compute_kernel_hw_startup or a long init"),
        ("START; add_tiles(0, 0, 0, 0, 0)", "calls add_tiles before any init; call its init first"),
        ("START; add_tiles_init(0, 0); mul_tiles(0, 0, 0, 0, 0)", "calls mul_tiles after the init of add_tiles; call its own init first"),
        ("START; copy_tile_init(1); copy_tile(1, 0, 0)", "calls copy_tile on float32 tiles of circular buffer 1, but srcA is set up for bfloat16; call reconfig_data_format first"),
        ("START; mm_init_short(1, 0); reconfig_data_format_srca(1); matmul_tiles(1, 0, 0, 0, 0)", "calls matmul on float32 tiles of circular buffer 1, but srcB is set up for bfloat16; call reconfig_data_format first"),
        ("START; copy_tile_init(0); copy_tile(0, 0, 8)", "uses DST tile 8, but with this kernel's fp32_dest_acc_en and dst_full_sync_en there are 8"),
        ("START; copy_tile_init(0); copy_tile(0, 1, 0)", "reads tile 1 of circular buffer 0, which has not been pushed; wait for it first"),
        ("START; copy_tile_init(0); copy_tile(0, 2, 0)", "reads tile 2 of circular buffer 0, which ends 2 tiles from its front"),
        ("START; exp_tile(0)", "calls exp_tile without exp_tile_init"),
        ("START; exp_tile_init(); log_tile_init(); exp_tile(0)", "calls exp_tile after log_tile_init, which replaced its constants; call exp_tile_init again"),
        ("abs_tile_init(); abs_tile(0)", "calls abs_tile without tile_regs_acquire"),
        ("START; pack_tile(0, 0)", "calls pack_tile without tile_regs_wait"),
        ("START; PASS; pack_tile(0, 1)", "packs into the float32 tiles of circular buffer 1, but the packer is set up for bfloat16; call pack_reconfig_data_format first"),
        ("START; PASS; pack_tile<true>(0, 2, 2)", "packs tile 2 of circular buffer 2, which ends 2 tiles from its back"),
        ("START; PASS; cb_push_back(2, 2); pack_tile(0, 2)", "packs tile 0 of circular buffer 2 over one that has not been popped; reserve it first"),
        ("START; reduce_init(0, 0, 2); PASS; pack_tile(0, 2)", "packs a whole tile while a reduction's mask is on; call reduce_uninit first"),
    ];
    let macros =
        "#define START compute_kernel_hw_startup(0, 2); cb_wait_front(0, 1); tile_regs_acquire()
        #define PASS tile_regs_commit(); tile_regs_wait()";
    let mut bench = Bench::new();
    bench.buffer(0, Bfloat16, 2).buffer(1, Float32, 2).buffer(2, Bfloat16, 2);
    bench.kernel_with(Compute(ComputeConfig::default()), &[], macros, &body(&cases));
    bench.kernel(Reader, &[], "cb_push_back(0, 1); cb_push_back(1, 1);");
    check_cases(&mut bench, 0, &cases, "`compute.cpp` (TRISC_");
}

#[test]
fn a_deadlock_names_each_wait_once_for_the_nodes_that_agree() {
    let mut bench = Bench::on(Arch::Wormhole, 2, 2);
    bench.buffer(0, Bfloat16, 2).buffer(1, Bfloat16, 2);
    let reader = "cb_push_back(0, 2);
        if (get_absolute_logical_y() == 0) cb_reserve_back(0, 1);";
    let compute = "init_sfpu(1, 0);
        cb_wait_front(1, 2);
        tile_regs_acquire(); copy_tile(1, 0, 0); tile_regs_commit(); tile_regs_wait();";
    let writer = "auto semaphore = (volatile uint32_t*)get_semaphore(3);
        if (get_absolute_logical_x() + get_absolute_logical_y() == 2) noc_semaphore_wait_min(semaphore, 5);
        else while (*semaphore != 1) {}";
    bench.kernel(Reader, &[], reader);
    bench.kernel(Compute(ComputeConfig::default()), &[], compute);
    bench.kernel(Writer, &[], writer);
    assert_eq!(
        bench.error(),
        "deadlock: no thread can go on
  `writer.cpp` (BRISC) on nodes (0, 0), (1, 0), (0, 1) waits for semaphore 3 to change; it is 0
      writer.cpp:3: else while (*semaphore != 1) {}
  `reader.cpp` (NCRISC) on nodes (0, 0), (1, 0) waits for room for 1 tile in circular buffer 0, which holds 2 of 2
      reader.cpp:2: if (get_absolute_logical_y() == 0) cb_reserve_back(0, 1);
  `compute.cpp` (TRISC_0) on the 4 nodes from (0, 0) to (1, 1) waits for 2 tiles in circular buffer 1, which holds 0
      compute.cpp:2: cb_wait_front(1, 2);
  `writer.cpp` (BRISC) on node (1, 1) waits for semaphore 3 to reach 5; it is 0
      writer.cpp:2: if (get_absolute_logical_x() + get_absolute_logical_y() == 2) noc_semaphore_wait_min(semaphore, 5);
  `reader.cpp` on nodes (0, 1), (1, 1) has finished"
    );
}

#[test]
fn a_loop_whose_exit_is_never_taken_ends_on_a_full_grid() {
    let mut bench = Bench::on(Arch::Wormhole, 8, 8);
    let body = "volatile uint32_t n = -1, three = 3;
        while (n != 7) n = n / three / three | 1u << 31;";
    bench.kernel(Reader, &[], body);
    assert_eq!(
        bench.error(),
        "`reader.cpp` (NCRISC) on node (0, 0) seems to be in an endless loop: it has done no work \
         for a billion cycles\n  reader.cpp:2: while (n != 7) n = n / three / three | 1u << 31;"
    );
}

#[test]
fn what_the_emulator_lacks_is_refused_by_name() {
    for (headers, body, name) in [
        ("", "noc_async_read_set_trid(1);", "noc_async_read_set_trid"),
        ("#include \"api/socket_api.h\"", "", "api/socket_api.h"),
    ] {
        let mut bench = Bench::new();
        bench.kernel_with(Reader, &[], headers, body);
        let error = bench.error();
        assert!(error.starts_with("reader.cpp does not compile:\nreader.cpp:"), "{error}");
        assert!(error.contains(&format!("\nIf `{name}` is part of tt-metal")), "{error}");
    }
}

#[test]
fn what_only_llvm_or_the_linker_can_refuse_is_an_error_too() {
    for (headers, body, cause) in [
        ("", "asm volatile(\"sfpnop\");", "unrecognized instruction mnemonic"),
        ("void elsewhere();", "elsewhere();", "undefined symbol: elsewhere()"),
        ("#define kernel_main other", "", "it does not define `void kernel_main()`"),
    ] {
        let mut bench = Bench::new();
        bench.kernel_with(Reader, &[], headers, body);
        let error = bench.error();
        assert!(
            error.starts_with("reader.cpp does not compile:") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn memories_have_their_real_sizes() {
    let error = |body: &str| {
        let mut bench = Bench::new();
        bench.kernel(Reader, &[], body);
        bench.error()
    };
    let stack = error("volatile int words[600]; words[get_absolute_logical_x()] = 1;");
    assert!(stack.contains("overflows its stack: NCRISC has 4096 B of local RAM"), "{stack}");
    let variables = error("static volatile int words[600]; words[get_absolute_logical_x()] = 1;");
    assert!(variables.contains("has 2416 B of constants and variables"), "{variables}");
    let code = error("asm volatile(\".rept 4100\\nnop\\n.endr\");");
    assert!(code.contains("B of code on a card, but Wormhole's NCRISC holds 16384 B"), "{code}");

    let mut bench = Bench::new();
    bench.buffer(0, Float32, 300).program.lowest_l1_tensor = Some(1_300_000);
    assert!(
        bench
            .error()
            .contains("reach to 1332512 B and clash with a tensor that starts at 1300000 B")
    );
    bench.buffer(1, Float32, 100).program.lowest_l1_tensor = None;
    assert!(bench.error().contains("reach to 1742112 B, but L1 ends at 1499136 B"));
}

#[test]
fn a_pop_before_its_writes_have_left_is_a_warning() {
    let mut bench = Bench::new();
    let out = bench.empty(Bfloat16, 1);
    let body = "cb_push_back(0, 1); noc_async_write_page(0, tensor<0>(), get_read_ptr(0));
        cb_pop_front(0, 1);";
    bench.buffer(0, Bfloat16, 1).kernel(Writer, &[out], body);
    assert_eq!(
        bench.run().warnings,
        ["`writer.cpp` (BRISC) pops circular buffer 0 while writes from it have not left, \
          so a card may send other data\n  writer.cpp:2: cb_pop_front(0, 1);"]
    );
}
