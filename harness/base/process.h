// Runs one command to its end, under a time limit. Safe to call from many threads.
//
// Each child leads its own process group, so a time-out kills all that it started and Ctrl-C on
// the terminal reaches warpdiff alone. No child outlives warpdiff.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
  const char *const *argv; // argv[0] is looked up on PATH.
  const char *const *env;  // "NAME=value" entries laid over our own environment, or NULL.
  const char *directory;   // NULL for ours.
  double timeout;          // Seconds, or 0 for none.
  size_t output_limit;     // Bytes of each stream, or 0 for 16 MiB. Past it the child is killed.
  size_t memory_limit;     // Bytes for it and its children, or 0 for none. Likewise.
} ProcessSpec;

typedef enum {
  PROCESS_EXITED,
  PROCESS_SIGNALLED,
  PROCESS_TIMED_OUT,
  PROCESS_FLOODED,
  PROCESS_OUT_OF_MEMORY
} ProcessEnd;

typedef struct {
  ProcessEnd end;
  int code;        // The exit status, or the signal.
  char *out, *err; // Valid UTF-8. A byte that is not becomes U+FFFD and its value, as in \xff.
} ProcessResult;

// Fails only if the command cannot start (WD_ERROR_UNTESTED or _MACHINE) or on an interrupt.
ProcessResult *process_run(const ProcessSpec *spec, GError **error);
bool process_succeeded(const ProcessResult *result);
void process_result_free(ProcessResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProcessResult, process_result_free)

// Whether a signal comes from the system or a person, and so says nothing of the process it ends.
bool process_signal_is_external(int signal);
// Our own environment with these "NAME=value" entries, which may be NULL, laid over it.
GStrv process_environment(const char *const *entries);

// The command as a shell would take it, for people to read and paste. Never run.
char *process_quote(const char *const *argv);

// Ends every wait on a child or a worker, now and later, with WD_ERROR_INTERRUPTED.
// Safe in a signal handler.
void process_interrupt(void);
bool process_interrupted(void);
