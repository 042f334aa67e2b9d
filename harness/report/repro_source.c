// Writes a repro's source: the kernel, the parts that it needs, its data and its main.
#include "generators/lang/embed.h"
#include "harness/report/repro.h"
#include <math.h>

EMBED(repro_parts, "harness/report/repro_parts.cuh");

#define HANG_SECONDS 3
#define LINE_WIDTH 96
#define PUT(...) g_string_append_printf(w->out, __VA_ARGS__)

typedef struct {
  GString *out;
  const Report *report;
  const Kernel *kernel;
  const Answer *answer;
  ReproForm form;
  bool host, prints, poisons_registers;
} Source;

static void put_owned(Source *w, char *text) {
  g_string_append(w->out, text);
  g_free(text);
}

static void put_part(Source *w, const char *name) {
  g_autofree char *text = embed_part(repro_parts, name);
  g_autoptr(GString) part = g_string_new(text);
  // A stray store before a buffer hit a canary, and here has to hit the page.
  bool underran = w->report->fault.cause == FAULT_OVERWROTE;
  g_string_replace(part, "$PLACE", underran ? "" : " + mapped - size", 0);
  g_string_replace(part, "$POISON", G_STRINGIFY(KERNEL_POISON), 0);
  g_string_replace(part, "$REJECTED", status_in_compiler(w->report->status) ? "1" : "2", 0);
  g_string_append(w->out, part->str);
}

static void put_parts_if(Source *w, bool needed, const char *first, const char *second) {
  if (needed)
    put_part(w, first);
  if (needed && second)
    put_part(w, second);
}

static char *literal(Type type, Value value) {
  if (type_in(type, TYPES_NARROW))
    return type_show(type, value);
  double real = type_is_float(type) ? type_to_real(type, value) : 0;
  if (isfinite(real))
    return type_literal(type, value);
  return g_strdup(isnan(real) ? "__builtin_nanf(\"\")"
                  : real < 0  ? "-__builtin_inff()"
                              : "__builtin_inff()");
}

static void put_array(Source *w, unsigned ref, const char *suffix, const Value *values) {
  const Storage *s = &w->kernel->storage[ref];
  g_autofree char *name = print_storage_name(w->kernel, ref);
  size_t line = w->out->len;
  PUT("static const %s %s_%s[] = {", type_info[s->type].c, name, suffix);
  for (size_t i = 0; i < (size_t)s->count * s->width; i++) {
    g_autofree char *text = literal(s->type, values[i]);
    bool wraps = w->out->len - line + strlen(text) > LINE_WIDTH;
    line = wraps ? w->out->len : line;
    PUT("%s%s%s", i ? "," : "", wraps ? "\n    " : i ? " " : "", text);
  }
  PUT("};\n");
}

static void put_data(Source *w) {
  PUT("\n");
  for (unsigned ref = 0; ref < w->kernel->storage_count; ref++) {
    const Storage *s = &w->kernel->storage[ref];
    if (s->data && storage_is_argument(s) && s->kind != STORAGE_PARAM)
      put_array(w, ref, "values", s->data);
    if (s->kind == STORAGE_OUTPUT)
      put_array(w, ref, "expected", w->answer->outputs[ref]);
  }
  if (w->prints)
    PUT("static const char printf_expected[] = R\"(\n%s)\";\n", w->answer->printed);
}

// Declares the kernel's arguments, and returns them as the launch lists them.
static char *put_arguments(Source *w) {
  GString *list = g_string_new(NULL);
  for (unsigned ref = 0; ref < w->kernel->storage_count; ref++) {
    const Storage *s = &w->kernel->storage[ref];
    if (!storage_is_argument(s))
      continue;
    const char *type = type_info[s->type].c;
    g_autofree char *name = print_storage_name(w->kernel, ref), *vector = print_storage_type(s);
    g_autofree char *value = s->kind == STORAGE_PARAM ? literal(s->type, s->data[0]) : NULL;
    if (value)
      PUT("  %s %s = %s;\n", type, name, value);
    else if (s->data)
      PUT("  %s *%s = upload(%s_values);\n", type, name, name);
    else
      PUT("  %s *%s = poisoned<%s>(%u);\n", type, name, type, s->count * s->width);
    g_string_append(list, list->len ? ", " : "");
    if (w->host || w->form != FORM_PLAIN)
      g_string_append_c(list, '&');
    else if (s->width > 1)
      g_string_append_printf(list, "(%s *)", vector);
    g_string_append(list, name);
  }
  return g_string_free(list, FALSE);
}

static char *shape(const unsigned *size, bool as_dim3) {
  if (as_dim3 && size[1] * size[2] == 1)
    return g_strdup_printf("%u", size[0]);
  return g_strdup_printf(as_dim3 ? "dim3(%u, %u, %u)" : "%u, %u, %u", size[0], size[1], size[2]);
}

static void put_launch(Source *w, const char *name, const char *arguments) {
  bool chevrons = !w->host && w->form == FORM_PLAIN;
  g_autofree char *grid = shape(w->kernel->grid, chevrons);
  g_autofree char *block = shape(w->kernel->block, chevrons);
  if (w->poisons_registers)
    PUT("  poison_registers<<<1024, 1024>>>();\n");
  if (chevrons)
    PUT("  %s<<<%s, %s>>>(%s);\n", name, grid, block, arguments);
  else
    PUT("  void *arguments[] = {%s};\n", *arguments ? arguments : "NULL");
  if (w->host)
    PUT("  const unsigned grid[] = {%s}, block[] = {%s};\n"
        "  auto *volatile unseen = %s_launch; // So that the inputs cannot be folded in.\n"
        "  unseen(grid, block, arguments);\n",
        grid, block, name);
  else if (!chevrons)
    PUT("  CHECK(cuLaunchKernel(kernel, %s, %s, 0, NULL, arguments, NULL));\n", grid, block);
  if (!w->host)
    PUT("  finish();\n");
}

static const char *conversion(Type type) {
  if (type_is_float(type))
    return type == TYPE_F32 ? "%.9g" : "%.17g";
  if (type_in(type, TYPES_64))
    return type == TYPE_I64 ? "%lld" : "%llu";
  return type == TYPE_U32 ? "%u" : "%d";
}

static void put_comparisons(Source *w) {
  PUT("  int wrong = %s;\n", w->prints ? "compare_printed(printf_expected)" : "0");
  for (unsigned ref = 0; ref < w->kernel->storage_count; ref++) {
    const Storage *s = &w->kernel->storage[ref];
    g_autofree char *name = print_storage_name(w->kernel, ref);
    if (s->kind == STORAGE_OUTPUT)
      PUT("  wrong += compare(\"%s\", %s, %s_expected, \"%%s[%%zu]: expected %s, got %s\\n\");\n",
          name, name, name, conversion(s->type), conversion(s->type));
  }
  PUT("  puts(wrong ? \"FAIL: wrong results\" : \"PASS\");\n  return wrong != 0;\n");
}

static void put_main(Source *w) {
  const Test *test = w->report->test;
  g_autofree char *name = print_kernel_name(test->index, test->batch->len);
  PUT("\nint main(%s) {\n", w->form == FORM_PLAIN ? "" : "int argc, char **argv");
  if (w->form != FORM_PLAIN)
    PUT("  CUfunction kernel;\n  CHECK(cuModuleGetFunction(&kernel, load(argc, argv), \"%s\"));\n",
        name);
  g_autofree char *arguments = put_arguments(w);
  if (w->prints)
    PUT("  dup2(fileno(captured), 1);\n");
  if (w->report->status == STATUS_HANG)
    PUT("  signal(SIGALRM, stop);\n  alarm(%d);\n", HANG_SECONDS);
  if (w->report->status == STATUS_FAULT && w->host)
    PUT("  signal(SIGSEGV, stop), signal(SIGBUS, stop), signal(SIGFPE, stop), "
        "signal(SIGILL, stop);\n");
  put_launch(w, name, arguments);
  put_comparisons(w);
  PUT("}\n");
}

static bool has_buffer(const Kernel *kernel, StorageKind kind, bool with_data) {
  bool found = false;
  for (const Storage *s = kernel->storage; s < kernel->storage + kernel->storage_count; s++)
    found |= s->kind == kind && (s->data != NULL) == with_data;
  return found;
}

static void put_kernel(Source *w) {
  g_autofree char *unit =
      generated_source(w->report->test, w->host ? DIALECT_HOST : DIALECT_NVIDIA);
  if (w->form == FORM_PLAIN)
    PUT("\n%s", unit);
  if (w->form == FORM_NVRTC)
    PUT("\nstatic const char source[] = R\"cuda(\n%s)cuda\";\n", unit);
}

static void put_program(Source *w) {
  bool faults = w->report->status == STATUS_FAULT, guarded = faults && !w->host;
  bool signals = w->report->status == STATUS_HANG || (faults && w->host);
  bool updates = has_buffer(w->kernel, STORAGE_OUTPUT, true);
  bool poisons = has_buffer(w->kernel, STORAGE_OUTPUT, false);
  put_parts_if(w, guarded || w->form != FORM_PLAIN, "driver_headers", NULL);
  put_parts_if(w, w->form == FORM_NVRTC, "nvrtc_headers", NULL);
  put_parts_if(w, signals, "signal_headers", NULL);
  put_part(w, "headers");
  put_parts_if(w, w->host, "host_headers", NULL);
  put_kernel(w);
  put_data(w);
  put_part(w, "check");
  put_part(w, w->host ? "host_memory" : guarded ? "guarded_memory" : "plain_memory");
  put_parts_if(w, !w->host, "cuda_copies", "finish");
  put_parts_if(w, updates || has_buffer(w->kernel, STORAGE_INPUT, true), "upload", NULL);
  put_parts_if(w, poisons, "poisoned", NULL);
  put_parts_if(w, updates || poisons, "compare", NULL);
  put_parts_if(w, w->prints, "printed", NULL);
  put_parts_if(w, signals, "on_signal", NULL);
  put_parts_if(w, w->poisons_registers, "registers", NULL);
  put_parts_if(w, w->form == FORM_NVRTC, "nvrtc", "load_compiled");
  put_parts_if(w, w->form == FORM_STAGED, "load_file", NULL);
  put_main(w);
}

char *repro_staged_kernel(const Report *report) {
  const Build *good = report->builds[SIDE_GOOD];
  bool clang = good && build_dialect(good) == DIALECT_CLANG;
  return generated_source(report->test,
                          clang ? DIALECT_CLANG : build_dialect(report->builds[SIDE_BAD]));
}

// For a failure of the compiler itself.
static void put_compile_only(Source *w) {
  if (w->form == FORM_STAGED) {
    put_owned(w, repro_staged_kernel(w->report));
    return;
  }
  put_parts_if(w, w->form == FORM_NVRTC, "nvrtc_headers", "headers");
  put_parts_if(w, w->form == FORM_PLAIN && w->prints && !w->host, "headers", NULL);
  put_kernel(w);
  put_parts_if(w, w->form == FORM_NVRTC, "check", "nvrtc");
  if (w->form == FORM_NVRTC)
    PUT("\nint main(int argc, char **argv) {\n  get_code(argc, argv);\n  puts(\"PASS\");\n}\n");
}

char *repro_source(const Report *report, const Repro *repro) {
  const Generated *generated = report->test->generated;
  Source source = {g_string_new(NULL),
                   report,
                   generated->kernel,
                   generated->answer,
                   repro->form,
                   build_is_host(report->builds[SIDE_BAD]),
                   node_count(generated->kernel->program, NODE_PRINT) > 0,
                   repro->poisons_registers};
  Source *w = &source;
  g_autofree char *title = g_strdelimit(g_strdup(report->title), "\n\r\\", ' ');
  PUT("// %s\n//\n// Fails with:\n", title);
  put_owned(w, repro_commands(repro, SIDE_BAD, "//   "));
  PUT("%s", repro->steps[SIDE_GOOD]->len ? "// Passes with:\n" : "");
  put_owned(w, repro_commands(repro, SIDE_GOOD, "//   "));
  if (report_launches(report)) {
    PUT("// It exits with 1 if the bug shows, 0 if it does not, and 2 if it could not run.\n");
    put_program(w);
  } else {
    put_compile_only(w);
  }
  return g_string_free(w->out, FALSE);
}
