// What a Replayer and its process say to each other. For device/ alone.
//
// The process is first sent the blocks of addresses to reserve, and replies once the GPU is open.
// To each request it replies when the kernel is about to start and, if that reply is RUN_OK, again
// when the kernel has ended.
#pragma once

#include "harness/device/replay.h"

#define REPLAY_BLOCKS "at"
// The launch's id, kernel, sizes, parameters and regions; the image, and its JIT level.
#define REPLAY_REQUEST "(ssauaaya(ttmsaay)ayi)"
#define REPLAY_REPLY "(issa(uuay))" // Status, message, printed text, changes.

// The driver gives the address that is asked for only if it is a multiple of this.
enum { REPLAY_BLOCK_BYTES = 32 << 20 };
// The grid, the block and the cluster come first among the sizes.
enum { REPLAY_SHARED = 9, REPLAY_COOPERATIVE, REPLAY_SIZES };
// In place of a RunStatus.
enum { REPLAY_MACHINE_FAILED = -1, REPLAY_NO_GPU = -2, REPLAY_ADDRESS_TAKEN = -3 };
