// Workers: messages, every way of ending, and wrappers. The worker is this program.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/worker.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE = 30 };
static const char *const ROLE[] = {"--test-worker", NULL};

static char *ask(Worker *worker, const char *request) {
  g_assert_cmpint(worker_send(worker, g_variant_new_string(request), PATIENCE), ==, WORKER_OK);
  g_autoptr(GVariant) reply = NULL;
  g_assert_cmpint(worker_receive(worker, "s", PATIENCE, &reply), ==, WORKER_OK);
  return g_variant_dup_string(reply, NULL);
}

static WorkerStatus provoke(Worker *worker, const char *request, double timeout) {
  g_assert_cmpint(worker_send(worker, g_variant_new_string(request), PATIENCE), ==, WORKER_OK);
  g_autoptr(GVariant) reply = NULL;
  return worker_receive(worker, "s", timeout, &reply);
}

static char *answer(const char *request) {
  if (g_str_equal(request, "abort")) {
    fputs("last \xff words\n", stderr);
    abort();
  }
  if (g_str_equal(request, "exit"))
    exit(7);
  if (g_str_equal(request, "hang"))
    pause();
  if (g_str_equal(request, "chatter"))
    printf("%1000000d\n", 1);
  if (g_str_equal(request, "setup")) {
    struct rlimit core;
    getrlimit(RLIMIT_CORE, &core);
    return g_strdup_printf("leader=%d core=%lu %s", getpgrp() == getpid(), core.rlim_max,
                           g_getenv("GREETING"));
  }
  return g_strdup(request);
}

static int serve(void) {
  worker_child_begin();
  for (;;) {
    g_autoptr(GVariant) request = worker_child_receive("s");
    if (!request)
      return 0;
    worker_child_send(g_variant_new_take_string(answer(g_variant_get_string(request, NULL))));
  }
}

static void *start(G_GNUC_UNUSED void *unused) {
  return worker_start(ROLE, (const char *[]){"GREETING=a=b", NULL}, NULL);
}

static void test_messages(void) {
  Worker *worker = g_thread_join(g_thread_new("short-lived", start, NULL));
  g_autofree char *large = g_strnfill(20 << 20, 'x');
  const char *requests[] = {"", "chatter", large};
  for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
    g_autofree char *echo = ask(worker, requests[i]);
    g_assert_true(g_str_equal(echo, requests[i]));
  }
  g_autofree char *setup = ask(worker, "setup");
  g_assert_cmpstr(setup, ==, "leader=1 core=0 a=b");
  g_assert_cmpfloat(worker_stop(worker), >, 0);
}

static void check_death(const char *request, int expected_signal, const char *pattern) {
  Worker *worker = start(NULL);
  g_assert_cmpint(provoke(worker, request, PATIENCE), ==, WORKER_DIED);
  int signal;
  g_autofree char *words = worker_last_words(worker, &signal);
  g_assert_cmpint(signal, ==, expected_signal);
  g_assert_true(g_pattern_match_simple(pattern, words));
  g_assert_cmpint(worker_send(worker, g_variant_new_string("hello?"), PATIENCE), ==, WORKER_DIED);
  worker_stop(worker);
}

static void test_death(void) {
  check_death("abort", SIGABRT, "killed by signal 6 (*)\nlast \uFFFD words");
  check_death("exit", 0, "exited with status 7");
}

static void test_time_out(void) {
  Worker *worker = start(NULL);
  g_assert_cmpint(provoke(worker, "hang", 0.05), ==, WORKER_TIMED_OUT);
  worker_stop(worker);
}

static void test_interrupt(void) {
  if (!g_test_subprocess()) {
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    return;
  }
  Worker *worker = start(NULL);
  process_interrupt();
  g_assert_cmpint(provoke(worker, "hang", 0), ==, WORKER_INTERRUPTED);
  worker_stop(worker);
}

static void test_busy_orphan_exits(void) {
  if (g_test_subprocess()) {
    provoke(start(NULL), "hang", 0.05);
    _exit(0);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  g_test_trap_subprocess(NULL, 0, 0);
  int status;
  g_assert_cmpint(wait(&status), >, 0);
  g_assert_true(WIFEXITED(status));
}

static void test_wrapper(void) {
  const char *wrapper[] = {"sh", "-c", "\"$@\"; echo \"wrapper saw $?\"", "sh", NULL};
  Worker *worker = worker_start_under(wrapper, ROLE, NULL, NULL);
  g_autofree char *echo = ask(worker, "hello");
  g_assert_cmpstr(echo, ==, "hello");
  g_assert_cmpint(worker_finish(worker, PATIENCE), ==, WORKER_OK);
  int signal;
  g_autofree char *words = worker_last_words(worker, &signal);
  g_assert_cmpstr(words, ==, "exited with status 0\nwrapper saw 0");
  worker_stop(worker);

  g_autoptr(GError) error = NULL;
  g_assert_null(worker_start_under((const char *[]){"no-such-wrapper", NULL}, ROLE, NULL, &error));
  g_assert_error(error, WD_ERROR, WD_ERROR_UNTESTED);
}

int main(int argc, char **argv) {
  if (argc > 1 && g_str_equal(argv[1], ROLE[0]))
    return serve();
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/worker/messages", test_messages);
  g_test_add_func("/worker/death", test_death);
  g_test_add_func("/worker/time-out", test_time_out);
  g_test_add_func("/worker/interrupt", test_interrupt);
  g_test_add_func("/worker/busy-orphan-exits", test_busy_orphan_exits);
  g_test_add_func("/worker/wrapper", test_wrapper);
  return g_test_run();
}
