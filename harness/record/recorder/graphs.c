// Keeps launches that are nodes of a graph. Memory cannot be read between two nodes, so a graph's
// first launch is made in steps: its nodes are put in an order that their edges allow, and are cut
// into smaller graphs so that each node to keep is alone in one.
//
//   memset  a  b  copy  c  a       with samples wanted of b and c, runs as
//   (memset a)  (b)  (copy)  (c)  (a)
//
// All steps are made before anything runs, so a failure leaves the launch as it was. The program's
// own call gets a graph that only sets a flag, and the steps run only once that flag is seen. So
// the work is done exactly once, even under a driver that ignores the exchange.
#include "harness/record/recorder/recorder.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_NODES = 2048, MAX_EDGES = 4 * MAX_NODES, MAX_STEPS = 256 };
// Kinds of node after these, such as events and conditions, may tie the parts of a graph together.
enum { NODE_KERNEL = 0, LAST_PLAIN_NODE = 5 };

typedef struct {
  void *clone; // Until its first launch or change.
  size_t kernels;
} Graph;

typedef struct {
  void *executable;
  Launch launch; // Its function is NULL if the step is not kept.
} Step;

static Table graphs;
static void *nodes[MAX_NODES];
static size_t node_count;
static struct {
  void *graph, *stand_in, *stream;
  Step steps[MAX_STEPS];
  size_t count;
  _Atomic bool stand_in_ran;
} plan;

static bool list_nodes(void *graph) {
  if (cuda.cuGraphGetNodes(graph, NULL, &node_count) != CU_OK || node_count > MAX_NODES)
    return false;
  return node_count == 0 || cuda.cuGraphGetNodes(graph, nodes, &node_count) == CU_OK;
}

static int node_type(void *node) {
  int type = LAST_PLAIN_NODE + 1;
  cuda.cuGraphNodeGetType(node, &type);
  return type;
}

static bool read_launch(void *node, Launch *launch) {
  CuKernelNode params = {0};
  if (node_type(node) != NODE_KERNEL || cuda.cuGraphKernelNodeGetParams(node, &params) != CU_OK)
    return false;
  *launch =
      (Launch){.shared_bytes = params.shared_bytes, .params = params.params, .extra = params.extra};
  launch->function = kernels_find(params.kernel ? params.kernel : params.function);
  memcpy(launch->grid, params.grid, sizeof launch->grid);
  memcpy(launch->block, params.block, sizeof launch->block);
  CuLaunchValue cluster = {0}, cooperative = {0};
  cuda.cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_CLUSTER, &cluster);
  cuda.cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_COOPERATIVE, &cooperative);
  memcpy(launch->cluster, cluster.words, sizeof launch->cluster);
  launch->cooperative = cooperative.words[0];
  return launch->function != NULL;
}

void graphs_forget(void *executable) {
  Graph *graph = table_get(&graphs, (uintptr_t)executable);
  if (!graph || !graph->clone)
    return;
  cuda.cuGraphDestroy(graph->clone);
  graph->clone = NULL;
}

void graphs_instantiated(void *executable, void *original) {
  free(table_get(&graphs, (uintptr_t)executable));
  Graph *graph = calloc(1, sizeof *graph);
  table_put(&graphs, (uintptr_t)executable, graph);
  if (!graph || !list_nodes(original))
    return;
  bool plain = true, wanted = false;
  for (size_t i = 0; i < node_count; i++) {
    plain &= node_type(nodes[i]) <= LAST_PLAIN_NODE;
    Launch launch;
    if (!read_launch(nodes[i], &launch))
      continue;
    graph->kernels++;
    if (!launch.function->kernel->wanted)
      continue;
    wanted = true;
    kernels_note_skip(launch.function->kernel, SKIP_GRAPH); // Any sample outranks this.
  }
  if (plain && wanted && cuda.cuGraphClone(&graph->clone, original) != CU_OK)
    graph->clone = NULL;
}

// Planning

static bool is_waiting(void *node, void *const *to, size_t edges) {
  for (size_t i = 0; i < edges; i++)
    if (to[i] == node)
      return true;
  return false;
}

// Puts each node after all that it depends on.
static bool sort_nodes(void *graph) {
  static void *from[MAX_EDGES], *to[MAX_EDGES];
  static uint64_t kinds[MAX_EDGES];
  size_t edges = 0;
  if (cuda.cuGraphGetEdges(graph, NULL, NULL, NULL, &edges) != CU_OK || edges > MAX_EDGES)
    return false;
  if (edges && cuda.cuGraphGetEdges(graph, from, to, kinds, &edges) != CU_OK)
    return false;
  for (size_t done = 0; done < node_count; done++) {
    size_t next = done;
    while (next < node_count && is_waiting(nodes[next], to, edges))
      next++;
    if (next == node_count)
      return false;
    void *ready = nodes[next];
    memmove(nodes + done + 1, nodes + done, (next - done) * sizeof *nodes);
    nodes[done] = ready;
    for (size_t i = 0; i < edges; i++)
      if (from[i] == ready)
        to[i] = NULL;
  }
  return true;
}

static bool keep_only(void *part, size_t first, size_t end) {
  for (size_t i = 0; i < node_count; i++) {
    if (i >= first && i < end)
      continue;
    void *twin = NULL;
    if (cuda.cuGraphNodeFindInClone(&twin, nodes[i], part) != CU_OK ||
        cuda.cuGraphDestroyNode(twin) != CU_OK)
      return false;
  }
  return true;
}

// Adds a step of the nodes from `first` up to `end`, if there are any.
static bool add_step(size_t first, size_t end, const Launch *launch) {
  if (first == end)
    return true;
  void *part = NULL;
  if (cuda.cuGraphClone(&part, plan.graph) != CU_OK)
    return false;
  Step step = {.launch = *launch};
  bool made = keep_only(part, first, end);
  if (made)
    made = cuda.cuGraphInstantiateWithFlags(&step.executable, part, 0) == CU_OK;
  cuda.cuGraphDestroy(part);
  if (made)
    plan.steps[plan.count++] = step;
  return made;
}

// `number` is that of the launch before the graph's first.
static bool add_steps(uint64_t number) {
  const Launch not_kept = {0};
  size_t first = 0;
  for (size_t i = 0; i < node_count && plan.count + 3 <= MAX_STEPS; i++) {
    Launch launch;
    if (!read_launch(nodes[i], &launch))
      continue;
    launch.number = ++number;
    launch.stream = plan.stream;
    if (!kernels_take_sample(&launch))
      continue;
    if (!add_step(first, i, &not_kept) || !add_step(i, i + 1, &launch))
      return false;
    first = i + 1;
  }
  return first > 0 && add_step(first, node_count, &not_kept);
}

static void set_flag(void *unused __attribute__((unused))) { plan.stand_in_ran = true; }

static bool make_stand_in(void) {
  void *graph = NULL, *node = NULL;
  if (cuda.cuGraphCreate(&graph, 0) != CU_OK)
    return false;
  int status = cuda.cuGraphAddHostNode(&node, graph, NULL, 0, &(CuHostNode){set_flag, NULL});
  if (status == CU_OK)
    status = cuda.cuGraphInstantiateWithFlags(&plan.stand_in, graph, 0);
  cuda.cuGraphDestroy(graph);
  return status == CU_OK;
}

static void clear_plan(void) {
  for (size_t i = 0; i < plan.count; i++)
    cuda.cuGraphExecDestroy(plan.steps[i].executable);
  if (plan.stand_in)
    cuda.cuGraphExecDestroy(plan.stand_in);
  cuda.cuGraphDestroy(plan.graph);
  memset(&plan, 0, sizeof plan);
}

static bool make_plan(uint64_t number) {
  int capturing = 0;
  if (cuda.cuStreamIsCapturing(plan.stream, &capturing) != CU_OK || capturing)
    return false;
  if (!list_nodes(plan.graph) || !sort_nodes(plan.graph))
    return false;
  if (!add_steps(number) || !make_stand_in())
    return false;
  return snapshot_wait(plan.stream) == CU_OK;
}

// Running

bool graphs_before_launch(void **executable, void *stream) {
  Graph *graph = table_get(&graphs, (uintptr_t)*executable);
  if (!graph)
    return false;
  uint64_t number = atomic_fetch_add(&store_state->launches, graph->kernels);
  if (!graph->clone)
    return false;
  plan.graph = graph->clone;
  plan.stream = stream;
  graph->clone = NULL;
  if (!make_plan(number)) {
    clear_plan();
    return false;
  }
  *executable = plan.stand_in;
  return true;
}

int graphs_after_launch(int status) {
  // With no limit, or the steps would be dropped whenever the stand-in runs late.
  if (status == CU_OK)
    cuda.cuStreamSynchronize(plan.stream);
  for (size_t i = 0; plan.stand_in_ran && status == CU_OK && i < plan.count; i++) {
    const Step *step = &plan.steps[i];
    bool kept = step->launch.function && snapshot_begin(&step->launch);
    status = cuda.cuGraphLaunch(step->executable, plan.stream);
    if (kept)
      snapshot_end(status == CU_OK);
  }
  clear_plan();
  return status;
}
