// Drives C-Vise. Its test is a script that asks this process, through named pipes, so that no
// candidate pays for starting a compiler or a CUDA context.
#include "harness/base/cores.h"
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "harness/base/text.h"
#include "harness/diagnose/edits.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOURCE "source.cpp"

static const char SCRIPT[] = "#!/bin/sh\n"
                             "mkfifo answer && exec 3<>answer && pwd >>\"$WARPDIFF_QUESTIONS\" &&\n"
                             "  read -r word <&3 && [ \"$word\" = yes ]\n";

typedef struct {
  EditTest *test;
  void *context;
  FILE *questions; // A folder to a line. An empty line ends them.
} Server;

// The folder is gone if C-Vise no longer needs the answer.
static void answer(void *data, void *context) {
  g_autofree char *folder = data;
  const Server *server = context;
  g_autofree char *path = g_build_filename(folder, SOURCE, NULL), *source = NULL;
  g_autofree char *pipe = g_build_filename(folder, "answer", NULL);
  bool yes =
      g_file_get_contents(path, &source, NULL, NULL) && server->test(source, server->context);
  int file = open(pipe, O_RDWR | O_CLOEXEC);
  if (file >= 0) {
    dprintf(file, yes ? "yes\n" : "no\n");
    close(file);
  }
}

static void *serve(void *context) {
  Server *server = context;
  GThreadPool *pool = g_thread_pool_new(answer, server, (int)cores_count(), FALSE, NULL);
  char line[4096];
  while (fgets(line, sizeof line, server->questions) && *line != '\n')
    g_thread_pool_push(pool, text_first_line(line), NULL);
  g_thread_pool_free(pool, FALSE, TRUE);
  return NULL;
}

static bool run(Scratch *scratch, const char *questions, double seconds) {
  g_autoptr(GPtrArray) env = words_new();
  text_add(env, "WARPDIFF_QUESTIONS=%s", questions);
  text_add(env, "TMPDIR=%s", scratch_directory(scratch));
  g_autofree char *jobs = g_strdup_printf("%u", cores_count());
  // Its passes for C++ do not know CUDA.
  const ProcessSpec spec = {(const char *[]){"cvise", "--not-c", "--tidy", "--skip-key-off", "--n",
                                             jobs, "test.sh", SOURCE, NULL},
                            words_get(env), scratch_directory(scratch), seconds, 0};
  g_autoptr(ProcessResult) ran = process_run(&spec, NULL);
  return ran && (process_succeeded(ran) || ran->end == PROCESS_TIMED_OUT);
}

static bool write_files(Scratch *scratch, const char *source) {
  const char *script = scratch_write(scratch, "test.sh", SCRIPT, -1, NULL);
  if (!script || chmod(script, 0700) != 0)
    return false;
  return scratch_write(scratch, SOURCE, source, -1, NULL) != NULL;
}

char *edits_by_cvise(const char *source, EditTest *test, void *context, double seconds) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  if (!scratch || !write_files(scratch, source))
    return NULL;
  const char *questions = scratch_path(scratch, "questions");
  if (mkfifo(questions, 0600) != 0)
    return NULL;
  Server server = {test, context, fopen(questions, "r+e")};
  if (!server.questions)
    return NULL;
  GThread *thread = g_thread_new("cvise", serve, &server);
  bool ran = run(scratch, questions, seconds);
  dprintf(fileno(server.questions), "\n");
  g_thread_join(thread);
  fclose(server.questions);
  char *reduced = NULL;
  if (ran)
    g_file_get_contents(scratch_path(scratch, SOURCE), &reduced, NULL, NULL);
  return reduced;
}
