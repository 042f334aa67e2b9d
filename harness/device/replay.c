// The caller's side of a Replayer.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/words.h"
#include "harness/base/worker.h"
#include "harness/device/protocol.h"
#include "harness/device/replay_protocol.h"

enum { PLACING_TRIES = 6, START_SECONDS = 120, FINISH_SECONDS = 10 };

// A process's own mappings may be where a launch's memory was. The limit on its stack decides where
// they start, so each new try has another.
static const char *const STACK_LIMITS[] = {NULL, "unlimited", "8192"};

struct Replayer {
  GStrv wrapper;
  int gpu_index;
  GMutex lock;
  GHashTable *blocks; // Their addresses.
  Worker *worker;     // Or NULL.
  guint misplaced;    // How many processes have been.
};

Replayer *replay_new(const char *const *wrapper, int gpu_index) {
  Replayer *replayer = g_atomic_rc_box_new0(Replayer);
  replayer->wrapper = g_strdupv((char **)wrapper);
  replayer->gpu_index = gpu_index;
  replayer->blocks = g_hash_table_new(NULL, NULL);
  g_mutex_init(&replayer->lock);
  return replayer;
}

static void stop(Replayer *replayer) {
  if (!replayer->worker)
    return;
  if (replayer->wrapper)
    worker_finish(replayer->worker, FINISH_SECONDS);
  worker_stop(g_steal_pointer(&replayer->worker));
}

void replay_rest(Replayer *replayer) {
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&replayer->lock);
  stop(replayer);
}

static void clear(void *data) {
  Replayer *replayer = data;
  stop(replayer);
  g_strfreev(replayer->wrapper);
  g_hash_table_unref(replayer->blocks);
  g_mutex_clear(&replayer->lock);
}

Replayer *replay_ref(Replayer *replayer) { return g_atomic_rc_box_acquire(replayer); }

void replay_unref(Replayer *replayer) {
  if (replayer)
    g_atomic_rc_box_release_full(replayer, clear);
}

void replay_expect(Replayer *replayer, const ReplayLaunch *launch) {
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&replayer->lock);
  for (guint i = 0; i < launch->regions->len; i++) {
    const ReplayRegion *region = &g_array_index(launch->regions, ReplayRegion, i);
    if (region->symbol)
      continue;
    guint64 first = region->address / REPLAY_BLOCK_BYTES * REPLAY_BLOCK_BYTES;
    for (guint64 at = first; at < region->address + region->size; at += REPLAY_BLOCK_BYTES)
      if (g_hash_table_add(replayer->blocks, GSIZE_TO_POINTER(at)))
        stop(replayer);
  }
}

// Results

static void change_clear(void *change) { g_bytes_unref(((ReplayChange *)change)->content); }

static ReplayResult *result_new(int status, const char *message, const char *printed) {
  ReplayResult *result = g_new0(ReplayResult, 1);
  result->status = (RunStatus)status;
  if (status != RUN_OK)
    result->message = g_strdup(message);
  result->printed = g_strdup(printed);
  result->changes = g_array_new(FALSE, FALSE, sizeof(ReplayChange));
  g_array_set_clear_func(result->changes, change_clear);
  return result;
}

void replay_result_free(ReplayResult *result) {
  if (!result)
    return;
  g_free(result->message);
  g_free(result->printed);
  g_array_unref(result->changes);
  g_free(result);
}

static ReplayResult *read_reply(GVariant *reply, GError **error) {
  int status;
  const char *message, *printed;
  g_autoptr(GVariant) changes = NULL;
  g_variant_get(reply, "(i&s&s@a(uuay))", &status, &message, &printed, &changes);
  if (status == REPLAY_MACHINE_FAILED || status == REPLAY_NO_GPU) {
    wd_fail(error, status == REPLAY_NO_GPU ? WD_ERROR_UNTESTED : WD_ERROR_MACHINE,
            "cannot replay launches: %s", message);
    return NULL;
  }
  ReplayResult *result = result_new(status, message, printed);
  for (gsize i = 0; i < g_variant_n_children(changes); i++) {
    ReplayChange change;
    g_autoptr(GVariant) content = NULL;
    g_variant_get_child(changes, i, "(uu@ay)", &change.region, &change.page, &content);
    change.content = g_variant_get_data_as_bytes(content);
    g_array_append_val(result->changes, change);
  }
  return result;
}

// A process that dies gives the status `if_dead`, and one that is too slow `if_late`.
static ReplayResult *receive(Replayer *replayer, double timeout, RunStatus if_dead,
                             RunStatus if_late, GError **error) {
  g_autoptr(GVariant) reply = NULL;
  WorkerStatus status = worker_receive(replayer->worker, REPLAY_REPLY, timeout, &reply);
  if (status == WORKER_OK)
    return read_reply(reply, error);
  if (status == WORKER_INTERRUPTED) {
    wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
    return NULL;
  }
  int signal = 0;
  g_autofree char *words = NULL;
  if (status == WORKER_DIED)
    words = worker_last_words(replayer->worker, &signal);
  else
    words = g_strdup_printf("did not finish in %g s", timeout);
  worker_stop(g_steal_pointer(&replayer->worker));
  if (process_signal_is_external(signal)) {
    wd_fail(error, WD_ERROR_MACHINE,
            "the process that runs kernels was stopped; is the machine out of memory? It was %s",
            words);
    return NULL;
  }
  if (status == WORKER_DIED)
    return result_new((int)if_dead, words, "");
  return result_new((int)if_late, words, "");
}

// Running

static bool start(Replayer *replayer, GError **error) {
  g_autofree char *index = g_strdup_printf("%d", replayer->gpu_index);
  const char *env[] = {"CUDA_CACHE_DISABLE=1", "CUDA_FORCE_PTX_JIT=0", NULL};
  const char *limit = STACK_LIMITS[replayer->misplaced % G_N_ELEMENTS(STACK_LIMITS)];
  g_autoptr(GPtrArray) wrapper = words_new();
  if (limit)
    WORDS_ADD(wrapper, "/bin/sh", "-c", "ulimit -S -s \"$0\"; exec \"$@\"", limit);
  words_add(wrapper, (const char *const *)replayer->wrapper);
  replayer->worker = worker_start_under(wrapper->len ? words_get(wrapper) : NULL,
                                        (const char *[]){"--replayer", index, NULL}, env, error);
  if (!replayer->worker)
    return false;
  guint count = 0;
  g_autofree void **blocks = g_hash_table_get_keys_as_array(replayer->blocks, &count);
  worker_send(replayer->worker,
              g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, blocks, count, sizeof *blocks),
              START_SECONDS);
  g_autoptr(ReplayResult) greeting = receive(replayer, START_SECONDS, RUN_FAULT, RUN_HUNG, error);
  if (!greeting)
    return false;
  if (greeting->status != RUN_OK)
    return wd_fail(error, WD_ERROR_MACHINE, "the process that runs kernels did not start: %s",
                   greeting->message);
  return true;
}

static GVariant *pack_bytes(GBytes *bytes) {
  return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE);
}

static GVariant *pack_request(const ReplayLaunch *launch, const Image *image) {
  guint32 sizes[REPLAY_SIZES] = {
      [REPLAY_SHARED] = launch->shared_bytes, [REPLAY_COOPERATIVE] = launch->cooperative};
  memcpy(sizes, launch->grid, sizeof launch->grid);
  memcpy(sizes + 3, launch->block, sizeof launch->block);
  memcpy(sizes + 6, launch->cluster, sizeof launch->cluster);
  g_auto(GVariantBuilder) params = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aay"));
  for (guint i = 0; i < launch->params->len; i++)
    g_variant_builder_add_value(&params, pack_bytes(launch->params->pdata[i]));
  g_auto(GVariantBuilder) regions = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ttmsaay)"));
  for (guint i = 0; i < launch->regions->len; i++) {
    const ReplayRegion *region = &g_array_index(launch->regions, ReplayRegion, i);
    g_variant_builder_add(
        &regions, "(ttms@aay)", region->address, region->size, region->symbol,
        g_variant_new_bytestring_array((const char **)region->pages->pdata, region->pages->len));
  }
  return g_variant_new(
      "(ss@auaaya(ttmsaay)@ayi)", launch->id, launch->kernel,
      g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, sizes, REPLAY_SIZES, sizeof *sizes), &params,
      &regions, pack_bytes(image->code), image->kind == IMAGE_PTX ? image->jit_level : -1);
}

static ReplayResult *run_once(Replayer *replayer, const ReplayLaunch *launch, const Image *image,
                              double timeout, GError **error) {
  if (!replayer->worker && !start(replayer, error))
    return NULL;
  worker_send(replayer->worker, pack_request(launch, image), START_SECONDS);
  RunStatus if_lost = image->kind == IMAGE_PTX ? RUN_JIT_FAILED : RUN_NOT_LOADED;
  g_autoptr(ReplayResult) ready = receive(replayer, START_SECONDS, if_lost, if_lost, error);
  if (!ready || ready->status != RUN_OK)
    return g_steal_pointer(&ready);
  return receive(replayer, timeout, RUN_FAULT, RUN_HUNG, error);
}

ReplayResult *replay_run(Replayer *replayer, const ReplayLaunch *launch, const Image *image,
                         double timeout, GError **error) {
  replay_expect(replayer, launch);
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&replayer->lock);
  for (int i = 0; i < PLACING_TRIES; i++) {
    g_autoptr(ReplayResult) result = run_once(replayer, launch, image, timeout, error);
    bool placed = !result || (int)result->status != REPLAY_ADDRESS_TAKEN;
    if (!result || !placed || protocol_is_last((int)result->status))
      stop(replayer);
    if (placed)
      return g_steal_pointer(&result);
    replayer->misplaced++;
  }
  return result_new(RUN_NOT_STARTED, "the driver does not give the addresses that it had", "");
}
