// Makes, describes and grades results.
#include "harness/run/result.h"
#include "harness/base/text.h"
#include "ptx/interp/run.h"

static const struct {
  const char *name, *words;
} statuses[STATUS_COUNT] = {
    [STATUS_OK] = {"none", "ran"},
    [STATUS_NOT_RUN] = {"unchecked", "was not run"},
    [STATUS_NOT_LOADED] = {"not-loaded", "did not load"},
    [STATUS_REFUSED] = {"refused", "a launch failed"},
    [STATUS_WRONG_VALUE] = {"wrong-value", "gave a wrong result"},
    [STATUS_WRONG_PRINT] = {"wrong-print", "printed the wrong text"},
    [STATUS_FAULT] = {"fault", "faulted"},
    [STATUS_HANG] = {"hang", "was stopped"},
    [STATUS_COMPILER_CRASH] = {"compiler-crash", "the compiler crashed"},
    [STATUS_COMPILER_HANG] = {"compiler-hang", "the compiler hung"},
    [STATUS_REJECTED] = {"rejected", "did not compile"},
};

const char *status_name(Status status) { return statuses[status].name; }

Status status_find(const char *name) {
  for (Status status = 0; status < STATUS_COUNT; status++)
    if (g_strcmp0(statuses[status].name, name) == 0)
      return status;
  return STATUS_OK;
}

bool status_fails(Status status) { return status >= STATUS_WRONG_VALUE; }

bool status_in_results(Status status) {
  return status == STATUS_WRONG_VALUE || status == STATUS_WRONG_PRINT;
}

bool status_is_crash(Status status) {
  return status == STATUS_COMPILER_CRASH || status == STATUS_COMPILER_HANG;
}

bool status_is_trouble(Status status) { return status == STATUS_FAULT || status == STATUS_HANG; }

bool status_in_compiler(Status status) {
  return status_is_crash(status) || status == STATUS_REJECTED;
}

Result *result_new(Status status, const char *log) {
  Result *result = g_new0(Result, 1);
  result->status = status;
  result->log = g_strdup(log);
  if (log)
    result->detail = text_first_line(log);
  result->out = g_strdup("");
  result->err = g_strdup("");
  return result;
}

Result *result_from_compiled(const Compiled *compiled) {
  static const Status by_compile[] = {[COMPILE_REJECTED] = STATUS_REJECTED,
                                      [COMPILE_CRASHED] = STATUS_COMPILER_CRASH,
                                      [COMPILE_HUNG] = STATUS_COMPILER_HANG};
  g_assert(compiled->status != COMPILE_OK);
  Result *result = result_new(by_compile[compiled->status], NULL);
  result->detail = compiled_signature(compiled);
  result->message = compiled_message(compiled);
  result->log = g_strdup(compiled->log);
  result->tool = compiled->tool;
  result->invalid_ptx = compiled->invalid_ptx;
  return result;
}

Result *result_from_launch(const RunResult *launch) {
  static const Status by_launch[] = {[RUN_OK] = STATUS_OK,
                                     [RUN_FAULT] = STATUS_FAULT,
                                     [RUN_OVERWROTE] = STATUS_FAULT,
                                     [RUN_HUNG] = STATUS_HANG,
                                     [RUN_NOT_STARTED] = STATUS_REFUSED,
                                     [RUN_NOT_LOADED] = STATUS_NOT_LOADED,
                                     [RUN_JIT_FAILED] = STATUS_COMPILER_CRASH,
                                     [RUN_UNSUPPORTED] = STATUS_NOT_RUN};
  Result *result = result_new(by_launch[launch->status], launch->message);
  result->built = launch->status != RUN_NOT_LOADED && launch->status != RUN_JIT_FAILED;
  result->fault = launch->fault;
  if (launch->interpreted)
    result->interpreted = ptx_run_ref(launch->interpreted);
  if (launch->open) {
    result->open = g_ptr_array_ref(launch->open);
    result->marks = g_ptr_array_ref(launch->marks);
  }
  if (launch->status == RUN_OK) {
    result->outputs = g_ptr_array_ref(launch->outputs);
    text_set(&result->out, "%s", launch->printed);
  }
  return result;
}

Result *result_copy_status(const Result *result) {
  Result *copy = result_new(result->status, NULL);
  copy->detail = g_strdup(result->detail);
  copy->message = g_strdup(result->message);
  copy->log = g_strdup(result->log);
  copy->tool = result->tool;
  copy->invalid_ptx = result->invalid_ptx;
  return copy;
}

void result_drop_outputs(Result *result) {
  g_clear_pointer(&result->outputs, g_ptr_array_unref);
  g_clear_pointer(&result->twin, g_ptr_array_unref);
  g_clear_pointer(&result->interpreted, ptx_run_unref);
  g_clear_pointer(&result->twin_interpreted, ptx_run_unref);
  g_clear_pointer(&result->open, g_ptr_array_unref);
  g_clear_pointer(&result->marks, g_ptr_array_unref);
  g_clear_pointer(&result->twin_open, g_ptr_array_unref);
}

unsigned result_printed_marks(const Result *result) {
  if (!result->interpreted)
    return 0;
  return result->interpreted->printed_marks;
}

void result_free(Result *result) {
  if (!result)
    return;
  g_free(result->detail);
  g_free(result->message);
  g_free(result->log);
  result_drop_outputs(result);
  g_free(result->out);
  g_free(result->err);
  g_clear_pointer(&result->files, g_ptr_array_unref);
  g_clear_pointer(&result->changes, g_array_unref);
  g_free(result->blind);
  g_free(result->idle);
  g_free(result);
}

const char *result_words(const Result *result) {
  return result->message ? result->message : result->detail;
}

char *result_summary(const Result *result) {
  if (result->status != STATUS_OK)
    return g_strdup_printf("%s: %s", statuses[result->status].words, result_words(result));
  if (result->exit_status)
    return g_strdup_printf("exited with status %d", result->exit_status);
  return g_strdup(statuses[STATUS_OK].words);
}

bool result_is_empty(const Result *result) {
  bool has_outputs = result->outputs && result->outputs->len;
  has_outputs |= result->changes && result->changes->len;
  bool has_files = result->files && result->files->len;
  return !has_outputs && !has_files && !*result->out && !*result->err && !result->exit_status;
}

bool result_was_denied(const Result *result) {
  return result->exit_status != 0 &&
         text_has(result->err, "(?:Permission denied|Read-only file system).*(?:\\n.*){0,3}\\z");
}

bool result_same_failure(const Result *a, const Result *b) {
  if (status_in_results(a->status))
    return status_in_results(b->status);
  if (a->status != b->status)
    return false;
  return !status_in_compiler(a->status) || g_strcmp0(a->detail, b->detail) == 0;
}

Grade result_grade(const Result *wanted, const Result *seen) {
  if (wanted && status_fails(wanted->status) && result_same_failure(wanted, seen))
    return GRADE_BAD;
  if (wanted && status_in_compiler(wanted->status) && seen->built)
    return GRADE_GOOD;
  return seen->status == STATUS_OK ? GRADE_GOOD : GRADE_SKIP;
}

const char *grade_name(Grade grade) {
  static const char *const names[] = {"good", "bad", "skip"};
  return names[grade];
}
