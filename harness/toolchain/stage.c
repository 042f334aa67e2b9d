// Runs one tool on one file.
#include "harness/toolchain/stage.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include <sys/stat.h>
#include <sys/statvfs.h>

enum { LEAST_FREE_BYTES = 1 << 20 };

// Huge pages, and a heap that keeps what is freed, make NVRTC and ptxas a few percent faster.
const char stage_allocator_settings[] =
    "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=2000:glibc.malloc.mxfast=0:"
    "glibc.malloc.trim_threshold=134217728:glibc.malloc.mmap_threshold=16777216";

const char *stage_arch_number(const char *arch) { return arch + strcspn(arch, G_CSET_DIGITS); }

void stage_record(Stage *stage, const char *const *arguments) {
  const Toolchain *tool = stage->step->tool;
  g_autofree char *file = g_path_get_basename(tool->path);
  const char *program = file;
  if (toolchain_is(tool, TRAIT_LIBRARY))
    program = toolchain_kind_name(tool->kind);
  g_autofree char *rest = process_quote(arguments);
  char **command = &stage->result->command;
  text_set(command, "%s%s%s %s", *command, **command ? "\n" : "", program, rest);
}

const char *stage_file(const Stage *stage, const char *ending) {
  g_autofree char *name = g_strconcat(stage->stem, ending, NULL);
  return strrchr(scratch_path(stage->scratch, name), '/') + 1;
}

GBytes *stage_read(Stage *stage, const char *name) {
  g_autofree char *data = NULL;
  size_t size = 0;
  g_file_get_contents(scratch_path(stage->scratch, name), &data, &size, NULL);
  if (!size)
    return NULL;
  return g_bytes_new_take(g_steal_pointer(&data), size);
}

bool stage_write_headers(Stage *stage, const char *folder, const char *const *names,
                         const char *text, GError **error) {
  mkdir(scratch_path(stage->scratch, folder), 0700);
  g_autofree char *forward = g_strdup_printf("#include \"%s\"\n", names[0]);
  for (const char *const *name = names; *name; name++) {
    g_autofree char *path = g_build_filename(folder, *name, NULL);
    if (!scratch_write(stage->scratch, path, name == names ? text : forward, -1, error))
      return false;
  }
  return true;
}

void stage_add_cuda_headers(const Stage *stage, GStrvBuilder *arguments, const char *option) {
  const char *include = stage->step->tool->include;
  if (!include)
    return;
  flags_add_printf(arguments, "%s%s", option, include);
  flags_add_printf(arguments, "%s%s/cccl", option, include);
}

// Not every tool notices a failed write, so its output may be cut short whatever it said.
static bool check_disk(const char *folder, GError **error) {
  struct statvfs disk;
  if (statvfs(folder, &disk) != 0 || !disk.f_blocks ||
      (disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES && (disk.f_favail || !disk.f_files)))
    return true;
  return wd_fail(error, WD_ERROR_MACHINE,
                 "no space is left in %s; free some or set TMPDIR to another folder",
                 g_get_tmp_dir());
}

bool stage_run(Stage *stage, GStrvBuilder *arguments, const char *input, const char *output,
               GBytes **code, GError **error) {
  const Toolchain *tool = stage->step->tool;
  g_auto(GStrv) words = g_strv_builder_end(arguments);
  stage_record(stage, (const char *const *)words);
  g_strv_builder_add(arguments, tool->path);
  flags_add(arguments, words);
  g_auto(GStrv) argv = g_strv_builder_end(arguments);
  if (!scratch_write(stage->scratch, input, stage->source, -1, error))
    return false;

  const char *folder = scratch_directory(stage->scratch);
  // With TMPDIR in the scratch, a tool that is killed leaves nothing behind.
  const char *env[] = {"TMPDIR=.", "LC_ALL=C",
                       tool->kind == TOOLCHAIN_PTXAS ? stage_allocator_settings : NULL, NULL};
  const ProcessSpec spec = {(const char *const *)argv, env, folder, stage->options->timeout,
                            .memory_limit = stage->options->memory_limit};
  g_autoptr(ProcessResult) ran = process_run(&spec, error);
  if (!ran || !check_disk(folder, error))
    return false;
  g_autofree char *log = g_strconcat(ran->out, ran->err, NULL);
  int status = ran->code;
  *code = NULL;
  if (process_succeeded(ran)) {
    *code = stage_read(stage, output);
    if (!*code) {
      text_set(&log, "%serror: no output was written\n", log);
      status = 1;
    }
  }
  return stage_classify(stage, ran->end, status, log, error);
}
