// Commands and temporary folders: how they end, and that nothing is left behind.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static char *self;

static ProcessResult *run(ProcessSpec spec) {
  g_autoptr(GError) error = NULL;
  ProcessResult *result = process_run(&spec, &error);
  g_assert_no_error(error);
  return result;
}

// A process that dies drops its locks, so this waits for the holder's end.
static void assert_lock_is_released(const char *path) {
  g_autoptr(ProcessResult) result = run((ProcessSpec){WORDS("flock", path, "true"), .timeout = 60});
  g_assert_true(process_succeeded(result));
}

static void test_streams_and_status(void) {
  g_autoptr(ProcessResult) result =
      run((ProcessSpec){WORDS("sh", "-c", "cat; echo $A $PWD; printf 'x\\377' >&2; exit 3"),
                        .env = WORDS("A=b=c"), .directory = "/usr"});
  g_assert_cmpint(result->end, ==, PROCESS_EXITED);
  g_assert_cmpint(result->code, ==, 3);
  g_assert_cmpstr(result->out, ==, "b=c /usr\n");
  g_assert_cmpstr(result->err, ==, "x\uFFFD\\xff");
}

static void test_signal(void) {
  g_autoptr(ProcessResult) result = run((ProcessSpec){.argv = WORDS("sh", "-c", "kill -SEGV $$")});
  g_assert_cmpint(result->end, ==, PROCESS_SIGNALLED);
  g_assert_cmpint(result->code, ==, SIGSEGV);
}

static void test_flood(void) {
  g_autoptr(ProcessResult) result = run((ProcessSpec){WORDS("yes"), .output_limit = 6});
  g_assert_cmpint(result->end, ==, PROCESS_FLOODED);
  g_assert_cmpstr(result->out, ==, "y\ny\ny\n");
}

static void test_time_out_kills_the_group(void) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  const char *lock = scratch_path(scratch, "lock");
  g_autoptr(ProcessResult) result =
      run((ProcessSpec){WORDS("flock", lock, "sleep", "1000"), .timeout = 0.2});
  g_assert_cmpint(result->end, ==, PROCESS_TIMED_OUT);
  assert_lock_is_released(lock);
}

static void test_background_child_does_not_hold_us(void) {
  g_autoptr(ProcessResult) result =
      run((ProcessSpec){WORDS("sh", "-c", "sleep 1000 & echo done"), .timeout = 60});
  g_assert_true(process_succeeded(result));
  g_assert_cmpstr(result->out, ==, "done\n");
}

static void test_missing_program(void) {
  g_autoptr(GError) error = NULL;
  g_assert_null(process_run(&(ProcessSpec){.argv = WORDS("warpdiff-no-such-program")}, &error));
  g_assert_error(error, WD_ERROR, WD_ERROR_UNTESTED);
}

static void test_path_of_the_child(void) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  const char *script = scratch_write(scratch, "tool", "echo $1", -1, NULL);
  const ProcessSpec spec = {WORDS("tool", "ran"), .env = WORDS("PATH=/absent::/absent"),
                            .directory = scratch_directory(scratch)};
  g_autoptr(GError) error = NULL;
  g_assert_null(process_run(&spec, &error));
  g_assert_nonnull(strstr(error->message, g_strerror(EACCES)));
  g_assert_cmpint(chmod(script, 0700), ==, 0);
  g_autoptr(ProcessResult) result = run(spec);
  g_assert_cmpstr(result->out, ==, "ran\n");
}

static void test_inherits_no_other_descriptor(void) {
  int ours = dup(STDERR_FILENO);
  g_autoptr(ProcessResult) result = run((ProcessSpec){.argv = WORDS("ls", "-v", "/proc/self/fd")});
  close(ours);
  g_assert_cmpstr(result->out, ==, "0\n1\n2\n3\n100\n"); // 3 is the folder that it lists.
}

static void test_interrupt(void) {
  if (!g_test_subprocess()) {
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    return;
  }
  process_interrupt();
  g_autoptr(GError) error = NULL;
  g_assert_null(process_run(&(ProcessSpec){.argv = WORDS("true")}, &error));
  g_assert_error(error, WD_ERROR, WD_ERROR_INTERRUPTED);
}

static void test_quote(void) {
  g_autofree char *line = process_quote(WORDS("nvcc", "-arch=sm_90", "a b.cu", "", "$x"));
  g_assert_cmpstr(line, ==, "nvcc -arch=sm_90 'a b.cu' '' '$x'");
}

static void test_scratch_does_not_follow_links(void) {
  g_autoptr(Scratch) kept = scratch_new(NULL);
  const char *file = scratch_write(kept, "file", "text", -1, NULL);
  Scratch *scratch = scratch_new(NULL);
  g_autofree char *directory = g_strdup(scratch_directory(scratch));
  g_assert_cmpint(symlink(scratch_directory(kept), scratch_path(scratch, "link")), ==, 0);
  scratch_free(scratch);
  g_assert_false(g_file_test(directory, G_FILE_TEST_EXISTS));
  g_assert_true(g_file_test(file, G_FILE_TEST_EXISTS));
}

// Prints its scratch folder. Given a lock file, it is then killed by a grandchild that holds it.
static int victim_main(const char *lock) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  printf("%s", scratch_directory(scratch));
  (void)fflush(stdout);
  g_autofree char *script = g_strdup_printf("sleep 0.3; kill -9 %d; sleep 1000", getpid());
  if (lock)
    process_result_free(run((ProcessSpec){.argv = WORDS("flock", lock, "sh", "-c", script)}));
  return 0;
}

static void test_kill_leaves_nothing_for_good(void) {
  g_autoptr(Scratch) ours = scratch_new(NULL);
  const char *lock = scratch_path(ours, "lock");
  g_autoptr(ProcessResult) killed = run((ProcessSpec){.argv = WORDS(self, "--victim", lock)});
  g_assert_cmpint(killed->code, ==, SIGKILL);
  assert_lock_is_released(lock);

  g_autoptr(ProcessResult) next = run((ProcessSpec){.argv = WORDS(self, "--victim")});
  g_autofree char *next_root = g_path_get_dirname(next->out);
  g_assert_true(g_path_is_absolute(killed->out));
  g_assert_false(g_file_test(killed->out, G_FILE_TEST_EXISTS));
  g_assert_false(g_file_test(next_root, G_FILE_TEST_EXISTS));
  g_assert_true(g_file_test(scratch_directory(ours), G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv) {
  if (argc > 1 && g_str_equal(argv[1], "--victim"))
    return victim_main(argv[2]);
  self = argv[0];
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/process/streams-and-status", test_streams_and_status);
  g_test_add_func("/process/signal", test_signal);
  g_test_add_func("/process/flood", test_flood);
  g_test_add_func("/process/time-out-kills-the-group", test_time_out_kills_the_group);
  g_test_add_func("/process/background-child", test_background_child_does_not_hold_us);
  g_test_add_func("/process/missing-program", test_missing_program);
  g_test_add_func("/process/path-of-the-child", test_path_of_the_child);
  g_test_add_func("/process/descriptors", test_inherits_no_other_descriptor);
  g_test_add_func("/process/interrupt", test_interrupt);
  g_test_add_func("/process/quote", test_quote);
  g_test_add_func("/process/kill-leaves-nothing", test_kill_leaves_nothing_for_good);
  g_test_add_func("/scratch/links", test_scratch_does_not_follow_links);
  return g_test_run();
}
