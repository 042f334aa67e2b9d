// Liberties that a build may take with floating point. A kernel lists those that could change its
// answer; under a build that takes one of them, its values are not compared.
#pragma once

enum {
  FLOAT_CONTRACT = 1, // Fuses a multiplication with an addition.
  FLOAT_FLUSH = 2,    // Flushes subnormal numbers to zero.
  FLOAT_FAST = 4,     // Approximates division and roots, or reassociates.
};
