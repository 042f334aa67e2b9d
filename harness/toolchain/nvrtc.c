// Compiles with NVRTC, in a pool of workers. Each has one version and one set of flags for life,
// since a compile with -G can spoil later ones in the same process.
#include "harness/toolchain/nvrtc.h"
#include "generators/lang/embed.h"
#include "harness/base/cores.h"
#include "harness/base/error.h"
#include "harness/base/memory.h"
#include "harness/base/text.h"
#include "harness/base/worker.h"
#include "harness/toolchain/cuda_headers.h"
#include "harness/toolchain/front_arch.h"
#include "harness/toolchain/pass_limit.h"
#include "harness/toolchain/stage.h"

EMBED(nvrtc_stand_in, "harness/toolchain/nvrtc_stand_in.cuh");

enum { MOST_COMPILES = 500, MOST_KIB = 400 << 10, IDLE_PER_CORE = 4, LEAST_IDLE = 12 };

typedef struct {
  Worker *worker;
  char *key; // The library and the flags.
  unsigned compiles;
  bool spent;
} Member;

static GMutex pool_mutex;
static GQueue idle; // The most recently used is first.

static void stop_member(Member *member) {
  if (!member)
    return;
  worker_stop(member->worker);
  g_free(member->key);
  g_free(member);
}

static Member *take_idle(const char *key) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool_mutex);
  for (GList *link = idle.head; link; link = link->next) {
    Member *member = link->data;
    if (g_str_equal(member->key, key)) {
      g_queue_delete_link(&idle, link);
      return member;
    }
  }
  return NULL;
}

static void give_back(Member *member) {
  if (!member->spent) {
    guint most = MAX(LEAST_IDLE, IDLE_PER_CORE * cores_count());
    g_mutex_lock(&pool_mutex);
    g_queue_push_head(&idle, member);
    member = NULL;
    if (idle.length > most)
      member = g_queue_pop_tail(&idle);
    g_mutex_unlock(&pool_mutex);
  }
  stop_member(member);
}

void compile_stop_workers(void) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool_mutex);
  g_queue_clear_full(&idle, (GDestroyNotify)stop_member);
}

static Member *start_member(const Toolchain *tool, const char *key, GError **error) {
  Worker *worker = worker_start((const char *[]){NVRTC_ROLE, tool->path, NULL},
                                (const char *[]){stage_allocator_settings, NULL}, error);
  if (!worker)
    return NULL;
  Member *member = g_new0(Member, 1);
  *member = (Member){worker, .key = g_strdup(key)};
  return member;
}

static GBytes *bytes_unless_empty(GVariant *array) {
  if (!g_variant_get_size(array))
    return NULL;
  return g_variant_get_data_as_bytes(array);
}

static bool classify(Stage *stage, ProcessEnd end, int code, const char *log, GError **error) {
  g_autoptr(GBytes) bytes = stage_read(stage, NVRTC_STDERR_FILE);
  if (!bytes)
    return stage_classify(stage, end, code, log, error);
  g_autofree char *printed =
      g_utf8_make_valid(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
  g_autofree char *whole = g_strconcat(printed, log, NULL);
  return stage_classify(stage, end, code, whole, error);
}

static bool read_reply(Stage *stage, Member *member, GVariant *reply, GError **error) {
  int status;
  const char *log;
  gint64 peak;
  g_autoptr(GVariant) ptx = NULL, cubin = NULL;
  g_variant_get(reply, "(i&s@ay@ayx)", &status, &log, &ptx, &cubin, &peak);
  if (status == 0 && !g_variant_get_size(stage->to_ptx ? ptx : cubin))
    return classify(stage, PROCESS_EXITED, 1, "error: no output was written\n", error);
  member->spent = status != 0 || peak > MOST_KIB || member->compiles >= MOST_COMPILES;
  if (pass_limit_is_set(stage->step->flags)) // LLVM counts passes for as long as its process lives.
    member->spent = true;
  stage->result->ptx = bytes_unless_empty(ptx);
  if (!stage->to_ptx)
    stage->result->image.code = bytes_unless_empty(cubin);
  return classify(stage, PROCESS_EXITED, status != 0, log, error);
}

static bool classify_death(Stage *stage, Member *member, GError **error) {
  int signal;
  g_autofree char *words = worker_last_words(member->worker, &signal);
  const char *printed = strchrnul(words, '\n');
  if (*printed)
    printed++;
  if (signal)
    return classify(stage, PROCESS_SIGNALLED, signal, printed, error);
  if (worker_exit_status(member->worker) == 127) // The library did not load.
    return classify(stage, PROCESS_EXITED, 127, printed, error);
  if (!classify(stage, PROCESS_EXITED, 1, words, error))
    return false;
  stage->result->status = COMPILE_CRASHED; // A library has no business ending its process.
  return true;
}

// Waits for the reply. A worker that outgrows its memory is not waited for any longer.
static WorkerStatus await_reply(Worker *worker, const CompileOptions *options, ProcessEnd *limit) {
  g_autoptr(GTimer) timer = g_timer_new();
  for (;;) {
    double wait = MEMORY_LOOK_SECONDS;
    if (options->timeout > 0)
      wait = MIN(wait, options->timeout - g_timer_elapsed(timer, NULL));
    if (wait <= 0)
      return WORKER_TIMED_OUT;
    WorkerStatus status = worker_await(worker, wait);
    if (status != WORKER_TIMED_OUT)
      return status;
    if (options->memory_limit && worker_memory(worker) > options->memory_limit) {
      *limit = PROCESS_OUT_OF_MEMORY;
      return WORKER_TIMED_OUT;
    }
  }
}

// Consumes `member`.
static bool ask(Stage *stage, Member *member, GVariant *request, GError **error) {
  double timeout = stage->options->timeout;
  g_autoptr(GVariant) reply = NULL;
  WorkerStatus status = worker_send(member->worker, request, timeout);
  ProcessEnd limit = PROCESS_TIMED_OUT;
  if (status == WORKER_OK)
    status = await_reply(member->worker, stage->options, &limit);
  if (status == WORKER_OK)
    status = worker_receive(member->worker, NVRTC_REPLY, timeout, &reply);
  member->compiles++;
  member->spent = true;
  bool learnt = false;
  if (status == WORKER_OK)
    learnt = read_reply(stage, member, reply, error);
  else if (status == WORKER_DIED)
    learnt = classify_death(stage, member, error);
  else if (status == WORKER_TIMED_OUT)
    learnt = classify(stage, limit, 0, "", error);
  else
    wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
  give_back(member);
  return learnt;
}

const char *build_int128_option(const char *source) {
  return strstr(source, "int128") ? "--device-int128" : NULL;
}

static GStrv list_options(const Stage *stage) {
  int release = stage->step->tool->cuda;
  g_autoptr(GStrvBuilder) options = g_strv_builder_new();
  if (!front_arch_in(stage->step->tool, stage->step->flags))
    flags_add_printf(options, "-arch=%s_%s", stage->to_ptx ? "compute" : "sm",
                     stage_arch_number(stage->options->arch));
  if (release >= 1209 && !FLAG(stage->step->flags, "no-cache")) // Or it would call cuInit.
    g_strv_builder_add(options, "--no-cache");
  if (release >= 1204 && !stage->options->headers && !FLAG(stage->step->flags, "minimal"))
    g_strv_builder_add(options, "-minimal");
  if ((stage->options->headers || build_int128_option(stage->source)) &&
      !FLAG(stage->step->flags, "device-int128"))
    g_strv_builder_add(options, "--device-int128");
  flags_add(options, stage->step->flags);
  if (stage->options->headers || cuda_headers_are_included(stage->source))
    stage_add_cuda_headers(stage, options, "-I");
  if (stage->options->headers) {
    g_strv_builder_add(options, "-Istand-in");
    if (text_has(stage->source,
                 "^\\s*#\\s*include\\s*[<\"](cuda/|cub/|thrust/|cooperative_groups)"))
      g_strv_builder_add(options, "-DWARPDIFF_LIBCUDACXX");
  }
  return g_strv_builder_end(options);
}

bool stage_nvrtc(Stage *stage, GError **error) {
  static const char *const c_headers[] = {"stdint.h", "cstdint",  "stddef.h", "cstddef", "limits.h",
                                          "climits",  "float.h",  "cfloat",   "math.h",  "cmath",
                                          "stdio.h",  "cstdio",   "stdlib.h", "cstdlib", "string.h",
                                          "cstring",  "assert.h", "cassert",  NULL};
  if (stage->options->headers &&
      !stage_write_headers(stage, "stand-in", c_headers, nvrtc_stand_in, error))
    return false;
  g_auto(GStrv) options = list_options(stage);
  stage_record(stage, (const char *const *)options);
  // NVRTC has no -iquote, but looks in the folder that the source's name has.
  const char *folder = stage->options->directory;
  g_autofree char *name = g_build_filename(folder ? folder : "", stage_file(stage, ".cu"), NULL);
  g_autoptr(GVariant) request = g_variant_ref_sink(g_variant_new(
      "(^ay^ay^aay^ay)", stage->source, name, options, scratch_directory(stage->scratch)));
  g_autofree char *flags = g_strjoinv("\n", stage->step->flags);
  g_autofree char *key = g_strjoin("\n", stage->step->tool->path, flags, NULL);

  // A failure counts only in a new worker, where earlier compiles cannot be its cause.
  Member *member = take_idle(key);
  if (member) {
    bool learnt = ask(stage, member, request, NULL);
    CompileStatus status = stage->result->status;
    if (learnt && (status == COMPILE_OK || status == COMPILE_HUNG))
      return true;
  }
  member = start_member(stage->step->tool, key, error);
  if (!member)
    return false;
  return ask(stage, member, request, error);
}
