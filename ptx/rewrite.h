// Changes to PTX that keep the meaning of a correct kernel.
#pragma once

// But for the guards, none of these changes what a correct kernel without ordered atomics gives.
typedef enum {
  PTX_UNPROBED,
  // Registers, local memory and shared memory start as zeros, or as another pattern.
  PTX_START_ZEROED,
  PTX_START_DIRTY,
  // Blocks take each other's places. So do threads, unless the code has PTX_WARP.
  PTX_MIRRORED,
  // Each result is copied onto itself. That hides from an unoptimising ptxas how it was made.
  PTX_COPIED,
  // The kernel traps where an instruction gets operands for which C++ leaves its counterpart
  // undefined. That may be no bug, as a front end uses the same instructions for defined code.
  PTX_ABS_GUARDED,        // abs of the lowest integer.
  PTX_ARITHMETIC_GUARDED, // Also its negation, large shifts, bad divisors and floats out of range.
  PTX_PROBE_COUNT
} PtxProbe;

// PTX that does not parse comes back as it is.
char *ptx_probe(const char *ptx, PtxProbe probe);
// Without the declarations of these variables. PTX that has none of them comes back as it is.
char *ptx_without_variables(const char *ptx, const char *const *names);
// The same text with a `.version` of at most `newest`, which is 84 for 8.4. Nothing after that
// directive is read, so this is cheap, and an assembler's messages keep their line numbers.
char *ptx_lower_version(const char *ptx, int newest);
