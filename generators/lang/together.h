// What threads do together: collectives, which pass values among them, and atomic updates.
// Stored kernels name them by number, so new ones go at the end.
#pragma once

#include "generators/lang/type.h"

#define WARP_SIZE 32

typedef enum {
  COLLECTIVE_SHUFFLE,
  COLLECTIVE_UP,
  COLLECTIVE_DOWN,
  COLLECTIVE_BUTTERFLY,
  COLLECTIVE_BALLOT,
  COLLECTIVE_ALL,
  COLLECTIVE_ANY,
  COLLECTIVE_MATCH_ANY,
  COLLECTIVE_MATCH_ALL,
  COLLECTIVE_ADD,
  COLLECTIVE_MIN,
  COLLECTIVE_MAX,
  COLLECTIVE_AND,
  COLLECTIVE_OR,
  COLLECTIVE_XOR,
  COLLECTIVE_BLOCK_COUNT, // These three span the block, and take no mask.
  COLLECTIVE_BLOCK_ALL,
  COLLECTIVE_BLOCK_ANY,
  COLLECTIVE_COUNT
} Collective;

typedef struct {
  const char *name;
  unsigned types; // Of the value that each thread brings.
  Type result;    // TYPE_VOID for that same type.
  // The row of the operation table that joins the threads' values, as u32 unless they are i32.
  const char *joins;
  unsigned sm;
  const char *clang, *host; // Its definition. $F stands for its name.
} CollectiveInfo;

extern const CollectiveInfo collective_info[COLLECTIVE_COUNT];

static inline bool collective_shuffles(unsigned kind) { return kind <= COLLECTIVE_BUTTERFLY; }
static inline bool collective_has_mask(unsigned kind) { return kind < COLLECTIVE_BLOCK_COUNT; }

// Only those whose final value does not depend on the order, given one kind for each element.
typedef enum {
  ATOMIC_ADD,
  ATOMIC_SUB,
  ATOMIC_MIN,
  ATOMIC_MAX,
  ATOMIC_AND,
  ATOMIC_OR,
  ATOMIC_XOR,
  ATOMIC_INC, // These two take a constant limit, below 256.
  ATOMIC_DEC,
  ATOMIC_COUNT
} Atomic;

typedef struct {
  const char *name;
  unsigned types;
  const char *row; // Of the operation table, or NULL.
  const char *clang, *host;
} AtomicInfo;

extern const AtomicInfo atomic_info[ATOMIC_COUNT];

// The definitions that those for each dialect rest on.
extern const char together_for_clang[], together_for_host[];
