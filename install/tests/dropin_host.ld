/* Adds to the default layout the symbols that a kernel's own script would define. */
text_start = ADDR(.text);
text_end = text_start + SIZEOF(.text);
eh_frame_start = ADDR(.eh_frame);
eh_frame_end = eh_frame_start + SIZEOF(.eh_frame);
eh_table_start = ADDR(.dotnet_eh_table);
eh_table_end = eh_table_start + SIZEOF(.dotnet_eh_table);

RhpReversePInvoke = do_nothing;
RhpReversePInvokeReturn = do_nothing;
RhpFallbackFailFast = do_nothing;
