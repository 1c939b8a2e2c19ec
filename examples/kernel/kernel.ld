/* The build defines memory_start: where RAM begins on the machine. */
ENTRY(boot)

SECTIONS
{
    . = memory_start + 1M;
    .text : { text_start = .; *(.text .text.*) }
    __managedcode : { *(__managedcode) }
    __unbox : { *(__unbox) }
    text_end = .;

    . = ALIGN(4K);
    .note : { *(.note.Xen) }
    .rodata : { *(.rodata .rodata.*) }
    .dotnet_eh_table : { eh_table_start = .; *(.dotnet_eh_table) eh_table_end = .; }
    .eh_frame : { eh_frame_start = .; *(.eh_frame) eh_frame_end = .; }

    . = ALIGN(4K);
    __modules : { *(__modules) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) }

    /* What the page allocator hands out, then two words that `run` has QEMU fill in. */
    free_memory = memory_start + 8M;
    preemptions_wanted = memory_start + 32M;
    shortest_slice_nanoseconds = preemptions_wanted + 8;
    ASSERT(. <= free_memory, "the image has outgrown its place")
}
