// What warpdiff and the recorder, the library that it has loaded into a user's program, agree on.
// docs/recordings.md describes the finished format. This header, hash.h and cubin.h need only libc.
//
// While a program runs, its recording's folder has these:
//
//   objects/HASH   code, PTX, sources, launches and pages of memory, named by their content
//   RECORD_LOG     a line for each kernel, launch and compiler; it becomes the index
//   RECORD_STATE   a RecordState, which every process of the program maps
//   RECORD_ORIGINS for each piece of code that NVRTC or ptxas made, its PTX and that call
#pragma once

#include <stdatomic.h>
#include <stdint.h>

// The recorder does a job for each of these that is set.
#define RECORD_FOLDER_VARIABLE "WARPDIFF_RECORD"
#define RECORD_WATCH_VARIABLE "WARPDIFF_WATCH" // See watch.h.
// A folder with CODE-HASH.image and CODE-HASH.ptx for each kernel to replace. CODE names the code
// that the program loads, and HASH is that of the kernel's name.
#define RECORD_REPLACE_VARIABLE "WARPDIFF_REPLACE"

// These are removed at the end, and the program may keep files of its own in the same folder.
#define RECORD_LOG ".warpdiff-log"
#define RECORD_STATE ".warpdiff-state"
#define RECORD_ORIGINS ".warpdiff-origins"

#define RECORD_NONE "-" // In place of an object's name.

enum {
  RECORD_PAGE_BYTES = 64 << 10,
  RECORD_LAUNCH_BYTES = 1 << 30, // Of all the memory that one launch reaches.
  RECORD_MAX_REGIONS = 4096,
  RECORD_MAX_PARAM_BYTES = 32 << 10,
  RECORD_SHAPES = 4, // A kernel's samples are at most this many times those of one shape.
  RECORD_WAIT_SECONDS = 5,
};

typedef struct {
  uint64_t budget;    // Bytes on disk.
  uint32_t samples;   // How many launches to keep of each kernel and shape.
  char pattern[1024]; // An extended regular expression for the kernels to keep, or "".
  _Atomic uint64_t launches, bytes;
  _Atomic uint64_t passed_over; // Launches that only `samples` kept out.
  _Atomic int write_error;      // An errno value, or 0.
} RecordState;

// Why a launch was not kept: the constant, the word in the index, and the reason for people.
#define RECORD_SKIPS(ROW)                                                                          \
  ROW(SKIP_NO_PTX, "no-ptx", "its code comes with no PTX")                                         \
  ROW(SKIP_UNSEEN, "unseen", "its code was loaded in a way that cannot be watched")                \
  ROW(SKIP_MANAGED, "managed", "it uses managed memory")                                           \
  ROW(SKIP_HOST_MEMORY, "host-memory", "it uses the host's memory")                                \
  ROW(SKIP_OTHER_GPU, "other-gpu", "it uses another GPU's memory")                                 \
  ROW(SKIP_TOO_LARGE, "too-large", "it reaches more than 1 GiB of memory")                         \
  ROW(SKIP_BUDGET, "budget", "the recording had used up its budget")                               \
  ROW(SKIP_SLOW, "slow", "it, or the work before it, did not end within 5 s")                      \
  ROW(SKIP_GRAPH, "graph", "it runs only in a graph that cannot be run in steps")                  \
  ROW(SKIP_UNREADABLE, "unreadable", "the driver did not give its parameters or its memory")

#define RECORD_SKIP_CONSTANT(constant, word, reason) constant,
typedef enum { SKIP_NONE, RECORD_SKIPS(RECORD_SKIP_CONSTANT) SKIP_COUNT } RecordSkip;
