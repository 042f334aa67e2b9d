// The recorder: a library that the CUDA driver loads into a user's program, because
// CUDA_INJECTION64_PATH names it, and that listens to the program's calls through CUPTI. It has
// three jobs (see format.h): to watch launches, to keep samples of them, and to replace kernels.
//
// It links with libc alone, prints nothing, and never makes a call of the program's fail. When
// something goes wrong it keeps less. It touches no stream but that of the launch in hand, and
// never waits for that without a limit, since a kernel may be waiting for the host.
//
// callbacks.c holds one lock around all that the other files do. audit.c stands apart: the dynamic
// loader runs it in a second copy of the library.
#pragma once

#include "harness/device/cuda_api.h"
#include "harness/record/cubin.h"
#include "harness/record/format.h"
#include "harness/record/hash.h"
#include <stdio.h>

#define EXPORTED __attribute__((visibility("default")))
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))
#define COUNT(array) (sizeof(array) / sizeof *(array))

// The driver

typedef struct { // CUDA_KERNEL_NODE_PARAMS_v2
  void *function;
  unsigned grid[3], block[3], shared_bytes;
  void **params, **extra;
  void *kernel, *context;
} CuKernelNode;

typedef struct { // CUDA_HOST_NODE_PARAMS
  void (*function)(void *data);
  void *data;
} CuHostNode;

// As in cuda_api.h.
// clang-format off
#define RECORDER_FUNCTIONS(ROW) \
  CUDA_FUNCTIONS(ROW) \
  CUDA_NEWER_FUNCTIONS(ROW) \
  ROW(cuCtxGetDevice, , (int *device)) \
  ROW(cuFuncGetModule, , (void **module, void *function)) \
  ROW(cuFuncGetName, , (const char **name, void *function)) \
  ROW(cuKernelGetFunction, , (void **function, void *kernel)) \
  ROW(cuMemGetAddressRange, _v2, (CuAddress *start, size_t *size, CuAddress address)) \
  ROW(cuMemcpyDtoDAsync, _v2, (CuAddress to, CuAddress from, size_t size, void *stream)) \
  ROW(cuPointerGetAttributes, , (unsigned count, int *attributes, void **values, \
                                 CuAddress address)) \
  ROW(cuStreamIsCapturing, , (void *stream, int *capturing)) \
  ROW(cuStreamSynchronize, , (void *stream)) \
  ROW(cuThreadExchangeStreamCaptureMode, , (int *mode)) \
  ROW(cuGraphAddHostNode, , (void **node, void *graph, void **after, size_t count, \
                             const CuHostNode *call)) \
  ROW(cuGraphClone, , (void **clone, void *graph)) \
  ROW(cuGraphCreate, , (void **graph, unsigned flags)) \
  ROW(cuGraphDestroy, , (void *graph)) \
  ROW(cuGraphDestroyNode, , (void *node)) \
  ROW(cuGraphExecDestroy, , (void *executable)) \
  ROW(cuGraphGetEdges, _v2, (void *graph, void **from, void **to, uint64_t *kinds, \
                             size_t *count)) \
  ROW(cuGraphGetNodes, , (void *graph, void **nodes, size_t *count)) \
  ROW(cuGraphInstantiateWithFlags, , (void **executable, void *graph, unsigned long long flags)) \
  ROW(cuGraphKernelNodeGetAttribute, , (void *node, int attribute, CuLaunchValue *value)) \
  ROW(cuGraphKernelNodeGetParams, _v2, (void *node, CuKernelNode *params)) \
  ROW(cuGraphLaunch, , (void *executable, void *stream)) \
  ROW(cuGraphNodeFindInClone, , (void **found, void *node, void *clone)) \
  ROW(cuGraphNodeGetType, , (void *node, int *type))
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define RECORDER_MEMBER(name, suffix, parameters) int(*name) parameters;
typedef struct {
  RECORDER_FUNCTIONS(RECORDER_MEMBER)
} Cuda;
extern Cuda cuda;

// table.c: pointers by a key that is not 0. An entry that finds no memory is dropped.

typedef struct {
  struct TableEntry *entries;
  size_t count, capacity;
} Table;

void *table_get(const Table *table, uint64_t key);
void table_put(Table *table, uint64_t key, void *value);
uint64_t table_key(const Hash *hash);

// store.c: the recording's files. With no recording, or once a write has failed, nothing is
// written.

extern RecordState *store_state; // NULL if there is no recording.

void store_open(void);
// Sets *hash even if it fails, as it does past the budget.
bool store_object(const void *data, size_t size, Hash *hash);
void store_log(const char *format, ...) PRINTF_LIKE;
void store_origin(const Hash *code, const Hash *ptx, const Hash *source);
bool store_find_origin(const Hash *code, Hash *ptx, Hash *source);
// These give what free() takes, with a NUL after its end, or NULL. `size` may be NULL.
char *store_read_object(const Hash *hash);
char *store_read_file(const char *path, size_t *size);
// Adds a line to the watch's file.
void store_note(const char *format, ...) PRINTF_LIKE;

// code.c: what the program loads.

typedef struct Code Code;

// The code of a module or a library, from memory or from a file.
void code_loaded(void *handle, const char *image);
void code_loaded_from_file(void *handle, const char *path);
// `handle` has the code of `owner`, as a kernel has that of its library.
void code_derived(void *handle, void *owner);
void code_unloaded(void *handle);
Code *code_find(void *handle);

typedef struct {
  Hash hash;   // Of `image`.
  Slice image; // A cubin, or PTX that the driver compiles. None if it cannot be unpacked.
  bool is_ptx;
  const char *ptx; // That a fat binary has for the same architecture, or NULL.
} CodeChoice;

// The part of it that a GPU of this architecture, such as 90, runs. It lasts until the next call.
const CodeChoice *code_choose(Code *code, unsigned arch);

// kernels.c: what is launched.

// One kernel of one code, however often that is loaded.
typedef struct {
  char *name;
  Hash code;
  bool wanted;    // It has PTX, fits the pattern, and has not been too slow.
  char **globals; // The module's variables, up to a NULL.
  unsigned samples, skips_noted;
  Table shapes; // How many samples each has.
} Kernel;

// A kernel as it is loaded now.
typedef struct {
  Kernel *kernel;
  void *function, *module;
  unsigned generation;
  void *new_function, *new_module; // Its replacement, or NULL.
} Function;

typedef struct {
  const Function *function;
  unsigned grid[3], block[3], cluster[3], shared_bytes;
  bool cooperative;
  void **params, **extra;
  void *stream;
  uint64_t number; // Among all of the program's, from 1.
} Launch;

// Takes a CUfunction or a CUkernel. NULL if it is neither.
Function *kernels_find(void *handle);
// Handles may come to mean other kernels.
void kernels_forget_handles(void);
// Whether to keep this launch. If so, it counts as one of its kernel's samples.
bool kernels_take_sample(const Launch *launch);
void kernels_note_skip(Kernel *kernel, RecordSkip skip);
// The variables that PTX declares, as in a Kernel. NULL if there is no memory.
char **kernels_list_globals(const char *ptx);

// snapshot.c, reach.c: memory before and after a launch.

typedef struct {
  CuAddress address;
  size_t size;
  const char *symbol; // Or NULL.
  Hash *before;       // For each page.
} Region;

typedef struct {
  Region regions[RECORD_MAX_REGIONS];
  size_t count, bytes;
  size_t window;  // How far into a pool a pointer is taken to reach.
  unsigned tries; // At words in memory that looked like pointers.
} Reach;

void reach_start(Reach *reach, const Launch *launch);
RecordSkip reach_add_variable(Reach *reach, CuAddress address, size_t size, const char *symbol);
// Adds what the pointers among these bytes lead to.
RecordSkip reach_add_parameter(Reach *reach, const char *bytes, size_t size);
void reach_add_contents(Reach *reach, const char *bytes, size_t size);

// CU_OK, CU_NOT_READY if the time ran out, or the error of a kernel.
int snapshot_wait(void *stream);
// There is one snapshot at a time. If it begins, it must be ended.
bool snapshot_begin(const Launch *launch);
void snapshot_end(bool launched);

// replace.c

// Loads the function's replacement, if it has one.
void replace_load(Function *function);
// Gets the replacement ready for this launch. Afterwards, the second gives back its variables.
void replace_before(const Launch *launch);
void replace_after(const Launch *launch);
// The node with its kernel replaced, or as it is. It lasts until the thread's next call.
const CuKernelNode *replace_node(const CuKernelNode *node, size_t size);

// graphs.c

void graphs_instantiated(void *executable, void *original);
// It is changed or destroyed.
void graphs_forget(void *executable);
// Returns true if it has put another graph in *executable. Then the second must follow the launch.
bool graphs_before_launch(void **executable, void *stream);
int graphs_after_launch(int status);
