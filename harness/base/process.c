// Spawns a command, collects its output and sees that nothing it started is left running.
#include "harness/base/process.h"
#include "harness/base/error.h"
#include "harness/base/memory.h"
#include "harness/base/spawn.h"
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  DEFAULT_OUTPUT_LIMIT = 16 << 20,
  POLL_MILLISECONDS = 50, // How soon an interrupt or a time-out is noticed.
};

typedef struct {
  GPid pid;
  int lifeline;
  struct pollfd streams[2]; // stdout and stderr; .fd is -1 once at its end.
  GString *text[2];
  size_t limit;
} Child;

static atomic_bool interrupted;

void process_interrupt(void) { interrupted = true; }

bool process_interrupted(void) { return interrupted; }

bool process_signal_is_external(int signal) {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
         signal == SIGXFSZ || signal == SIGXCPU;
}

GStrv process_environment(const char *const *entries) {
  GStrv env = g_get_environ();
  for (; entries && *entries; entries++) {
    g_auto(GStrv) pair = g_strsplit(*entries, "=", 2);
    env = g_environ_setenv(env, pair[0], pair[1], TRUE);
  }
  return env;
}

static bool start(const ProcessSpec *spec, Child *child, GError **error) {
  Spawned spawned;
  int failure = spawn_command(spec, &spawned);
  if (failure) {
    bool machine = failure == EAGAIN || failure == ENOMEM || failure == ENFILE || failure == EMFILE;
    return wd_fail(error, machine ? WD_ERROR_MACHINE : WD_ERROR_UNTESTED, "cannot run %s: %s",
                   spec->argv[0], g_strerror(failure));
  }
  child->pid = spawned.pid;
  child->streams[0].fd = spawned.out;
  child->streams[1].fd = spawned.err;
  child->lifeline = spawned.lifeline;
  child->limit = spec->output_limit ? spec->output_limit : DEFAULT_OUTPUT_LIMIT;
  for (int i = 0; i < 2; i++) {
    child->streams[i].events = POLLIN;
    child->text[i] = g_string_new(NULL);
  }
  return true;
}

// Reads once from each stream that is ready. Returns false if none became so in time.
static bool read_streams(Child *child, int milliseconds) {
  if (poll(child->streams, 2, milliseconds) <= 0)
    return false;
  for (int i = 0; i < 2; i++) {
    struct pollfd *stream = &child->streams[i];
    if (!stream->revents)
      continue;
    char chunk[1 << 16];
    ssize_t size = read(stream->fd, chunk, sizeof chunk);
    if (size > 0) {
      g_string_append_len(child->text[i], chunk, size);
    } else if (size == 0 || errno != EINTR) {
      close(stream->fd);
      stream->fd = -1;
    }
  }
  return true;
}

static bool flooded(const Child *child) {
  return MAX(child->text[0]->len, child->text[1]->len) > child->limit;
}

// Leaves the child unreaped, so that its group's number cannot be reused before we signal it.
static bool has_ended(const Child *child) {
  siginfo_t info = {0};
  return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

// The limit that it passed, or else PROCESS_EXITED.
static ProcessEnd watch(Child *child, const ProcessSpec *spec) {
  g_autoptr(GTimer) timer = g_timer_new();
  double next_look = MEMORY_LOOK_SECONDS;
  gulong nap = 100;
  while (!interrupted && !flooded(child) && !has_ended(child)) {
    double seconds = g_timer_elapsed(timer, NULL);
    if (spec->timeout > 0 && seconds > spec->timeout)
      return PROCESS_TIMED_OUT;
    if (spec->memory_limit && seconds > next_look) {
      if (memory_of_group(child->pid) > spec->memory_limit)
        return PROCESS_OUT_OF_MEMORY;
      next_look = seconds + MEMORY_LOOK_SECONDS;
    }
    if (child->streams[0].fd >= 0 || child->streams[1].fd >= 0) {
      read_streams(child, POLL_MILLISECONDS);
    } else {
      g_usleep(nap);
      nap = MIN(nap * 2, POLL_MILLISECONDS * 1000UL);
    }
  }
  return PROCESS_EXITED;
}

static char *take_text(Child *child, int stream) {
  if (child->streams[stream].fd >= 0)
    close(child->streams[stream].fd);
  g_autoptr(GString) text = child->text[stream];
  // Programs are compared by what they print, so each byte that is not text keeps its value.
  GString *valid = g_string_new(NULL);
  const char *at = text->str, *end = at + MIN(text->len, child->limit);
  for (const char *bad; !g_utf8_validate(at, end - at, &bad); at = bad + 1) {
    g_string_append_len(valid, at, bad - at);
    g_string_append_printf(valid, "\uFFFD\\x%02x", (guchar)*bad);
  }
  return g_string_free(g_string_append_len(valid, at, end - at), FALSE);
}

static ProcessResult *finish(Child *child, ProcessEnd watched) {
  kill(-child->pid, SIGKILL);
  kill(child->pid, SIGKILL); // It may have left its group.
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
  close(child->lifeline);
  while (!flooded(child) && read_streams(child, 0))
    continue;

  ProcessResult *result = g_new0(ProcessResult, 1);
  if (watched != PROCESS_EXITED)
    result->end = watched;
  else if (flooded(child))
    result->end = PROCESS_FLOODED;
  else if (WIFSIGNALED(status))
    result->end = PROCESS_SIGNALLED;
  else
    result->end = PROCESS_EXITED;
  result->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  result->out = take_text(child, 0);
  result->err = take_text(child, 1);
  return result;
}

ProcessResult *process_run(const ProcessSpec *spec, GError **error) {
  g_autoptr(ProcessResult) result = NULL;
  if (!interrupted) {
    Child child = {0};
    if (!start(spec, &child, error))
      return NULL;
    result = finish(&child, watch(&child, spec));
  }
  if (interrupted) {
    wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
    return NULL;
  }
  return g_steal_pointer(&result);
}

bool process_succeeded(const ProcessResult *result) {
  return result->end == PROCESS_EXITED && result->code == 0;
}

void process_result_free(ProcessResult *result) {
  if (!result)
    return;
  g_free(result->out);
  g_free(result->err);
  g_free(result);
}

char *process_quote(const char *const *argv) {
  static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
  GString *line = g_string_new(NULL);
  for (; *argv; argv++) {
    bool is_plain = **argv && !(*argv)[strspn(*argv, plain)];
    g_autofree char *word = is_plain ? g_strdup(*argv) : g_shell_quote(*argv);
    g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
  }
  return g_string_free(line, FALSE);
}
