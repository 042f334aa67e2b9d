// A long-lived child that is warpdiff itself, started by exec as `warpdiff ROLE ARGS...`, and
// spoken to in GVariant messages. NVRTC and the GPU driver live only in workers, so that a crash
// or a hang there costs one process. One thread at a time may use a Worker.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Worker Worker;

typedef enum { WORKER_OK, WORKER_DIED, WORKER_TIMED_OUT, WORKER_INTERRUPTED } WorkerStatus;

// The parent's side. `args` starts with the role; `env` is as in ProcessSpec.
Worker *worker_start(const char *const *args, const char *const *env, GError **error);
// The same, as `WRAPPER... /path/to/warpdiff ARGS...`. The wrapper is looked up on PATH, and must
// pass on its stdin, which is the channel. WD_ERROR_UNTESTED if it cannot start.
Worker *worker_start_under(const char *const *wrapper, const char *const *args,
                           const char *const *env, GError **error);
// Consumes a floating message. Time-outs are in seconds, or 0 for none. After any status but
// WORKER_OK, only worker_last_words and worker_stop are of use.
WorkerStatus worker_send(Worker *worker, GVariant *message, double timeout);
WorkerStatus worker_receive(Worker *worker, const char *type, double timeout, GVariant **message);
// Waits until worker_receive would have something to say. It may be called again after a time-out.
WorkerStatus worker_await(Worker *worker, double timeout);
size_t worker_memory(const Worker *worker); // Its resident bytes.
// After WORKER_DIED: how it ended and the tail of its stdout and stderr, as valid UTF-8.
// The first line is "killed by signal 11 (Segmentation fault)" or "exited with status 1".
// *signal is 0 if it exited.
char *worker_last_words(Worker *worker, int *signal);
// Its exit status, after that. -1 if a signal ended it.
int worker_exit_status(const Worker *worker);
// Hangs up, and gives the worker and its wrapper `timeout` seconds to end by themselves.
WorkerStatus worker_finish(Worker *worker, double timeout);
// Kills and frees the worker. Returns the CPU seconds that it used. One that is stuck in a driver,
// and so does not die, is left after 10 seconds.
double worker_stop(Worker *worker);

// The child's side. Its stdout and stderr are not the channel, so libraries may print freely.
// It exits as soon as the parent is gone, even in the middle of a request.
void worker_child_begin(void);
GVariant *worker_child_receive(const char *type); // NULL once the parent has hung up.
void worker_child_send(GVariant *message);        // Consumes a floating message.
