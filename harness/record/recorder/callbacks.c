// The recorder's entry point, and what it does at each of the program's calls to CUDA. CUPTI
// reports a call twice, before and after, with its arguments as a struct.
#include "harness/record/recorder/recorder.h"
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { DRIVER_CALLS = 1, RUNTIME_CALLS = 2, MAX_CALL_ID = 2048, CUPTI_IS_TAKEN = 39 };
enum { CAPTURE_RELAXED = 2, PER_THREAD_STREAM = 2 };

typedef struct { // The start of CUpti_CallbackData.
  int has_returned;
  const char *name;
  void *arguments;
  int *status;
} Call;

typedef struct { // Of cuLaunchKernel. cuLaunchCooperativeKernel lacks the last.
  void *function;
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  void **params, **extra;
} PlainArguments;

typedef struct { // Of cuLaunchKernelEx.
  const CuLaunchConfig *config;
  void *function;
  void **params, **extra;
} ConfigArguments;

Cuda cuda;
static bool follows_kernels; // Otherwise it only watches.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// What a thread has left to do when its call returns. Until then it keeps the lock.
typedef enum { DUE_NOTHING, DUE_SNAPSHOT, DUE_REPLACEMENT, DUE_GRAPH } Due;
static _Thread_local Due due;
static _Thread_local bool inside; // The recorder's own calls are reported too.
static Launch replaced;

static void *argument(const Call *call, int index) { return ((void **)call->arguments)[index]; }

// The handle that a call has written through its first argument.
static void *new_handle(const Call *call) { return *(void **)argument(call, 0); }

static void *actual_stream(const Call *call, void *stream) {
  if (!stream && strstr(call->name, "_ptsz"))
    return (void *)PER_THREAD_STREAM;
  return stream;
}

// Launches

static void before_launch(void **handle, Launch *launch) {
  launch->function = kernels_find(*handle);
  if (launch->function && launch->function->new_function) {
    replaced = *launch;
    replace_before(launch);
    *handle = launch->function->new_function;
    due = DUE_REPLACEMENT;
    return;
  }
  int capturing = 0;
  if (!store_state || cuda.cuStreamIsCapturing(launch->stream, &capturing) != CU_OK || capturing)
    return;
  launch->number = ++store_state->launches;
  if (launch->function && kernels_take_sample(launch) && snapshot_begin(launch))
    due = DUE_SNAPSHOT;
}

static void before_plain_launch(const Call *call) {
  PlainArguments *given = call->arguments;
  Launch launch = {.shared_bytes = given->shared_bytes, .params = given->params};
  memcpy(launch.grid, given->grid, sizeof launch.grid);
  memcpy(launch.block, given->block, sizeof launch.block);
  launch.stream = actual_stream(call, given->stream);
  launch.cooperative = strstr(call->name, "Cooperative") != NULL;
  if (!launch.cooperative)
    launch.extra = given->extra;
  before_launch(&given->function, &launch);
}

static void before_config_launch(const Call *call) {
  ConfigArguments *given = call->arguments;
  const CuLaunchConfig *config = given->config;
  if (!config)
    return;
  Launch launch = {
      .shared_bytes = config->shared_bytes, .params = given->params, .extra = given->extra};
  memcpy(launch.grid, config->grid, sizeof launch.grid);
  memcpy(launch.block, config->block, sizeof launch.block);
  launch.stream = actual_stream(call, config->stream);
  for (unsigned i = 0; config->attributes && i < config->attribute_count; i++) {
    const CuLaunchAttribute *attribute = &config->attributes[i];
    if (attribute->id == CU_LAUNCH_CLUSTER)
      memcpy(launch.cluster, attribute->value.words, sizeof launch.cluster);
    if (attribute->id == CU_LAUNCH_COOPERATIVE)
      launch.cooperative = attribute->value.words[0];
  }
  before_launch(&given->function, &launch);
}

static void finish_launch(const Call *call) {
  if (due == DUE_SNAPSHOT)
    snapshot_end(*call->status == CU_OK);
  else if (due == DUE_REPLACEMENT)
    replace_after(&replaced);
  else
    *call->status = graphs_after_launch(*call->status);
  due = DUE_NOTHING;
}

// Graphs

static void before_graph_launch(const Call *call) {
  if (graphs_before_launch(call->arguments, actual_stream(call, argument(call, 1))))
    due = DUE_GRAPH;
}

static void after_instantiate(const Call *call) {
  if (store_state)
    graphs_instantiated(new_handle(call), argument(call, 1));
}

static void before_graph_change(const Call *call) { graphs_forget(argument(call, 0)); }

static void replace_argument(const Call *call, int index) {
  size_t size = offsetof(CuKernelNode, kernel);
  if (strstr(call->name, "_v2"))
    size = sizeof(CuKernelNode);
  const CuKernelNode **node = (const CuKernelNode **)call->arguments + index;
  if (getenv(RECORD_REPLACE_VARIABLE))
    *node = replace_node(*node, size);
}

static void before_add_node(const Call *call) { replace_argument(call, 4); }
static void before_set_node(const Call *call) { replace_argument(call, 1); }

static void before_set_running_node(const Call *call) {
  before_graph_change(call);
  replace_argument(call, 2);
}

// Code

static void after_load(const Call *call) { code_loaded(new_handle(call), argument(call, 1)); }

static void after_load_file(const Call *call) {
  code_loaded_from_file(new_handle(call), argument(call, 1));
}

static void after_derive(const Call *call) { code_derived(new_handle(call), argument(call, 1)); }

static void after_enumerate(const Call *call) {
  const struct {
    void **kernels;
    unsigned count;
    void *library;
  } *given = call->arguments;
  for (unsigned i = 0; i < given->count; i++)
    code_derived(given->kernels[i], given->library);
}

static void after_unload(const Call *call) {
  code_unloaded(argument(call, 0));
  kernels_forget_handles();
}

static void after_context_end(const Call *call __attribute__((unused))) {
  kernels_forget_handles();
}

// Watching. harness/record/watch.h has the lines.

// `sizes` is the grid and then the block, or NULL for a graph.
static void note_launch(const Call *call, const unsigned *sizes) {
  static atomic_bool launched, failed;
  if (*call->status == CU_OK) {
    if (!launched && !atomic_exchange(&launched, true))
      store_note("launched\n");
    return;
  }
  // An empty grid is refused too, but many a correct program launches one for an empty input.
  if (!sizes || !sizes[0] || !sizes[1] || !sizes[2] || atomic_exchange(&failed, true))
    return;
  store_note("launch-failed %d %s %ux%ux%u\n", *call->status, call->name, sizes[3], sizes[4],
             sizes[5]);
}

static void watch_call(const Call *call) {
  static atomic_int last;
  int status = *call->status;
  if (status > CU_NOT_READY && atomic_exchange(&last, status) != status)
    store_note("call-failed %d %s\n", status, call->name);
}

static void watch_plain_launch(const Call *call) {
  note_launch(call, ((const PlainArguments *)call->arguments)->grid);
  watch_call(call);
}

static void watch_config_launch(const Call *call) {
  note_launch(call, argument(call, 0));
  watch_call(call);
}

static void watch_graph_launch(const Call *call) {
  note_launch(call, NULL);
  watch_call(call);
}

// Dispatch

typedef void Handler(const Call *call);

typedef struct {
  const char *prefix; // Of the call's name after "cu" or "cuda". The first that fits counts.
  Handler *watch;     // After the call. It takes no lock.
  // For the driver's calls alone. `after` is left out if the call fails.
  Handler *before, *after;
} Rule;

static const Rule rules[] = {
    {"LaunchKernelEx", watch_config_launch, before_config_launch, NULL},
    {"LaunchKernel", watch_plain_launch, before_plain_launch, NULL},
    {"LaunchCooperativeKernelMultiDevice", NULL, NULL, NULL},
    {"LaunchCooperativeKernel", watch_plain_launch, before_plain_launch, NULL},
    {"GraphLaunch", watch_graph_launch, before_graph_launch, NULL},
    {"GraphInstantiate", .after = after_instantiate},
    {"GraphAddKernelNode", .before = before_add_node},
    {"GraphKernelNodeSetParams", .before = before_set_node},
    {"GraphExecKernelNodeSetParams", .before = before_set_running_node},
    {"GraphExecGet", NULL, NULL, NULL},
    {"GraphExec", .before = before_graph_change},
    {"GraphNodeSetEnabled", .before = before_graph_change},
    {"ModuleLoadData", .after = after_load},
    {"ModuleLoadFatBinary", .after = after_load},
    {"ModuleLoad", .after = after_load_file},
    {"LibraryLoadData", .after = after_load},
    {"LibraryLoadFromFile", .after = after_load_file},
    {"LibraryGetKernelCount", NULL, NULL, NULL},
    {"LibraryGetKernel", .after = after_derive},
    {"LibraryGetModule", .after = after_derive},
    {"LibraryEnumerateKernels", .after = after_enumerate},
    {"KernelGetFunction", .after = after_derive},
    {"ModuleGetFunctionCount", NULL, NULL, NULL},
    {"ModuleGetFunction", .after = after_derive},
    {"ModuleUnload", .after = after_unload},
    {"LibraryUnload", .after = after_unload},
    {"CtxDestroy", .after = after_context_end},
    {"DevicePrimaryCtxRelease", .after = after_context_end},
    {"DevicePrimaryCtxReset", .after = after_context_end},
    {"CtxSynchronize", .watch = watch_call},
    {"DeviceSynchronize", .watch = watch_call},
    {"EventSynchronize", .watch = watch_call},
    {"StreamSynchronize", .watch = watch_call},
    {"Memcpy", .watch = watch_call},
    {"", NULL, NULL, NULL},
};

static const Rule *find_rule(int domain, unsigned id, const char *name) {
  static const Rule *_Atomic known[2][MAX_CALL_ID];
  bool runtime = domain == RUNTIME_CALLS;
  if (id < MAX_CALL_ID && known[runtime][id])
    return known[runtime][id];
  name += strspn(name, "_cuda");
  const Rule *rule = rules;
  while (strncmp(name, rule->prefix, strlen(rule->prefix)) != 0)
    rule++;
  if (id < MAX_CALL_ID)
    known[runtime][id] = rule;
  return rule;
}

static Handler *choose_handler(const Rule *rule, const Call *call) {
  if (due != DUE_NOTHING)
    return call->has_returned && rule->before ? finish_launch : NULL;
  if (!call->has_returned)
    return rule->before;
  return *call->status == CU_OK ? rule->after : NULL;
}

static void handle(Handler *handler, const Call *call) {
  if (due == DUE_NOTHING)
    pthread_mutex_lock(&lock);
  inside = true;
  // While any thread captures a graph, waiting for a stream is otherwise an error that spoils it.
  int mode = CAPTURE_RELAXED;
  cuda.cuThreadExchangeStreamCaptureMode(&mode);
  handler(call);
  cuda.cuThreadExchangeStreamCaptureMode(&mode);
  inside = false;
  if (due == DUE_NOTHING)
    pthread_mutex_unlock(&lock);
}

static void on_call(void *unused __attribute__((unused)), int domain, unsigned id,
                    const Call *call) {
  if (inside || (call->has_returned && !call->status))
    return;
  int programs_errno = errno;
  const Rule *rule = find_rule(domain, id, call->name);
  if (follows_kernels && domain == DRIVER_CALLS) {
    Handler *handler = choose_handler(rule, call);
    if (handler)
      handle(handler, call);
  }
  if (call->has_returned && rule->watch)
    rule->watch(call);
  errno = programs_errno;
}

// Starting

static bool open_driver(void) {
#define ENTRY(name, suffix, parameters) {#name #suffix, &cuda.name},
  static const struct {
    const char *name;
    void *member;
  } needed[] = {RECORDER_FUNCTIONS(ENTRY)};
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  for (size_t i = 0; library && i < COUNT(needed); i++) {
    void *function = dlsym(library, needed[i].name);
    if (!function) {
      store_note("blind the driver lacks %s; install version 550 or later\n", needed[i].name);
      return false;
    }
    memcpy(needed[i].member, &function, sizeof function);
  }
  return library != NULL;
}

// One that the program has loaded already comes first, as two do not work side by side.
static void *open_cupti(void) {
  static const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
  void *cupti = NULL;
  for (size_t i = 0; !cupti && i < COUNT(names); i++)
    cupti = dlopen(names[i], RTLD_NOW | RTLD_NOLOAD);
  const char *path = getenv("WARPDIFF_CUPTI");
  if (!cupti && path)
    return dlopen(path, RTLD_NOW);
  for (size_t i = 0; !cupti && i < COUNT(names); i++)
    cupti = dlopen(names[i], RTLD_NOW);
  return cupti;
}

static void subscribe_to(void *cupti) {
  int (*subscribe)(void **, void *, void *) = dlsym(cupti, "cuptiSubscribe");
  int (*enable)(unsigned, void *, int) = dlsym(cupti, "cuptiEnableDomain");
  if (!subscribe || !enable) {
    store_note("blind the library that WARPDIFF_CUPTI names is not CUPTI\n");
    return;
  }
  void *subscriber = NULL;
  int status = subscribe(&subscriber, (void *)on_call, NULL);
  if (status == 0)
    status = enable(1, subscriber, DRIVER_CALLS);
  if (status == 0)
    status = enable(1, subscriber, RUNTIME_CALLS);
  if (status == CUPTI_IS_TAKEN)
    store_note("blind a profiler is already using CUPTI; run the program without it\n");
  else if (status != 0)
    store_note("blind CUPTI gave error %d; set WARPDIFF_CUPTI to one that fits the GPU\n", status);
}

// The driver calls this from cuInit.
EXPORTED int InitializeInjection(void) {
  store_open();
  if (store_state || getenv(RECORD_REPLACE_VARIABLE))
    follows_kernels = open_driver();
  void *cupti = open_cupti();
  if (cupti)
    subscribe_to(cupti);
  else
    store_note("blind CUPTI was not found; run `warpdiff toolchains install cupti`\n");
  return 1;
}
