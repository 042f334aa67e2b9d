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
// Consumes a floating message.
WorkerStatus worker_send(Worker *worker, GVariant *message, double timeout);
WorkerStatus worker_receive(Worker *worker, const char *type, double timeout, GVariant **message);
// After WORKER_DIED: how it ended and the tail of its stderr. *signal is 0 if it exited.
char *worker_last_words(Worker *worker, int *signal);
// Kills and frees the worker. Returns the CPU seconds that it used.
double worker_stop(Worker *worker);

// The child's side. Its stdout and stderr are not the channel, so libraries may print freely.
// It exits as soon as the parent is gone, even in the middle of a request.
void worker_child_begin(void);
GVariant *worker_child_receive(const char *type); // NULL once the parent has hung up.
void worker_child_send(GVariant *message);
