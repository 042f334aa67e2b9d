// Collectives, which pass values among threads, and atomic updates.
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
} CollectiveInfo;

extern const CollectiveInfo collective_info[COLLECTIVE_COUNT];

Type collective_result(Collective kind, Type brought);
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
} AtomicInfo;

extern const AtomicInfo atomic_info[ATOMIC_COUNT];
