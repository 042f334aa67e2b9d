// Answers the questions of a reducer's test script.
#include "harness/diagnose/outside.h"
#include "harness/base/cores.h"
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "harness/base/text.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char SCRIPT[] =
    "#!/bin/sh\n"
    "[ $# = 0 ] || { folder=$(mktemp -d) && cp \"$1\" \"$folder/$WARPDIFF_CANDIDATE\" &&\n"
    "  cd \"$folder\" && trap 'rm -r \"$folder\"' EXIT; } || exit 1\n"
    "mkfifo answer && exec 3<>answer && pwd >>\"$WARPDIFF_QUESTIONS\" &&\n"
    "  read -r word <&3 && [ \"$word\" = yes ]\n";

typedef struct {
  const OutsideReducer *reducer;
  FILE *questions; // A folder to a line. An empty line ends them.
} Server;

// The folder is gone if the reducer no longer needs the answer.
static void answer(void *data, void *context) {
  g_autofree char *folder = data;
  const OutsideReducer *reducer = ((const Server *)context)->reducer;
  g_autofree char *path = g_build_filename(folder, reducer->file, NULL), *source = NULL;
  g_autofree char *pipe = g_build_filename(folder, "answer", NULL);
  bool yes =
      g_file_get_contents(path, &source, NULL, NULL) && reducer->test(source, reducer->context);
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

static bool run(const OutsideReducer *reducer, Scratch *scratch, const char *questions) {
  g_autoptr(GPtrArray) env = words_new();
  text_add(env, "WARPDIFF_QUESTIONS=%s", questions);
  text_add(env, "WARPDIFF_CANDIDATE=%s", reducer->file);
  text_add(env, "TMPDIR=%s", scratch_directory(scratch));
  const ProcessSpec spec = {reducer->argv, words_get(env), scratch_directory(scratch),
                            .timeout = reducer->seconds};
  g_autoptr(ProcessResult) ran = process_run(&spec, NULL);
  return ran && (process_succeeded(ran) || ran->end == PROCESS_TIMED_OUT);
}

static bool write_files(Scratch *scratch, const char *file, const char *text) {
  const char *script = scratch_write(scratch, OUTSIDE_SCRIPT, SCRIPT, -1, NULL);
  if (!script || chmod(script, 0700) != 0)
    return false;
  return scratch_write(scratch, file, text, -1, NULL) != NULL;
}

char *outside_reduce(const OutsideReducer *reducer, const char *text) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  if (!scratch || !write_files(scratch, reducer->file, text))
    return NULL;
  const char *questions = scratch_path(scratch, "questions");
  if (mkfifo(questions, 0600) != 0)
    return NULL;
  Server server = {reducer, fopen(questions, "r+e")};
  if (!server.questions)
    return NULL;
  GThread *thread = g_thread_new("reducer", serve, &server);
  bool ran = run(reducer, scratch, questions);
  dprintf(fileno(server.questions), "\n");
  g_thread_join(thread);
  fclose(server.questions);
  char *reduced = NULL;
  if (ran)
    g_file_get_contents(scratch_path(scratch, reducer->file), &reduced, NULL, NULL);
  return reduced;
}
