/* Code has a space of its own. Constants and variables share local RAM with the stack. */
ENTRY(_Z11kernel_mainv)

SECTIONS {
    .text 0x10000 : { *(.text .text.*) }
    .host_text 0x40000000 : { *(.host_text) }

    /* The firmware's variables come first. */
    my_logical_x_ = 0xFFB00000;
    my_logical_y_ = 0xFFB00001;
    my_relative_x_ = 0xFFB00002;
    my_relative_y_ = 0xFFB00003;
    my_x = 0xFFB00004;
    my_y = 0xFFB00006;
    .data 0xFFB00010 : {
        *(.rodata .rodata.* .srodata .srodata.* .data .data.* .sdata .sdata.*)
        *(.sbss .sbss.* .bss .bss.*)
    }

    .init_array : { *(.init_array .init_array.*) }
    ASSERT(SIZEOF(.init_array) == 0, "a kernel's global variables cannot have constructors")
    /DISCARD/ : { *(.eh_frame .comment .riscv.attributes) }
}
