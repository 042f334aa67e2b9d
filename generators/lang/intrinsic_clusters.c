// Clusters: their barrier, and accesses to the shared memory of another block. That block must have
// started and may not have ended, so there must be a whole barrier before each access and after it.
#include "generators/lang/async.h"

typedef struct {
  Clock released;
  bool started, arrived; // A barrier has been passed. One has been arrived at, and not waited for.
  int open, closing;     // The accesses since the last arrival, and those before it.
} Cluster;

static unsigned block_size(const Kernel *kernel) {
  return kernel->block[0] * kernel->block[1] * kernel->block[2];
}

static Cluster *own_cluster(IntrinsicCall *x) {
  static const char key = 0;
  unsigned size = block_size(x->kernel) * kernel_cluster_blocks(x->kernel);
  intrinsic_require(x, kernel_cluster_blocks(x->kernel) > 1);
  Cluster *all = intrinsic_state(x, &key, kernel_threads(x->kernel) / size * sizeof(Cluster), NULL);
  return &all[x->first / size];
}

static void arrive(IntrinsicCall *x) {
  Cluster *cluster = own_cluster(x);
  intrinsic_require(x, !cluster->arrived && block_size(x->kernel) % WARP_SIZE == 0);
  cluster->arrived = true;
  cluster->closing = cluster->open + 1;
  cluster->open = 0;
  order_count_unfinished(x, 1);
  for (unsigned t = x->first; t < x->first + x->count; t++)
    order_release(x, t, &cluster->released);
}

static void wait_for_cluster(IntrinsicCall *x) {
  Cluster *cluster = own_cluster(x);
  intrinsic_require(x, cluster->arrived);
  cluster->arrived = false;
  cluster->started = true;
  order_count_unfinished(x, -cluster->closing);
  for (unsigned t = x->first; t < x->first + x->count; t++)
    order_acquire(x, t, &cluster->released);
}

// Operand 0, in the block whose rank is operand 1.
static IntrinsicAddress remote_address(IntrinsicCall *x) {
  Cluster *cluster = own_cluster(x);
  unsigned blocks = kernel_cluster_blocks(x->kernel);
  Value rank = x->operands[1][x->first];
  intrinsic_require(x, cluster->started && rank < blocks);
  cluster->open++;
  order_count_unfinished(x, 1);
  IntrinsicAddress at = intrinsic_address(x, 0, x->first);
  at.block += (unsigned)(rank % blocks) - at.block % blocks;
  return at;
}

static void load(IntrinsicCall *x) {
  x->results[0][x->first] =
      intrinsic_load(x, remote_address(x), x->first, type_bytes((Type)x->variant[0]));
}

static void store(IntrinsicCall *x) {
  intrinsic_store(x, remote_address(x), x->first, type_bytes((Type)x->variant[0]),
                  x->operands[2][x->first]);
}

// Its kind is no other atomic's, since those may have the scope of one block.
static void add(IntrinsicCall *x) {
  Value *element = intrinsic_update(x, remote_address(x), x->first, UINT16_MAX);
  if (element)
    *element = type_wrap((Type)x->variant[0], *element + x->operands[2][x->first]);
}

#define MAPPED "{ .reg .b32 at; mapa.shared::cluster.u32 at, "

static void add_accesses(Type type) {
  const char *name = type_info[type].name, *c = type_info[type].c;
  IntrinsicRow row = {
      intrinsic_text("cluster.load.%s", name),
      "cluster",
      name,
      intrinsic_text("shared:%s u32", name),
      .needs = BULK_NEEDS,
      .evaluate = load,
      .variant = {(int)type},
      .ptx = intrinsic_text(MAPPED "%%1, %%2; ld.shared::cluster.%s %%0, [at]; }", name),
      .cuda = intrinsic_text("%%0 = *(%s *)__cluster_map_shared_rank(%%1, %%2);", c)};
  intrinsic_add(&row);
  row.results = NULL;
  row.operands = intrinsic_text("shared:%s u32 %s", name, name);

  row.name = intrinsic_text("cluster.store.%s", name);
  row.evaluate = store;
  row.ptx = intrinsic_text(MAPPED "%%0, %%1; st.shared::cluster.%s [at], %%2; }", name);
  row.cuda = intrinsic_text("*(%s *)__cluster_map_shared_rank(%%0, %%1) = %%2;", c);
  intrinsic_add(&row);
  if (type == TYPE_U16)
    return;

  row.name = intrinsic_text("cluster.add.%s", name);
  row.evaluate = add;
  row.ptx = intrinsic_text(
      MAPPED "%%0, %%1; red.relaxed.cluster.shared::cluster.add.%s [at], %%2; }", name);
  row.cuda = intrinsic_text("atomicAdd((%s *)__cluster_map_shared_rank(%%0, %%1), %%2);", c);
  intrinsic_add(&row);
}

void intrinsic_add_clusters(void) {
  intrinsic_add(&(IntrinsicRow){"cluster.arrive", "cluster", .operands = "choice:2",
                                .party = PARTY_CLUSTER, .needs = BULK_NEEDS, .evaluate = arrive,
                                .ptx = "barrier.cluster.arrive%A<|.release.aligned>;",
                                .cuda = "__cluster_barrier_arrive();",
                                .clang = "__nvvm_barrier_cluster_arrive();"});
  intrinsic_add(&(IntrinsicRow){
      "cluster.wait", "cluster", .operands = "choice:2", .party = PARTY_CLUSTER,
      .needs = BULK_NEEDS, .evaluate = wait_for_cluster,
      .ptx = "barrier.cluster.wait%A<|.acquire.aligned>;", .cuda = "__cluster_barrier_wait();",
      .clang = "__nvvm_barrier_cluster_wait();"});
  add_accesses(TYPE_U16);
  add_accesses(TYPE_U32);
  add_accesses(TYPE_U64);
}
