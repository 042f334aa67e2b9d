// The executor process: serves requests with one backend, captures what kernels print, and watches
// the clock. No call cancels a kernel, so the watchdog replies in its place and exits.
#include "harness/base/error.h"
#include "harness/base/worker.h"
#include "harness/device/buffers.h"
#include "harness/device/printed.h"
#include <stdlib.h>
#include <unistd.h>

enum {
  WATCH_MICROSECONDS = 20000,
  PRINT_LIMIT_MIB = 64,
  ASLEEP_FACTOR = 20,              // A limit in CPU time also ends after this much more real time.
  COPY_BYTES_PER_SECOND = 1 << 30, // The time for copying is not the kernel's.
};

static const Backend *const BACKENDS[] = {&backend_cpu, &backend_gpu, &backend_gpu_plain};
Fault backend_fault;
static const Backend *backend;

// `outputs` and `error` may be NULL. Returns false if this reply is the last.
static bool reply(const GError *error, int registers, const char *printed,
                  GVariantBuilder *outputs) {
  int status = RUN_OK;
  if (error)
    status = error->domain == RUN_ERROR ? error->code : PROTOCOL_MACHINE_FAILED;
  g_autofree char *message = g_utf8_make_valid(error ? error->message : "", -1);
  worker_child_send(g_variant_new(PROTOCOL_REPLY, status, registers, message, printed, outputs,
                                  (int)backend_fault.cause, (guint64)backend_fault.buffer,
                                  backend_fault.offset));
  backend_fault = (Fault){0};
  return !protocol_is_last(status);
}

// The watchdog

typedef struct {
  double limit, allowance; // It is off while the limit is 0.
  int registers;
  double real_start, cpu_start;
} Watch;

static GMutex watch_lock;
static Watch watch;

static double read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double cpu_clock(void) {
  return backend->cpu_time ? read_clock(CLOCK_PROCESS_CPUTIME_ID) : 0;
}

static void watch_set(Watch next) {
  next.real_start = read_clock(CLOCK_MONOTONIC);
  next.cpu_start = cpu_clock();
  g_mutex_lock(&watch_lock);
  watch = next;
  g_mutex_unlock(&watch_lock);
}

static GError *watch_alarm(void) {
  double spent = read_clock(CLOCK_MONOTONIC) - watch.real_start;
  if (backend->cpu_time)
    spent = MAX(cpu_clock() - watch.cpu_start, spent / ASLEEP_FACTOR);
  if (spent > watch.limit + watch.allowance)
    return g_error_new(RUN_ERROR, RUN_HUNG, "did not finish in %g s", watch.limit);
  if (backend->cpu_time && printed_size() > PRINT_LIMIT_MIB << 20)
    return g_error_new(RUN_ERROR, RUN_HUNG, "printed more than %d MiB", PRINT_LIMIT_MIB);
  return NULL;
}

static void *watch_forever(G_GNUC_UNUSED void *unused) {
  for (;;) {
    g_usleep(WATCH_MICROSECONDS);
    g_mutex_lock(&watch_lock);
    GError *alarm = watch.limit > 0 ? watch_alarm() : NULL;
    if (alarm) {
      reply(alarm, watch.registers, "", NULL);
      _exit(0);
    }
    g_mutex_unlock(&watch_lock);
  }
  return NULL;
}

// Launches

static bool check_parameters(const Launch *launch, const GArray *sizes, GError **error) {
  if (sizes && sizes->len != launch->param_count) {
    g_set_error(error, RUN_ERROR, RUN_NOT_STARTED, "%s takes %u argument%s, but was given %zu",
                launch->kernel, sizes->len, sizes->len == 1 ? "" : "s", launch->param_count);
    return false;
  }
  for (size_t i = 0; sizes && i < sizes->len; i++) {
    size_t size = g_array_index(sizes, size_t, i);
    if (size == launch->params[i].size)
      continue;
    g_set_error(error, RUN_ERROR, RUN_NOT_STARTED,
                "argument %zu of %s takes %zu bytes, but was given %zu", i + 1, launch->kernel,
                size, launch->params[i].size);
    return false;
  }
  return true;
}

static void run_kernel(const KernelEntry *entry, const Launch *launch, const RunOptions *options,
                       GVariantBuilder *outputs, GError **error) {
  g_autofree Span *spans = g_new0(Span, launch->buffer_count + 1);
  if (!check_parameters(launch, entry->param_sizes, error) ||
      !buffers_prepare(backend, launch, options, spans, error))
    return;
  g_autoptr(GPtrArray) args = buffers_arguments(launch, spans);
  Watch limits = {.limit = options->timeout, .registers = entry->registers};
  for (size_t i = 0; i < launch->buffer_count; i++)
    limits.allowance += (double)spans[i].size / COPY_BYTES_PER_SECOND;
  watch_set(limits);
  bool ran = backend->run(entry, launch, args->pdata, spans, error);
  watch_set((Watch){0});
  if (ran) {
    buffers_add_outputs(launch, spans, outputs);
    buffers_check_canaries(launch, spans, error);
  }
}

static bool serve_launch(const Request *request, const Launch *launch) {
  g_autoptr(GError) error = NULL;
  g_auto(GVariantBuilder) outputs = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aay"));
  KernelEntry entry = {0};
  if (backend->find_kernel(launch->kernel, &entry, &error))
    run_kernel(&entry, launch, &request->options, &outputs, &error);
  g_clear_pointer(&entry.param_sizes, g_array_unref);
  g_autofree char *printed = printed_take();
  return reply(error, entry.registers, printed, &outputs);
}

// Returns false if the executor must end.
static bool serve(const Request *request) {
  g_autoptr(GError) error = NULL;
  watch_set((Watch){.limit = request->options.load_timeout});
  bool loaded = backend->load(request, &error);
  watch_set((Watch){0});
  g_free(printed_take());
  bool alive = reply(error, 0, "", NULL);
  for (size_t i = 0; loaded && alive && i < request->count; i++)
    alive = serve_launch(request, &request->launches[i]);
  if (loaded && alive && backend->unload)
    backend->unload();
  return alive;
}

static bool greet(int gpu_index) {
  static DeviceInfo info;
  g_autoptr(GError) error = NULL;
  bool ready = printed_capture(&error) && backend->open(gpu_index, &info, &error);
  g_autofree char *problem = ready ? NULL : g_utf8_make_valid(error->message, -1);
  worker_child_send(g_variant_new(PROTOCOL_GREETING, ready ? 0 : error->code, problem,
                                  info.gpu_count, info.name, info.arch, info.driver,
                                  info.exclusive));
  return ready;
}

int device_executor_main(int argc, char **argv) {
  for (size_t i = 0; argc == 4 && i < G_N_ELEMENTS(BACKENDS); i++)
    if (g_str_equal(argv[2], BACKENDS[i]->name))
      backend = BACKENDS[i];
  if (!backend)
    return 2;
  worker_child_begin();
  g_thread_unref(g_thread_new("watchdog", watch_forever, NULL));
  for (bool alive = greet((int)strtol(argv[3], NULL, 10)); alive;) {
    g_autoptr(GVariant) message = worker_child_receive(PROTOCOL_REQUEST);
    alive = message && serve(protocol_unpack(message));
  }
  return 0;
}
