// The families of random kernels. A kernel is a pure function of the seed, the settings and
// FAMILY_VERSION.
#pragma once

#include "generators/lang/interp.h"

#define FAMILY_VERSION 13

typedef struct Family Family;

typedef struct {
  const char *const *families; // To choose from by seed, or NULL for all. Each mention counts.
  unsigned min_ops, depth;     // 0 lets them vary by kernel.
  bool narrow, wide, floats;   // May kernels use 8- and 16-bit, 64-bit, and float types?
} FamilySettings;

const Family *family_find(const char *name); // Or NULL.
const char *const *family_names(void);

Generated *family_generate(uint64_t seed, const FamilySettings *settings);

// Each adds to the one before.
typedef enum {
  CONFORM_INPUTS,    // All operands come from memory.
  CONFORM_CONSTANTS, // Each in turn is a constant.
  CONFORM_STYLES,    // The same for each of the operation's forms in PTX.
} Conformance;

// A kernel that applies one operation to boundary and random operands.
Generated *family_conformance(const Op *op, uint64_t seed, Conformance extent);
