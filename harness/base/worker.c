// Workers. The channel is a socket on the child's stdin, and a frame is a 64-bit size followed by
// a serialised GVariant. The child's stdout and stderr share a pipe, which every wait drains.
#include "harness/base/worker.h"

#include "harness/base/error.h"
#include "harness/base/memory.h"
#include "harness/base/process.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TAIL_BYTES = 16384, INTERRUPT_CHECK_MS = 100, SOCKET_BYTES = 4 << 20, DYING_SECONDS = 5 };
enum { KILLED_SECONDS = 10, SHORTEST_NAP_MICROSECONDS = 100, LONGEST_NAP_MICROSECONDS = 5000 };
static const guint64 HANG_UP = G_MAXUINT64; // In place of a frame's size.
static const char SELF[] = "/proc/self/exe";

struct Worker {
  pid_t pid; // 0 once reaped.
  int channel;
  int output; // -1 after its end.
  GString *tail;
  int wait_status;
  struct rusage usage;
};

static char *frame_new(GVariant *message, size_t *frame_size) {
  g_autoptr(GVariant) held = g_variant_ref_sink(message);
  guint64 size = g_variant_get_size(held);
  *frame_size = sizeof size + size;
  guint64 *frame = g_malloc(*frame_size);
  frame[0] = size;
  g_variant_store(held, frame + 1);
  return (char *)frame;
}

static GVariant *parse_message(const char *type, GBytes *body) {
  return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), body, FALSE));
}

// Starting

// Returns an errno value.
static int spawn(pid_t *pid, const char *program, char **argv, const char *const *env, int channel,
                 int output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, channel, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  g_auto(GStrv) environment = process_environment(env);
  int failure = posix_spawnp(pid, program, &files, &attributes, argv, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return failure;
}

static char **command_line(const char *const *wrapper, const char *const *args) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  if (wrapper)
    g_strv_builder_addv(words, (const char **)wrapper);
  g_autofree char *self = g_file_read_link(SELF, NULL);
  g_strv_builder_add(words, self ? self : SELF);
  g_strv_builder_addv(words, (const char **)args);
  return g_strv_builder_end(words);
}

Worker *worker_start_under(const char *const *wrapper, const char *const *args,
                           const char *const *env, GError **error) {
  g_auto(GStrv) argv = command_line(wrapper, args);
  int channel[2] = {-1, -1}, output[2] = {-1, -1};
  pid_t pid = 0;
  // SELF still works after the binary has been rebuilt or moved.
  const char *program = wrapper ? argv[0] : SELF;
  int failure;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) || pipe2(output, O_CLOEXEC))
    failure = errno;
  else
    failure = spawn(&pid, program, argv, env, channel[1], output[1]);
  for (int i = 0; i < 2; i++)
    setsockopt(channel[i], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BYTES}, sizeof(int));
  close(channel[1]);
  close(output[1]);
  if (failure) {
    close(channel[0]);
    close(output[0]);
    bool unusable = failure == ENOENT || failure == EACCES || failure == ENOEXEC;
    wd_fail(error, unusable ? WD_ERROR_UNTESTED : WD_ERROR_MACHINE, "cannot start %s: %s", argv[0],
            g_strerror(failure));
    return NULL;
  }
  Worker *worker = g_new(Worker, 1);
  *worker = (Worker){pid, channel[0], output[0], .tail = g_string_new(NULL)};
  return worker;
}

Worker *worker_start(const char *const *args, const char *const *env, GError **error) {
  return worker_start_under(NULL, args, env, error);
}

// Talking

static gint64 deadline_after(double seconds) {
  if (seconds > 0 && seconds < G_MAXINT32)
    return g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
  return G_MAXINT64;
}

static void drain_output(Worker *worker) {
  char chunk[TAIL_BYTES];
  ssize_t got = read(worker->output, chunk, sizeof chunk);
  if (got > 0) {
    g_string_append_len(worker->tail, chunk, got);
    g_string_erase(worker->tail, 0, MAX((gssize)worker->tail->len - TAIL_BYTES, 0));
  } else if (got == 0 || errno != EINTR) {
    close(worker->output);
    worker->output = -1;
  }
}

// Waits for `events` on the channel, or with no events for the end of the output.
static WorkerStatus await(Worker *worker, short events, gint64 deadline) {
  while (events || worker->output >= 0) {
    if (process_interrupted())
      return WORKER_INTERRUPTED;
    gint64 left_ms = (deadline - g_get_monotonic_time()) / 1000 + 1;
    struct pollfd fds[] = {{events ? worker->channel : -1, events, 0}, {worker->output, POLLIN, 0}};
    poll(fds, G_N_ELEMENTS(fds), (int)CLAMP(left_ms, 0, INTERRUPT_CHECK_MS));
    if (fds[1].revents)
      drain_output(worker);
    if (fds[0].revents)
      break;
    if (left_ms <= 0)
      return WORKER_TIMED_OUT;
  }
  return WORKER_OK;
}

// `direction` is POLLIN or POLLOUT.
static ssize_t move_bytes(int channel, short direction, void *data, size_t size, int flags) {
  if (direction == POLLIN)
    return recv(channel, data, size, flags);
  return send(channel, data, size, flags | MSG_NOSIGNAL);
}

static WorkerStatus transfer(Worker *worker, short direction, void *data, size_t size,
                             gint64 deadline) {
  WorkerStatus status = WORKER_OK;
  for (char *at = data; size && status == WORKER_OK;) {
    ssize_t moved = move_bytes(worker->channel, direction, at, size, MSG_DONTWAIT);
    if (moved > 0) {
      at += moved;
      size -= (size_t)moved;
    } else if (moved < 0 && errno == EAGAIN) {
      status = await(worker, direction, deadline);
    } else {
      status = WORKER_DIED;
    }
  }
  return status;
}

WorkerStatus worker_send(Worker *worker, GVariant *message, double timeout) {
  size_t size;
  g_autofree char *frame = frame_new(message, &size);
  return transfer(worker, POLLOUT, frame, size, deadline_after(timeout));
}

WorkerStatus worker_await(Worker *worker, double timeout) {
  return await(worker, POLLIN, deadline_after(timeout));
}

WorkerStatus worker_receive(Worker *worker, const char *type, double timeout, GVariant **message) {
  *message = NULL;
  guint64 size = 0;
  gint64 deadline = deadline_after(timeout);
  WorkerStatus status = await(worker, POLLIN, deadline);
  if (status == WORKER_OK)
    status = transfer(worker, POLLIN, &size, sizeof size, deadline);
  if (status != WORKER_OK)
    return status;
  void *data = g_try_malloc(size);
  if (size && !data)
    return WORKER_DIED; // Only a worker with corrupted memory announces such a size.
  g_autoptr(GBytes) body = g_bytes_new_take(data, size);
  // The answer came in time, so a large one is not late for being slow to copy.
  status = transfer(worker, POLLIN, data, size, deadline_after(timeout > 0 ? timeout + 60 : 0));
  if (status == WORKER_OK)
    *message = parse_message(type, body);
  return status;
}

size_t worker_memory(const Worker *worker) { return memory_of_group(worker->pid); }

// Ending

static void reap(Worker *worker) {
  if (!worker->pid)
    return;
  kill(-worker->pid, SIGKILL);
  worker->wait_status = W_EXITCODE(0, SIGKILL);
  gint64 deadline = deadline_after(KILLED_SECONDS);
  gulong nap = SHORTEST_NAP_MICROSECONDS;
  while (wait4(worker->pid, &worker->wait_status, WNOHANG, &worker->usage) == 0 &&
         g_get_monotonic_time() < deadline) {
    g_usleep(nap);
    nap = MIN(2 * nap, LONGEST_NAP_MICROSECONDS);
  }
  worker->pid = 0;
}

char *worker_last_words(Worker *worker, int *signal) {
  await(worker, 0, deadline_after(DYING_SECONDS));
  reap(worker);
  int status = worker->wait_status;
  *signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  g_autofree char *tail = g_utf8_make_valid(worker->tail->str, (gssize)worker->tail->len);
  if (*signal)
    return g_strchomp(
        g_strdup_printf("killed by signal %d (%s)\n%s", *signal, g_strsignal(*signal), tail));
  return g_strchomp(g_strdup_printf("exited with status %d\n%s", WEXITSTATUS(status), tail));
}

int worker_exit_status(const Worker *worker) {
  return WIFEXITED(worker->wait_status) ? WEXITSTATUS(worker->wait_status) : -1;
}

WorkerStatus worker_finish(Worker *worker, double timeout) {
  gint64 deadline = deadline_after(timeout);
  guint64 word = HANG_UP;
  WorkerStatus status = transfer(worker, POLLOUT, &word, sizeof word, deadline);
  while (status == WORKER_OK)
    status = transfer(worker, POLLIN, &word, sizeof word, deadline);
  if (status == WORKER_DIED)
    return await(worker, 0, deadline);
  return status;
}

static double seconds(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

double worker_stop(Worker *worker) {
  reap(worker);
  double used = seconds(worker->usage.ru_utime) + seconds(worker->usage.ru_stime);
  close(worker->channel);
  close(worker->output);
  g_string_free(worker->tail, TRUE);
  g_free(worker);
  return used;
}

// The child's side

static struct {
  int channel;
  GAsyncQueue *inbox; // GBytes, and after a hang-up the address of HANG_UP.
} child;

static void child_transfer(short direction, void *data, size_t size) {
  for (char *at = data; size;) {
    ssize_t moved = move_bytes(child.channel, direction, at, size, MSG_WAITALL);
    if (moved < 0 && errno == EINTR)
      continue;
    if (moved <= 0)
      _exit(1); // The parent is gone.
    at += moved;
    size -= (size_t)moved;
  }
}

// Always reading is how the child notices the parent's death. PR_SET_PDEATHSIG would not do: it
// fires when the thread that started the child ends.
static void *child_listen(G_GNUC_UNUSED void *unused) {
  for (;;) {
    guint64 size;
    child_transfer(POLLIN, &size, sizeof size);
    if (size == HANG_UP) {
      g_async_queue_push(child.inbox, (void *)&HANG_UP);
      continue;
    }
    void *data = g_malloc(size);
    child_transfer(POLLIN, data, size);
    g_async_queue_push(child.inbox, g_bytes_new_take(data, size));
  }
  return NULL;
}

void worker_child_begin(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  prctl(PR_SET_NAME, "warpdiff"); // Or `top` would show "exe".
  child.channel = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  int nothing = open("/dev/null", O_RDONLY);
  dup2(nothing, STDIN_FILENO);
  close(nothing);
  child.inbox = g_async_queue_new();
  g_thread_unref(g_thread_new("channel", child_listen, NULL));
}

GVariant *worker_child_receive(const char *type) {
  void *next = g_async_queue_pop(child.inbox);
  if (next == &HANG_UP)
    return NULL;
  g_autoptr(GBytes) body = next;
  return parse_message(type, body);
}

void worker_child_send(GVariant *message) {
  size_t size;
  g_autofree char *frame = frame_new(message, &size);
  child_transfer(POLLOUT, frame, size);
}
