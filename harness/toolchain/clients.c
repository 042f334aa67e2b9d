// Asks pip for NVIDIA's own wheels, and micromamba, mamba or conda for conda-forge's packages.
#include "harness/toolchain/clients.h"
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/toolchain/flags.h"

enum { LIST_SECONDS = 300, FETCH_SECONDS = 3600, QUOTED_CHARACTERS = 200 };

static const struct {
  const char *wheel;      // For CUDA 13 and later.
  const char *wheel_cu12; // The nvcc wheel of CUDA 12 has only ptxas.
  const char *conda;
  const char *oldest;
  bool lone;
} packages[TOOLCHAIN_KIND_COUNT] = {
    [TOOLCHAIN_NVRTC] = {"nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc-cu12", "cuda-nvrtc", "12", true},
    [TOOLCHAIN_NVCC] = {"nvidia-cuda-nvcc", NULL, "cuda-nvcc-impl", "12", false},
    [TOOLCHAIN_CLANG] = {NULL, NULL, "clangxx", "14", false},
    [TOOLCHAIN_PTXAS] = {"nvidia-cuda-nvcc", "nvidia-cuda-nvcc-cu12", "cuda-nvcc-tools", "12",
                         true},
    [TOOLCHAIN_SANITIZER] = {"nvidia-cuda-sanitizer-api", "nvidia-cuda-sanitizer-api-cu12",
                             "cuda-sanitizer-api", "12", false},
    [TOOLCHAIN_NVDISASM] = {"nvidia-cuda-nvdisasm", NULL, "cuda-nvdisasm", "12", true},
    [TOOLCHAIN_CUPTI] = {"nvidia-cuda-cupti", "nvidia-cuda-cupti-cu12", "cuda-cupti", "12", false},
};

static const struct {
  const char *programs[4];
  const char *missing;
} clients[CLIENT_COUNT] = {
    [CLIENT_PIP] = {{"pip3", "pip"}, "pip is not installed (`sudo apt-get install python3-pip`)"},
    [CLIENT_CONDA] = {{"micromamba", "mamba", "conda"},
                      "micromamba, mamba or conda is not installed"},
};

bool client_is_lone(ToolchainKind kind) { return packages[kind].lone; }

bool client_check_kind(ToolchainKind kind, GError **error) {
  if (packages[kind].conda)
    return true;
  return wd_fail(error, WD_ERROR_INPUT, "warpdiff does not install %s; %s",
                 toolchain_kind_name(kind), toolchain_kind_advice(kind));
}

static char *complaint(const ProcessResult *ran) {
  if (ran->end == PROCESS_TIMED_OUT)
    return g_strdup("no answer in time");
  g_autofree char *text = g_strconcat(ran->out, "\n", ran->err, NULL);
  g_autofree char *line = text_find(text, "(?i)^\\s*(.*(?:error|critical).*)");
  if (!line)
    line = text_find(text, "(\\S.*)\\s*\\z");
  if (!line)
    return g_strdup("no message");
  return g_utf8_make_valid(line, (gssize)strnlen(line, QUOTED_CHARACTERS));
}

// Returns what the client printed. `temporary` is its TMPDIR, or NULL.
static char *run_client(Client client, GStrvBuilder *arguments, const char *temporary,
                        GError **error) {
  const char *const *name = clients[client].programs;
  g_autofree char *program = NULL;
  while (*name && !(program = g_find_program_in_path(*name)))
    name++;
  if (!program) {
    wd_fail(error, WD_ERROR_UNTESTED, "%s", clients[client].missing);
    return NULL;
  }
  g_auto(GStrv) words = g_strv_builder_end(arguments);
  g_strv_builder_add(arguments, program);
  flags_add(arguments, words);
  if (client == CLIENT_PIP)
    g_strv_builder_add_many(arguments, "--only-binary=:all:", "--retries=2", "--no-input", NULL);
  else
    g_strv_builder_add_many(arguments, "--override-channels", "-c", "conda-forge", NULL);
  g_auto(GStrv) argv = g_strv_builder_end(arguments);
  g_autofree char *place = NULL;
  if (temporary)
    place = g_strconcat("TMPDIR=", temporary, NULL);
  const char *env[] = {"PIP_USER=0",
                       "PIP_REQUIRE_VIRTUALENV=0",
                       "CONDA_REGISTER_ENVS=false",
                       "MAMBA_REGISTER_ENVS=false",
                       place,
                       NULL};
  const ProcessSpec spec = {(const char *const *)argv, env,
                            .timeout = temporary ? FETCH_SECONDS : LIST_SECONDS};
  g_autoptr(ProcessResult) ran = process_run(&spec, error);
  if (!ran)
    return NULL;
  if (process_succeeded(ran))
    return g_steal_pointer(&ran->out);
  g_autofree char *cause = complaint(ran);
  wd_fail(error, WD_ERROR_UNTESTED, "%s failed (%s)", *name, cause);
  return NULL;
}

static bool list_package(Client client, const char *package, const char *oldest,
                         GPtrArray *versions, GError **error) {
  if (!package)
    return true;
  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  if (client == CLIENT_PIP)
    g_strv_builder_add_many(arguments, "index", "versions", package, NULL);
  else
    g_strv_builder_add_many(arguments, "search", "--json", package, NULL);
  g_autofree char *text = run_client(client, arguments, NULL, error);
  if (!text)
    return false;
  g_autoptr(GRegex) regex = g_regex_new("(?:\"version\": *\"|Available versions: |, "
                                        ")([0-9]{1,6}(?:\\.[0-9]{1,6}){1,3})(?=[\",\\n]|$)",
                                        G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_autofree char *version = g_match_info_fetch(match, 1);
    if (toolchain_compare_versions(version, oldest) >= 0 &&
        !g_ptr_array_find_with_equal_func(versions, version, g_str_equal, NULL))
      g_ptr_array_add(versions, g_steal_pointer(&version));
  }
  return true;
}

const char *const *client_versions(Client client, ToolchainKind kind, GError **error) {
  static GMutex mutex;
  static struct {
    GPtrArray *versions;
    GError *failure;
  } answers[CLIENT_COUNT][TOOLCHAIN_KIND_COUNT];
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
  GPtrArray **versions = &answers[client][kind].versions;
  GError **failure = &answers[client][kind].failure;
  if (!*versions) {
    *versions = g_ptr_array_new();
    const char *oldest = packages[kind].oldest;
    if (client == CLIENT_CONDA)
      list_package(client, packages[kind].conda, oldest, *versions, failure);
    else if (list_package(client, packages[kind].wheel, oldest, *versions, failure))
      list_package(client, packages[kind].wheel_cu12, oldest, *versions, failure);
    g_ptr_array_sort(*versions, version_order);
    g_ptr_array_add(*versions, NULL);
  }
  if (*failure) {
    g_propagate_error(error, g_error_copy(*failure));
    return NULL;
  }
  return (const char *const *)(*versions)->pdata;
}

static void add_wheels(GStrvBuilder *arguments, ToolchainKind kind, const char *version) {
  static const char *const nvcc_needs[] = {"nvidia-nvvm", "nvidia-cuda-crt", "nvidia-cuda-runtime",
                                           "nvidia-cuda-cccl"};
  int release = version_release(version);
  flags_add_printf(arguments, "%s==%s",
                   release < 1300 ? packages[kind].wheel_cu12 : packages[kind].wheel, version);
  for (size_t i = 0; kind == TOOLCHAIN_NVCC && i < G_N_ELEMENTS(nvcc_needs); i++)
    flags_add_printf(arguments, "%s>=13,<%d.%d", nvcc_needs[i], release / 100, release % 100 + 1);
}

bool client_fetch(Client client, ToolchainKind kind, const char *version, const char *target,
                  GError **error) {
  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  if (client == CLIENT_PIP) {
    g_strv_builder_add_many(arguments, "install", "-q", "--no-deps", "--target", target, NULL);
    add_wheels(arguments, kind, version);
  } else {
    g_strv_builder_add_many(arguments, "create", "-q", "-y", "-p", target, NULL);
    if (packages[kind].lone)
      g_strv_builder_add(arguments, "--no-deps");
    flags_add_printf(arguments, "%s==%s", packages[kind].conda, version);
  }
  g_autofree char *beside = g_path_get_dirname(target);
  g_autofree char *printed = run_client(client, arguments, beside, error);
  return printed != NULL;
}
