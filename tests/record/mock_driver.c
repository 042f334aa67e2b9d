// The mock libcuda with all that the recorder and the replayer need, and CUPTI in the same library.
// Its code is what tests/check/ptxas makes. As the real driver does, it compiles PTX itself, here
// with the ptxas in MOCK_PTXAS, and loads the library that CUDA_INJECTION64_PATH names.
//
// Any other image runs as the PTX in the file that MOCK_RUN_AS names. MOCK_PROFILER makes CUPTI
// busy, MOCK_MANAGED makes all memory managed, and MOCK_KEEP_GRAPH ignores a change of a launch's
// graph. Its graphs are chains, and list their nodes last to first.
#define cuInit plain_init
#define cuStreamQuery unused_query
#define cuModuleLoadDataEx unused_load
#define cuModuleGetFunction unused_function
#define cuModuleGetGlobal_v2 unused_global
#define cuFuncGetParamInfo unused_parameters
#define cuLaunchKernel plain_launch
#define cuLaunchKernelEx unused_config_launch
#define cuMemAlloc_v2 unused_allocate
#define cuMemAddressReserve unused_reserve
#include "tests/device/mock_cuda.c" // NOLINT(bugprone-suspicious-include)
#undef cuInit
#undef cuStreamQuery
#undef cuModuleLoadDataEx
#undef cuModuleGetFunction
#undef cuModuleGetGlobal_v2
#undef cuFuncGetParamInfo
#undef cuLaunchKernel
#undef cuLaunchKernelEx
#undef cuMemAlloc_v2
#undef cuMemAddressReserve
#include <spawn.h>
#include <sys/wait.h>

// NOLINTBEGIN(misc-unused-parameters)
enum { INVALID_IMAGE = 200, MOST = 64, NODE_KERNEL = 0, NODE_HOST = 3, NO_CALL_ID = 1 << 20 };
unsigned table[4];

// CUPTI

typedef struct {
  int has_returned;
  const char *name;
  void *arguments;
  int *status;
} Call;
static void (*subscriber)(void *data, int domain, unsigned id, const Call *call);

int cuptiSubscribe(void **handle, void *callback, void *data) {
  if (getenv("MOCK_PROFILER"))
    return 39;
  subscriber = callback;
  return 0;
}

int cuptiEnableDomain(unsigned enable, void *handle, int domain) { return 0; }

static int report(int has_returned, const char *name, void *arguments, int status) {
  if (subscriber)
    subscriber(NULL, 1, NO_CALL_ID, &(Call){has_returned, name, arguments, &status});
  return status;
}
#define ENTER(arguments) report(0, __func__, arguments, 0)
#define LEAVE(arguments, status) report(1, __func__, arguments, status)

int cuInit(unsigned flags) {
  const char *path = getenv("CUDA_INJECTION64_PATH");
  if (path)
    ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  return plain_init(flags);
}

// Code

typedef struct {
  void *module, *launcher;
  const unsigned *sizes;
  char name[256];
} Function;

static void *compile(const char *ptx) {
  char input[64], output[64], path[4096] = "";
  snprintf(input, sizeof input, "/tmp/mock-%d.ptx", getpid());
  snprintf(output, sizeof output, "/tmp/mock-%d.cubin", getpid());
  FILE *file = fopen(input, "w");
  fputs(ptx, file);
  fclose(file);
  char folder[4096];
  snprintf(folder, sizeof folder, "FAKE_GPU=%s", getenv("FAKE_GPU"));
  const char *ptxas = getenv("MOCK_PTXAS");
  if (!ptxas)
    abort();
  pid_t pid;
  posix_spawn(&pid, ptxas, NULL, NULL,
              (char *[]){"ptxas", input, "-o", output, jit_level ? NULL : "-O0", NULL},
              (char *[]){folder, "PATH=/usr/local/bin:/usr/bin:/bin", NULL});
  waitpid(pid, NULL, 0);
  file = fopen(output, "r");
  if (file && fgets(path, sizeof path, file))
    fclose(file);
  unlink(input);
  unlink(output);
  return *path ? dlopen(path, RTLD_NOW) : NULL;
}

static void *load(const char *image) {
  static char text[1 << 16];
  if (*image == '/' && image[1] != '/')
    return dlopen(image, RTLD_NOW);
  if (strstr(image, "poison_registers"))
    return NULL;
  if (strstr(image, ".version"))
    return compile(image);
  if (!getenv("MOCK_RUN_AS"))
    return NULL;
  FILE *file = fopen(getenv("MOCK_RUN_AS"), "r");
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  return compile(text);
}

int cuModuleLoadDataEx(void **module, const void *image, unsigned n, int *options, void **values) {
  const void *arguments[] = {module, image};
  ENTER(arguments);
  jit_level = 4;
  for (unsigned i = 0; i < n; i++)
    if (options[i] == CU_OPTION_LEVEL)
      jit_level = (int)(size_t)values[i];
  *module = load(image);
  return LEAVE(arguments, *module ? sticky : INVALID_IMAGE);
}

static void *find(void *module, const char *name, const char *ending) {
  char whole[300];
  snprintf(whole, sizeof whole, "%s%s", name, ending);
  return dlsym(module, whole);
}

int cuModuleGetFunction(Function **function, void *module, const char *name) {
  *function = calloc(1, sizeof **function);
  **function = (Function){module, find(module, name, "_launch"), find(module, name, "_sizes"), ""};
  snprintf((*function)->name, sizeof(*function)->name, "%s", name);
  return (*function)->launcher ? DONE : CU_NOT_FOUND;
}

int cuModuleGetGlobal_v2(CuAddress *address, size_t *size, void *module, const char *name) {
  const size_t *known = find(module, name, "_size");
  if (!known)
    return CU_NOT_FOUND;
  *size = *known;
  return GIVE(address, (CuAddress)dlsym(module, name));
}

int cuFuncGetParamInfo(Function *function, size_t index, size_t *offset, size_t *size) {
  return function->sizes[index] ? GIVE(size, function->sizes[index]) : CU_INVALID_VALUE;
}
int cuFuncGetModule(void **module, Function *function) { return GIVE(module, function->module); }
int cuFuncGetName(const char **name, Function *function) { return GIVE(name, function->name); }
int cuKernelGetFunction(void **function, void *kernel) { return CU_INVALID_VALUE; }

// Launches

int cuLaunchKernel(Function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **args, void **extra) {
  struct {
    Function *function;
    unsigned sizes[7];
    void *stream, **args, **extra;
  } given = {function, {grid_x, 1, 1, block_x, 1, 1, shared}, stream, args, extra};
  ENTER(&given);
  return LEAVE(&given, plain_launch(given.function->launcher, grid_x, 1, 1, block_x, 1, 1, shared,
                                    stream, args, extra));
}

int cuLaunchKernelEx(const CuLaunchConfig *config, void *function, void **args, void **extra) {
  return cuLaunchKernel(function, config->grid[0], 1, 1, config->block[0], 1, 1,
                        config->shared_bytes, NULL, args, extra);
}

int cuCtxGetDevice(int *device) { return GIVE(device, 0); }
int cuStreamQuery(void *stream) { return DONE; }
int cuStreamSynchronize(void *stream) { return DONE; }
int cuStreamIsCapturing(void *stream, int *capturing) { return GIVE(capturing, 0); }
int cuThreadExchangeStreamCaptureMode(int *mode) { return CU_OK; }

// Memory

static struct {
  CuAddress start;
  size_t size;
} allocations[MOST];
static size_t allocation_count;

int cuMemAlloc_v2(CuAddress *address, size_t size) {
  *address = (CuAddress)mmap(NULL, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  allocations[allocation_count].start = *address;
  allocations[allocation_count++].size = size;
  return DONE;
}

int cuMemGetAddressRange_v2(CuAddress *start, size_t *size, CuAddress address) {
  for (size_t i = 0; i < allocation_count; i++) {
    if (address - allocations[i].start >= allocations[i].size)
      continue;
    *size = allocations[i].size;
    return GIVE(start, allocations[i].start);
  }
  return CU_NOT_FOUND;
}

// The values are its type, whether it is managed, its GPU, and its range.
int cuPointerGetAttributes(unsigned count, int *attributes, void **values, CuAddress address) {
  if (cuMemGetAddressRange_v2(values[3], values[4], address) == CU_OK)
    *(unsigned *)values[0] = 2;
  *(unsigned *)values[1] = getenv("MOCK_MANAGED") != NULL;
  return DONE;
}

int cuMemAddressReserve(CuAddress *address, size_t size, size_t alignment, CuAddress hint,
                        unsigned long long flags) {
  if (!hint)
    return unused_reserve(address, size, alignment, hint, flags);
  return GIVE(address, (CuAddress)mmap((void *)hint, size, PROT_NONE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

int cuMemcpyDtoDAsync_v2(CuAddress to, CuAddress from, size_t size, void *stream) {
  return cuMemcpyHtoDAsync_v2(to, (void *)from, size, stream);
}

// Graphs

typedef struct {
  Function *function;
  unsigned grid[3], block[3], shared_bytes;
  void **args, **extra, *kernel, *context;
} KernelNode;

typedef struct Node {
  int type, destroyed;
  const struct Node *original;
  KernelNode launch;
  void (*call)(void *data);
} Node;

typedef struct {
  size_t count;
  Node nodes[MOST];
} Graph;

int cuGraphCreate(Graph **graph, unsigned flags) { return GIVE(graph, calloc(1, sizeof **graph)); }

int cuGraphAddKernelNode_v2(Node **node, Graph *graph, void *after, size_t count,
                            const KernelNode *launch) {
  const void *given[] = {node, graph, after, NULL, launch};
  ENTER(given);
  *node = &graph->nodes[graph->count++];
  **node = (Node){NODE_KERNEL, .launch = *(const KernelNode *)given[4]};
  return LEAVE(given, DONE);
}

int cuGraphAddHostNode(Node **node, Graph *graph, void *after, size_t count, void **call) {
  graph->nodes[graph->count++] = (Node){NODE_HOST, .call = call[0]};
  return DONE;
}

int cuGraphClone(Graph **clone, const Graph *graph) {
  cuGraphCreate(clone, 0);
  **clone = *graph;
  for (size_t i = 0; i < graph->count; i++)
    (*clone)->nodes[i].original = &graph->nodes[i];
  return DONE;
}

int cuGraphNodeFindInClone(Node **found, Node *node, Graph *clone) {
  for (size_t i = 0; i < clone->count; i++)
    if (clone->nodes[i].original == node)
      return GIVE(found, &clone->nodes[i]);
  return CU_INVALID_VALUE;
}

int cuGraphGetNodes(Graph *graph, Node **nodes, size_t *count) {
  for (size_t i = 0; nodes && i < graph->count; i++)
    nodes[i] = &graph->nodes[graph->count - 1 - i];
  return GIVE(count, graph->count);
}

int cuGraphGetEdges_v2(Graph *graph, Node **from, Node **to, void *kinds, size_t *count) {
  for (size_t i = 0; from && i + 1 < graph->count; i++) {
    from[i] = &graph->nodes[i];
    to[i] = &graph->nodes[i + 1];
  }
  return GIVE(count, graph->count - 1);
}

int cuGraphInstantiateWithFlags(Graph **executable, Graph *graph, unsigned long long flags) {
  void *given[] = {executable, graph};
  ENTER(given);
  return LEAVE(given, cuGraphClone(executable, graph));
}

int cuGraphLaunch(Graph *graph, void *stream) {
  void *given[] = {graph, stream};
  ENTER(given);
  if (!getenv("MOCK_KEEP_GRAPH"))
    graph = given[0];
  for (const Node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
    const KernelNode *launch = &node->launch;
    if (node->type == NODE_HOST)
      node->call(NULL);
    else if (!node->destroyed)
      plain_launch(launch->function->launcher, launch->grid[0], 1, 1, launch->block[0], 1, 1, 0,
                   stream, launch->args, NULL);
  }
  return LEAVE(given, DONE);
}

int cuGraphDestroy(Graph *graph) { return cuMemFreeHost(graph); }
int cuGraphExecDestroy(Graph *graph) { return cuMemFreeHost(graph); }
int cuGraphDestroyNode(Node *node) { return GIVE(&node->destroyed, 1); }
int cuGraphNodeGetType(Node *node, int *type) { return GIVE(type, node->type); }
int cuGraphKernelNodeGetParams_v2(Node *node, KernelNode *launch) {
  return GIVE(launch, node->launch);
}
int cuGraphKernelNodeGetAttribute(Node *node, int attribute, void *value) { return DONE; }
// NOLINTEND(misc-unused-parameters)
