"""What links process.c into a C# program, in place of the stock runtime's thread scans."""

# Thread::GcScanRoots, in .NET 8 and later.
WRAPS = ["-Wl,--wrap=_ZN6Thread11GcScanRootsEPvS0_",
         "-Wl,--wrap=_ZN6Thread11GcScanRootsEPFvPP6ObjectP11ScanContextjES4_"]
