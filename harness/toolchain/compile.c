// The order of a build's stages, and the simple ones: nvcc, ptxas, the driver and nvdisasm.
#include "harness/base/error.h"
#include "harness/toolchain/cache.h"
#include "harness/toolchain/front_arch.h"
#include "harness/toolchain/kinds.h"
#include "harness/toolchain/stage.h"
#include "ptx/rewrite.h"
#include <unistd.h>

enum { DISASSEMBLE_SECONDS = 120 };

// nvcc runs its tools through a shell and splits lists at commas, so it gets an odd folder by way
// of a link.
static void add_nvcc_directory(Stage *stage, GStrvBuilder *arguments) {
  const char *folder = stage->options->directory;
  if (strpbrk(folder, "$`\"'\\,\n")) {
    if (symlink(folder, scratch_path(stage->scratch, "source-folder")) == 0)
      folder = "source-folder";
  }
  flags_add_printf(arguments, "-Xcompiler=-iquote'%s'", folder);
}

// Such code must be linked before it loads.
static bool is_relocatable(char *const *flags) {
  return flags_ask_for_lto(flags) ||
         !g_strcmp0(FLAG(flags, "rdc", "relocatable-device-code"), "true");
}

static bool run_nvcc(Stage *stage, bool quick, GError **error) {
  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  if (stage->to_ptx)
    g_strv_builder_add(arguments, "-ptx");
  else
    g_strv_builder_add_many(arguments, "-cubin", "--keep", NULL);
  if (!front_arch_in(stage->step->tool, stage->step->flags))
    flags_add_nvcc_target(arguments, stage->options->arch);
  if (!stage->to_ptx && is_relocatable(stage->step->flags))
    g_strv_builder_add(arguments, "-dlink");
  if (quick)
    g_strv_builder_add(arguments, "-std=c++14");
  flags_add(arguments, stage->step->flags);
  if (stage->options->directory)
    add_nvcc_directory(stage, arguments);
  const char *output = stage->to_ptx ? "kernel.ptx" : "kernel.cubin";
  const char *input = stage_file(stage, ".cu");
  g_strv_builder_add(arguments, input);
  const char *functions = stage->options->functions;
  if (functions) {
    if (!scratch_write(stage->scratch, COMPILE_FUNCTIONS_FILE, functions, -1, error))
      return false;
    g_strv_builder_add(arguments, COMPILE_FUNCTIONS_FILE);
  }
  g_strv_builder_add_many(arguments, "-o", output, NULL);
  Compiled *result = stage->result;
  if (stage->to_ptx)
    return stage_run(stage, arguments, input, output, &result->ptx, error);
  if (!stage_run(stage, arguments, input, output, &result->image.code, error))
    return false;
  result->ptx = stage_read(stage, stage_file(stage, ".ptx"));
  return true;
}

// The host headers that nvcc always reads take half as long as C++14. A source that needs a newer
// standard gets a second run.
static bool stage_nvcc(Stage *stage, GError **error) {
  if (!stage->options->headers && !FLAG(stage->step->flags, "std")) {
    if (!run_nvcc(stage, true, error))
      return false;
    if (stage->result->status != COMPILE_REJECTED)
      return true;
    *stage->result->command = '\0';
    g_clear_pointer(&stage->result->ptx, g_bytes_unref);
  }
  return run_nvcc(stage, false, error);
}

static bool stage_ptxas(Stage *stage, GError **error) {
  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  flags_add_printf(arguments, "-arch=%s", stage->options->arch);
  flags_add(arguments, stage->step->flags);
  g_strv_builder_add_many(arguments, "kernel.ptx", "-o", "kernel.cubin", NULL);
  return stage_run(stage, arguments, "kernel.ptx", "kernel.cubin", &stage->result->image.code,
                   error);
}

// The driver compiles while the device loads the image. A NUL follows the text, as it needs.
static bool stage_driver(Stage *stage, GError **error G_GNUC_UNUSED) {
  const char *level = flags_suffix(stage->step->flags, "-O");
  stage->result->image = (Image){
      .kind = IMAGE_PTX,
      .code = g_bytes_new_take(g_strdup(stage->source), strlen(stage->source)),
      .jit_level = level ? g_ascii_digit_value(*level) : -1,
  };
  return true;
}

static bool (*const stages[TOOLCHAIN_KIND_COUNT])(Stage *, GError **) = {
    [TOOLCHAIN_NVRTC] = stage_nvrtc,     [TOOLCHAIN_NVCC] = stage_nvcc,
    [TOOLCHAIN_CLANG] = stage_clang,     [TOOLCHAIN_PTXAS] = stage_ptxas,
    [TOOLCHAIN_DRIVER] = stage_driver,   [TOOLCHAIN_HOST_GCC] = stage_host,
    [TOOLCHAIN_HOST_CLANG] = stage_host,
};

// A compiler looks for an included file beside the source first, where it must not find the source
// itself. No source includes a file that is named after its own checksum.
static char *choose_stem(const Stage *stage) {
  if (!stage->options->directory)
    return g_strdup("kernel");
  g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, stage->source, -1);
  return g_strdup_printf("kernel-%.12s", sum);
}

static Compiled *run_tool(Stage stage, const char *earlier_commands, GError **error) {
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch)
    return NULL;
  CompileOptions options = *stage.options;
  g_autofree char *directory = NULL;
  if (options.directory)
    directory = g_canonicalize_filename(options.directory, NULL);
  options.directory = directory;
  g_autoptr(Compiled) result = g_new0(Compiled, 1);
  *result = (Compiled){.tool = stage.step->tool,
                       .log = g_strdup(""),
                       .command = g_strdup(earlier_commands),
                       .image.jit_level = -1};
  g_autofree char *stem = choose_stem(&stage);
  stage.stem = stem;
  stage.options = &options;
  stage.scratch = scratch;
  stage.result = result;
  if (stages[stage.step->tool->kind](&stage, error))
    return g_steal_pointer(&result);
  return NULL;
}

static char *cache_key(const Stage *stage, const char *earlier_commands) {
  g_autofree char *flags = process_quote((const char *const *)stage->step->flags);
  g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, stage->source, -1);
  return g_strdup_printf("%s %p %s %d\n%s\n%s", sum, (const void *)stage->step->tool,
                         stage->options->arch, stage->to_ptx, flags, earlier_commands);
}

static Compiled *run_stage(Stage stage, const char *earlier_commands, GError **error) {
  CompileCache *cache = stage.options->cache;
  if (!cache)
    return run_tool(stage, earlier_commands, error);
  g_assert(!stage.options->directory && !stage.options->headers);
  g_autofree char *key = cache_key(&stage, earlier_commands);
  Compiled *result = cache_find(cache, key);
  if (result)
    return result;
  result = run_tool(stage, earlier_commands, error);
  if (result)
    cache_add(cache, key, result);
  return result;
}

// The tools always see a file of our naming. The user's name for it goes in a #line.
static char *name_source(const char *source, const char *file_name) {
  if (g_str_has_prefix(source, "\xEF\xBB\xBF"))
    source += 3;
  if (!file_name)
    return g_strdup(source);
  g_autofree char *name = g_utf8_make_valid(file_name, -1);
  return g_strdup_printf("#line 1 \"%s\"\n%s", g_strdelimit(name, "\"\\\n\r", '_'), source);
}

static void retarget(Compiled *front, const char *arch) {
  g_autofree char *made = compiled_ptx_text(front);
  char *text = front_arch_retarget(made, arch);
  g_bytes_unref(front->ptx);
  front->ptx = g_bytes_new_take(text, strlen(text));
}

Compiled *compile_front(const Build *build, const char *source, const CompileOptions *options,
                        GError **error) {
  g_autofree char *named = name_source(source, options->file_name);
  const Stage stage = {&build->front, options, named, .to_ptx = build->assembler.tool != NULL};
  Compiled *front = run_stage(stage, "", error);
  if (front && front->ptx && front_arch_is_retargeted(build, options->arch))
    retarget(front, options->arch);
  if (front && front->status == COMPILE_OK && build_ends_at_ptx(build))
    front->image = (Image){IMAGE_PTX, g_bytes_ref(front->ptx), .jit_level = -1};
  return front;
}

char *compile_lower_version(const char *ptx, int cuda) {
  return ptx_lower_version(ptx, release_ptx_isa(cuda));
}

static Compiled *assemble(const BuildStep *assembler, GBytes *ptx, const char *earlier_commands,
                          const CompileOptions *options, GError **error) {
  size_t size;
  const char *data = g_bytes_get_data(ptx, &size);
  g_autofree char *given = g_strndup(size ? data : "", size);
  g_autofree char *text = compile_lower_version(given, assembler->tool->cuda);
  Compiled *result =
      run_stage((Stage){assembler, options, .source = text}, earlier_commands, error);
  if (result)
    result->ptx = g_bytes_ref(ptx);
  return result;
}

Compiled *compile_ptx(const BuildStep *assembler, GBytes *ptx, const CompileOptions *options,
                      GError **error) {
  return assemble(assembler, ptx, "", options, error);
}

Compiled *compile_finish(const Build *build, const Compiled *front, const CompileOptions *options,
                         GError **error) {
  if (front->status == COMPILE_OK && !front->image.code) {
    if (build->assembler.tool)
      return assemble(&build->assembler, front->ptx, front->command, options, error);
    wd_fail(error, WD_ERROR_INPUT, "the build \"%s\" has no assembler; add \"| ptxas\"",
            build->name);
    return NULL;
  }
  return compiled_copy(front);
}

Compiled *compile_build(const Build *build, const char *source, const CompileOptions *options,
                        GError **error) {
  g_autoptr(Compiled) front = compile_front(build, source, options, error);
  if (!front)
    return NULL;
  return compile_finish(build, front, options, error);
}

Compiled *compile_command(const Toolchain *tool, const ProcessSpec *spec, const char *source,
                          GError **error) {
  g_autoptr(ProcessResult) ran = process_run(spec, error);
  if (!ran)
    return NULL;
  g_autoptr(Compiled) result = g_new0(Compiled, 1);
  *result = (Compiled){.tool = tool, .command = process_quote(spec->argv)};
  g_autofree char *log = g_strconcat(ran->out, ran->err, NULL);
  Stage stage = {.options = &(CompileOptions){.timeout = spec->timeout}, source, .result = result};
  if (!stage_classify(&stage, ran->end, ran->code, log, error))
    return NULL;
  return g_steal_pointer(&result);
}

Compiled *compiled_copy(const Compiled *compiled) {
  Compiled *copy = g_memdup2(compiled, sizeof *compiled);
  copy->log = g_strdup(compiled->log);
  copy->command = g_strdup(compiled->command);
  if (copy->ptx)
    g_bytes_ref(copy->ptx);
  if (copy->image.code)
    g_bytes_ref(copy->image.code);
  return copy;
}

void compiled_free(Compiled *compiled) {
  if (!compiled)
    return;
  g_free(compiled->log);
  g_free(compiled->command);
  g_bytes_unref(compiled->ptx);
  g_bytes_unref(compiled->image.code);
  g_free(compiled);
}

char *compiled_ptx_text(const Compiled *compiled) {
  return g_strndup(g_bytes_get_data(compiled->ptx, NULL), g_bytes_get_size(compiled->ptx));
}

char *compile_disassemble(const Toolchains *set, const Image *image, GError **error) {
  if (image->kind != IMAGE_CUBIN || !image->code) {
    wd_fail(error, WD_ERROR_UNTESTED, "this build gives no cubin to disassemble");
    return NULL;
  }
  g_autoptr(GPtrArray) tools = toolchains_select(set, "nvdisasm@all", error);
  if (!tools)
    return NULL;
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch || !scratch_write(scratch, "kernel.cubin", g_bytes_get_data(image->code, NULL),
                                 (gssize)g_bytes_get_size(image->code), error))
    return NULL;
  g_autofree char *complaint = NULL;
  for (guint i = tools->len; i-- > 0;) { // Each reads only the releases near its own.
    const Toolchain *tool = tools->pdata[i];
    const ProcessSpec spec = {.argv = (const char *[]){tool->path, "-c", "kernel.cubin", NULL},
                              .directory = scratch_directory(scratch),
                              .timeout = DISASSEMBLE_SECONDS};
    g_autoptr(ProcessResult) ran = process_run(&spec, error);
    if (!ran)
      return NULL;
    if (process_succeeded(ran))
      return g_steal_pointer(&ran->out);
    if (!complaint)
      complaint = g_strdup(g_strstrip(ran->err));
  }
  wd_fail(error, WD_ERROR_UNTESTED,
          "nvdisasm cannot read the cubin (%s); install the one of the compiler's release",
          complaint);
  return NULL;
}
