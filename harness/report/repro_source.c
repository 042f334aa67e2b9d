// Writes a repro's source: the kernel, the parts of repro_parts.cuh that it needs, and a function
// that sets up the launch, makes it and compares its results.
#include "generators/lang/embed.h"
#include "harness/base/demangle.h"
#include "harness/base/redact.h"
#include "harness/base/text.h"
#include "harness/report/repro.h"
#include <math.h>

EMBED(repro_parts, "harness/report/repro_parts.cuh");

enum { LINE_WIDTH = 96, MOST_LISTED = 1 << 14 };

#define PUT(...) g_string_append_printf(w->out, __VA_ARGS__)

G_STATIC_ASSERT((int)KERNEL_POISON == (int)TEST_POISON);

typedef struct {
  GString *out;
  const Report *report;
  const Repro *repro;
  const Case *launch;
  bool host;
  bool loads;       // The kernel is in a module, and not in the program.
  GPtrArray *parts; // Those that the function has called for so far.
} Source;

// How an element is held and shown. Half-precision floats are their bits.
static const struct {
  const char *type, *format;
} spellings[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_BOOL] = {"unsigned char", "%d"},
    [ELEMENT_I8] = {"signed char", "%d"},
    [ELEMENT_U8] = {"unsigned char", "%d"},
    [ELEMENT_I16] = {"short", "%d"},
    [ELEMENT_U16] = {"unsigned short", "%d"},
    [ELEMENT_I32] = {"int", "%d"},
    [ELEMENT_U32] = {"unsigned", "%u"},
    [ELEMENT_I64] = {"long long", "%lld"},
    [ELEMENT_U64] = {"unsigned long long", "%llu"},
    [ELEMENT_F16] = {"unsigned short", "%#x"},
    [ELEMENT_BF16] = {"unsigned short", "%#x"},
    [ELEMENT_F32] = {"float", "%.9g"},
    [ELEMENT_F64] = {"double", "%.17g"},
};

static void put_owned(Source *w, char *text) {
  g_string_append(w->out, text);
  g_free(text);
}

static void put_part(Source *w, const char *name) { put_owned(w, embed_part(repro_parts, name)); }

static void need(Source *w, const char *part) {
  if (!g_ptr_array_find_with_equal_func(w->parts, part, g_str_equal, NULL))
    WORDS_ADD(w->parts, part);
}

// Data

// Floats that C++ has no exact literals for are written as their bits.
static ElementType listed_type(ElementType type, const void *values, size_t count) {
  if (!element_is_float(type))
    return type;
  if (element_info(type)->size == 2)
    return ELEMENT_U16;
  for (size_t i = 0; i < count; i++)
    if (!isfinite(element_to_real(type, element_load(type, values, i))))
      return type == ELEMENT_F32 ? ELEMENT_U32 : ELEMENT_U64;
  return type;
}

static char *literal(ElementType type, guint64 bits) {
  if (type == ELEMENT_I64 && bits == (guint64)G_MININT64)
    return g_strdup("-0x7fffffffffffffff - 1");
  if (!element_is_float(type) && element_info(type)->min == 0 && bits > G_MAXINT16)
    return g_strdup_printf("0x%" G_GINT64_MODIFIER "x", bits);
  char *text = element_format(type, bits);
  if (element_is_float(type) && !strpbrk(text, ".e"))
    text_set(&text, "%s.0", text);
  if (type == ELEMENT_F32)
    text_set(&text, "%sf", text);
  return text;
}

static void put_data_file(Source *w, const CaseData *data, const void *values) {
  GString *lines = g_string_new(NULL);
  for (size_t i = 0; i < data->count; i++)
    g_string_append_printf(lines, "%" G_GINT64_MODIFIER "x\n", element_load(data->type, values, i));
  g_autofree char *name = g_strdup_printf("data%d.hex", g_tree_nnodes(w->repro->files->texts));
  bundle_add(w->repro->files, name, g_string_free(lines, FALSE));
  need(w, "data_file");
  PUT("from_file(%zu, %zu, \"%s\")", data->count, element_info(data->type)->size, name);
}

static size_t current_column(const GString *text) {
  size_t start = text->len;
  while (start > 0 && text->str[start - 1] != '\n')
    start--;
  return text->len - start;
}

// An expression of the type Data.
static void put_values(Source *w, const CaseData *data, const Fill *fill) {
  if (fill->kind == FILL_NONE) {
    need(w, "poisoned");
    PUT("poisoned(%zu)", data->count * element_info(data->type)->size);
    return;
  }
  const void *values = g_bytes_get_data(fill->values, NULL);
  size_t length = fill_length(fill, data->type);
  if (length > MOST_LISTED) {
    put_data_file(w, data, values);
    return;
  }
  ElementType type = listed_type(data->type, values, length);
  PUT("repeat<%s>(%zu, {", spellings[type].type, data->count);
  for (size_t i = 0; i < length; i++) {
    g_autofree char *text = literal(type, element_load(type, values, i));
    size_t column = current_column(w->out);
    if (i > 0)
      g_string_append(w->out, column + strlen(text) > LINE_WIDTH ? ",\n      " : ", ");
    g_string_append(w->out, text);
  }
  PUT("})");
}

// The launch

// The names of arguments are all different.
static char *variable_name(const Source *w, const CaseData *data) {
  if (data->place != CASE_CONSTANT && text_has(data->name, "\\A[A-Za-z][A-Za-z0-9_]*\\z"))
    return g_strdup_printf("%s_data", data->name);
  return g_strdup_printf("data%td", data - w->launch->data);
}

static char *plain_name(const CaseData *data) {
  return text_replace(data->name, "[^A-Za-z0-9_.:$]", "_");
}

static void put_variable(Source *w, const CaseData *data) {
  g_autofree char *variable = variable_name(w, data);
  if (data->place == CASE_BUFFER) {
    need(w, "upload");
    PUT("  char *%s = upload(", variable);
    put_values(w, data, &data->fill);
    PUT(");\n");
    return;
  }
  PUT("  Data %s = ", variable);
  put_values(w, data, &data->fill);
  PUT(";\n");
  if (data->place != CASE_CONSTANT)
    return;
  g_autofree char *symbol = plain_name(data);
  if (w->loads) {
    need(w, "set_symbol");
    PUT("  set_symbol(module, \"%s\", %s);\n", symbol, variable);
  } else {
    PUT("  REPRO_TRY(cudaMemcpyToSymbol(::%s, %s.bytes, %s.size));\n", symbol, variable, variable);
  }
}

// Returns the address of an argument. A struct is first put together from its fields.
static char *put_argument(Source *w, size_t index) {
  const Case *c = w->launch;
  g_autoptr(GString) fields = g_string_new(NULL);
  for (const CaseData *data = c->data; data < c->data + c->data_count; data++) {
    if (data->place == CASE_CONSTANT || data->arg != index)
      continue;
    g_autofree char *variable = variable_name(w, data);
    size_t element = element_info(data->type)->size;
    if (data->place == CASE_VALUE && data->count * element == c->args[index].size)
      return g_strdup_printf("%s.bytes", variable);
    if (data->place == CASE_BUFFER && !data->offset && c->args[index].size == sizeof(void *))
      return g_strdup_printf("&%s", variable);
    if (data->place == CASE_VALUE) {
      g_string_append_printf(fields, "  memcpy(argument%zu + %zu, %s.bytes, %s.size);\n", index,
                             data->at, variable, variable);
    } else {
      need(w, "pointer_field");
      g_string_append_printf(fields,
                             "  set_pointer(argument%zu + %zu, %s + %" G_GINT64_FORMAT ");\n",
                             index, data->at, variable, data->offset * (gint64)element);
    }
  }
  PUT("  alignas(16) char argument%zu[%zu] = {};\n%s", index, c->args[index].size, fields->str);
  return g_strdup_printf("argument%zu", index);
}

static void put_arguments(Source *w) {
  const Case *c = w->launch;
  for (size_t i = 0; i < c->data_count; i++)
    put_variable(w, &c->data[i]);
  g_autoptr(GPtrArray) addresses = words_new();
  for (size_t i = 0; i < c->arg_count; i++)
    g_ptr_array_add(addresses, put_argument(w, i));
  if (!c->arg_count)
    WORDS_ADD(addresses, "NULL");
  g_autofree char *list = g_strjoinv(", ", (char **)words_get(addresses));
  PUT("  void *arguments[] = {%s};\n", list);
}

// A kernel that is named with its parameters may be one of several overloads.
static void put_address(Source *w) {
  const char *kernel = w->report->in_twin ? w->launch->same_as : w->launch->kernel;
  g_autofree char *whole = ptx_demangle(kernel, true);
  g_autofree char *name = text_replace(whole, "\\Avoid |\\(anonymous namespace\\)::", "");
  g_autofree char *params = text_find(name, "(\\((?:[^()]|(?1))*\\))\\z");
  PUT("  void *kernel = (void *)");
  if (params) {
    PUT("(void (*)%s)", params);
    name[strlen(name) - strlen(params)] = '\0';
  }
  PUT("::%s;\n", name);
}

static void put_module(Source *w) {
  const Artifact *artifact = w->report->artifacts[SIDE_BAD];
  const char *entry = w->launch->kernel;
  if (artifact && artifact->kernel)
    entry = w->report->in_twin ? artifact->same_as : artifact->kernel;
  PUT("  CUmodule module = load(argc, argv);\n  CUfunction kernel;\n");
  PUT("  REPRO_TRY(cuModuleGetFunction(&kernel, module, \"%s\"));\n", entry);
}

static void put_launch(Source *w) {
  const Case *c = w->launch;
  g_autofree char *grid = g_strdup_printf("%u, %u, %u", c->grid[0], c->grid[1], c->grid[2]);
  g_autofree char *block = g_strdup_printf("%u, %u, %u", c->block[0], c->block[1], c->block[2]);
  if (w->host) {
    PUT("  const unsigned grid[] = {%s}, block[] = {%s};\n", grid, block);
    PUT("  auto *volatile unseen = %s_launch; // So that the inputs cannot be folded in.\n",
        c->kernel);
    PUT("  unseen(grid, block, arguments);\n");
    return;
  }
  if (c->shared_bytes)
    PUT("  REPRO_TRY(%s, %u));\n",
        w->loads ? "cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"
                 : "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize",
        c->shared_bytes);
  if (w->repro->way.poisons_registers) {
    need(w, "registers");
    PUT("  poison_registers<<<1024, 1024>>>();\n");
  }
  if (w->loads)
    PUT("  REPRO_TRY(cuLaunchKernel(kernel, %s, %s, %u, NULL, arguments, NULL));\n", grid, block,
        c->shared_bytes);
  else
    PUT("  REPRO_TRY(cudaLaunchKernel(kernel, dim3(%s), dim3(%s), arguments, %u, NULL));\n", grid,
        block, c->shared_bytes);
  PUT("  finish();\n");
}

static void put_comparisons(Source *w) {
  const char *printed = w->report->standalone->printed;
  if (printed)
    PUT("  int wrong = compare_printed(R\"printed(\n%s)printed\");\n", printed);
  else
    PUT("  int wrong = 0;\n");
  for (size_t i = 0; i < w->launch->output_count; i++) {
    const CaseData *data = w->launch->outputs[i];
    if (data->expect.kind == FILL_NONE)
      continue;
    g_autofree char *name = plain_name(data), *variable = variable_name(w, data);
    const char *format = spellings[data->type].format;
    need(w, "compare");
    PUT("  wrong += compare<%s>(\"%s\", \"%%s[%%zu]: expected %s, got %s\\n\", %s,\n      ",
        spellings[data->type].type, name, format, format, variable);
    put_values(w, data, &data->expect);
    PUT(");\n");
  }
  need(w, "conclude");
  PUT("  return conclude(wrong);\n");
}

// The part that turns a signal into a verdict, or NULL if none is needed.
static const char *watch_part(const Source *w) {
  Status status = w->report->failure->result->status;
  if (status == STATUS_HANG)
    return "hang";
  if (status == STATUS_FAULT && w->host)
    return "host_fault";
  return NULL;
}

static void put_function(Source *w) {
  PUT("\nstatic int run(int argc, char **argv) {\n");
  if (w->loads)
    put_module(w);
  else if (!w->host)
    put_address(w);
  put_arguments(w);
  if (w->report->standalone->printed) {
    need(w, "printed");
    PUT("  capture_printed();\n");
  }
  if (watch_part(w)) {
    need(w, watch_part(w));
    PUT("  watch();\n");
  }
  put_launch(w);
  put_comparisons(w);
  PUT("}\n");
}

// The whole file

bool repro_guards_gpu_buffers(const Report *report) {
  const Failure *failure = report->failure;
  return failure->result->status == STATUS_FAULT && report->standalone->launch &&
         !failure_is_on_host(failure);
}

static int status_for(bool is_the_bug) {
  return is_the_bug ? REPRO_SHOWS_BUG : REPRO_FAILS_OTHERWISE;
}

// Up to the first part that is in the namespace.
static void put_head(Source *w) {
  const Standalone *standalone = w->report->standalone;
  const Result *result = w->report->failure->result;
  ReproForm form = w->repro->way.form;
  put_part(w, "headers");
  if (standalone->printed || watch_part(w))
    put_part(w, "posix_headers");
  put_part(w, w->host ? "host_headers" : "gpu_headers");
  if (w->loads || repro_guards_gpu_buffers(w->report))
    put_part(w, "driver_headers");
  if (form == FORM_NVRTC)
    put_part(w, "nvrtc_headers");
  if (form == FORM_PLAIN) {
    g_autofree char *source =
        standalone_source(standalone, w->host ? DIALECT_HOST : DIALECT_NVIDIA);
    if (text_has(source, "\\bmain\\s*\\(|#\\s*include\\s*\""))
      PUT("\n#define main unused_main\n%s\n#undef main\n", source);
    else
      PUT("\n%s\n", source);
  }
  // A stray store that hit a canary has to hit the page here.
  bool guard_start = standalone->guard_start != (result->fault.cause == FAULT_OVERWROTE);
  PUT("\nnamespace repro {\n\nenum { POISON_BYTE = %#x, GUARD_START = %d };\n", TEST_POISON,
      guard_start);
  PUT("enum { ON_WRONG_RESULTS = %d, ON_FAULT = %d, ON_REJECTION = %d }; // Exit statuses.\n",
      status_for(status_in_results(result->status)), status_for(result->status == STATUS_FAULT),
      status_for(status_in_compiler(result->status)));
  put_part(w, "check");
  if (form == FORM_NVRTC) {
    g_autofree char *source = standalone_device_source(standalone, DIALECT_NVIDIA);
    PUT("\nstatic const char source[] = R\"cuda(\n%s)cuda\";\n", source);
    put_part(w, "nvrtc");
  }
}

static void put_launching_program(Source *w) {
  g_autoptr(GString) function = g_string_new(NULL);
  Source body = *w;
  body.out = function;
  put_function(&body);

  PUT("// Exit status: 1 if the bug shows, 0 if not, 2 if it could not run, 3 if it fails "
      "otherwise.\n");
  put_head(w);
  if (w->host) {
    put_part(w, "host_memory");
  } else {
    put_part(w, repro_guards_gpu_buffers(w->report) ? "guarded_memory" : "plain_memory");
    put_part(w, "gpu");
  }
  if (w->loads)
    put_part(w, w->repro->way.form == FORM_NVRTC ? "load_compiled" : "load_file");
  put_part(w, "data");
  for (guint i = 0; i < w->parts->len; i++)
    put_part(w, w->parts->pdata[i]);
  g_string_append(w->out, function->str);
  put_part(w, "main");
}

char *repro_staged_kernel(const Report *report) {
  const Build *good = report->failure->good;
  Dialect dialect = build_dialect(report->failure->bad);
  if (good && build_dialect(good) == DIALECT_CLANG)
    dialect = DIALECT_CLANG;
  return standalone_device_source(report->standalone, dialect);
}

// For a failure of the compiler itself.
static void put_compile_only(Source *w) {
  const Standalone *standalone = w->report->standalone;
  ReproForm form = w->repro->way.form;
  if (form == FORM_STAGED) {
    put_owned(w, repro_staged_kernel(w->report));
  } else if (form == FORM_NVRTC) {
    put_head(w);
    put_part(w, "only_compile");
    put_part(w, "main");
  } else if (w->host) {
    put_owned(w, standalone_device_source(standalone, DIALECT_HOST));
  } else {
    if (standalone->printed)
      put_part(w, "headers");
    put_owned(w, standalone_device_source(standalone, DIALECT_NVIDIA));
  }
}

char *repro_source(const Report *report, const Repro *repro) {
  g_autoptr(GPtrArray) parts = words_new();
  Source writer = {g_string_new(NULL),
                   report,
                   repro,
                   report->standalone->launch,
                   failure_is_on_host(report->failure),
                   repro->way.form != FORM_PLAIN && report_launches(report),
                   parts};
  Source *w = &writer;
  g_autofree char *title = redact_message(report->title);
  PUT("// %s\n//\n", g_strdelimit(title, "\n\r\\", ' '));
  g_autofree char *note = repro_arch_note(report, repro);
  if (note) {
    put_owned(w, text_replace(note, "^(.+)", "// \\1"));
    PUT("//\n");
  }
  PUT("// Fails with:\n");
  put_owned(w, repro_commands(repro, SIDE_BAD, "//   "));
  if (repro->steps[SIDE_GOOD]->len)
    PUT("// Passes with:\n");
  put_owned(w, repro_commands(repro, SIDE_GOOD, "//   "));
  if (report->needs_both_runs)
    PUT("// The bug shows as a difference between what the two runs give.\n");
  if (!w->launch)
    put_owned(w, standalone_source(report->standalone, DIALECT_NVIDIA));
  else if (report_launches(report))
    put_launching_program(w);
  else
    put_compile_only(w);
  return g_string_free(w->out, FALSE);
}
