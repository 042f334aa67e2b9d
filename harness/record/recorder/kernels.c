// Finds the kernel behind a launch's handle, keeps its code, and chooses which launches to keep.
#include "harness/record/recorder/recorder.h"
#include <regex.h>
#include <stdlib.h>
#include <string.h>

static Table functions, kernels;
static unsigned generation;

void kernels_note_skip(Kernel *kernel, RecordSkip skip) {
#define SKIP_WORD(constant, word, reason) [constant] = (word),
  static const char *const words[] = {RECORD_SKIPS(SKIP_WORD)};
  if (skip == SKIP_SLOW)
    kernel->wanted = false;
  if (kernel->skips_noted & 1U << skip)
    return;
  kernel->skips_noted |= 1U << skip;
  store_log("skip %s %s %s\n", kernel->code.text, kernel->name, words[skip]);
}

// Variables

static const char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$";

static bool skip_word(const char **at, const char *word) {
  *at += strspn(*at, " \t");
  size_t length = strlen(word);
  if (strncmp(*at, word, length) != 0 || !strchr(" \t", (*at)[length]))
    return false;
  *at += length;
  return true;
}

// Whether an initial value has only numbers. Any other holds addresses, which each load changes.
static bool is_plain_value(const char *at) {
  while (*at && *at != ';') {
    size_t length = strspn(at, NAME_CHARACTERS);
    if (length && (*at < '0' || *at > '9'))
      return false;
    at += length + !length;
  }
  return true;
}

// The name in a line such as `.visible .global .align 4 .b8 table[16] = {1, 2};`, or NULL.
static char *declared_name(const char *line) {
  if (!skip_word(&line, ".visible") && !skip_word(&line, ".weak"))
    skip_word(&line, ".common");
  if (!skip_word(&line, ".global") && !skip_word(&line, ".const"))
    return NULL;
  const char *end = line + strcspn(line, "[=;");
  if (!is_plain_value(end))
    return NULL;
  while (end > line && !strchr(NAME_CHARACTERS, end[-1]))
    end--;
  const char *start = end;
  while (start > line && strchr(NAME_CHARACTERS, start[-1]))
    start--;
  return strndup(start, (size_t)(end - start));
}

char **kernels_list_globals(const char *ptx) {
  char **names = calloc(RECORD_MAX_REGIONS / 2 + 1, sizeof *names);
  if (!names)
    return NULL;
  size_t count = 0;
  for (const char *line = ptx; line && count < RECORD_MAX_REGIONS / 2; line = strchr(line, '\n')) {
    line += *line == '\n';
    names[count] = declared_name(line);
    count += names[count] != NULL;
  }
  return realloc(names, (count + 1) * sizeof *names);
}

// New kernels

static bool fits_pattern(const char *name) {
  regex_t pattern;
  if (regcomp(&pattern, store_state->pattern, REG_EXTENDED | REG_NOSUB) != 0)
    return false;
  bool fits = regexec(&pattern, name, 0, NULL, 0) == 0;
  regfree(&pattern);
  return fits;
}

// Sets *source if the call that made the code was seen.
static char *find_ptx(const CodeChoice *choice, const char *name, Hash *source) {
  Hash made_from;
  if (store_find_origin(&choice->hash, &made_from, source))
    return store_read_object(&made_from);
  if (choice->is_ptx)
    return strndup(choice->image.data, choice->image.size);
  char *inside = cubin_ptx(choice->image, name);
  if (inside)
    return inside;
  if (choice->ptx && cubin_ptx_defines(choice->ptx, name))
    return strdup(choice->ptx);
  return NULL;
}

static RecordSkip keep_code(Kernel *kernel, const CodeChoice *choice, unsigned arch) {
  if (!choice || !choice->image.data)
    return SKIP_UNSEEN;
  Hash ptx_hash, source = {RECORD_NONE};
  char *ptx = find_ptx(choice, kernel->name, &source);
  if (!ptx)
    return SKIP_NO_PTX;
  kernel->globals = kernels_list_globals(ptx);
  bool kept = store_object(ptx, strlen(ptx), &ptx_hash);
  free(ptx);
  if (!kept || !kernel->globals)
    return SKIP_BUDGET;
  if (!store_object(choice->image.data, choice->image.size, &kernel->code))
    return SKIP_BUDGET;
  store_log("kernel %s %s sm_%u %s %s\n", kernel->code.text, kernel->name, arch, ptx_hash.text,
            source.text);
  return SKIP_NONE;
}

static unsigned current_arch(void) {
  int device = 0, major = 0, minor = 0;
  cuda.cuCtxGetDevice(&device);
  cuda.cuDeviceGetAttribute(&major, CU_DEVICE_MAJOR, device);
  cuda.cuDeviceGetAttribute(&minor, CU_DEVICE_MINOR, device);
  return (unsigned)(10 * major + minor);
}

// `code` may be NULL.
static Kernel *find_kernel(Code *code, const char *name) {
  unsigned arch = current_arch();
  const CodeChoice *choice = NULL;
  Hash code_hash = {RECORD_NONE}, name_hash = hash_bytes(name, strlen(name));
  uint64_t key = table_key(&name_hash);
  if (code) {
    choice = code_choose(code, arch);
    code_hash = choice->hash;
    key += 2 * table_key(&code_hash);
  }
  Kernel *kernel = table_get(&kernels, key);
  if (kernel)
    return kernel;

  kernel = calloc(1, sizeof *kernel + strlen(name) + 1);
  if (!kernel)
    return NULL;
  kernel->name = memcpy(kernel + 1, name, strlen(name));
  kernel->code = code_hash;
  table_put(&kernels, key, kernel);
  if (!store_state || !fits_pattern(name))
    return kernel;
  RecordSkip skip = keep_code(kernel, choice, arch);
  kernel->wanted = skip == SKIP_NONE;
  if (skip)
    kernels_note_skip(kernel, skip);
  return kernel;
}

static bool resolve(void *handle, Function *found) {
  *found = (Function){.function = handle, .generation = generation};
  if (cuda.cuFuncGetModule(&found->module, handle) != CU_OK) {
    if (cuda.cuKernelGetFunction(&found->function, handle) != CU_OK ||
        cuda.cuFuncGetModule(&found->module, found->function) != CU_OK)
      return false;
  }
  const char *name = NULL;
  if (cuda.cuFuncGetName(&name, found->function) != CU_OK)
    return false;
  // A graph's node may give the function for what was launched as a kernel.
  if (code_find(handle))
    code_derived(found->module, handle);
  Code *code = code_find(found->module);
  found->kernel = find_kernel(code, name);
  if (!found->kernel)
    return false;
  replace_load(found);
  return true;
}

Function *kernels_find(void *handle) {
  if (!handle)
    return NULL;
  Function *function = table_get(&functions, (uintptr_t)handle);
  if (function && function->generation == generation)
    return function;
  Function found;
  if (!resolve(handle, &found))
    return NULL;
  if (!function)
    function = malloc(sizeof *function);
  if (!function)
    return NULL;
  *function = found;
  table_put(&functions, (uintptr_t)handle, function);
  return function;
}

void kernels_forget_handles(void) { generation++; }

// Samples

static uint64_t shape_key(const Launch *launch) {
  uint64_t key = launch->shared_bytes;
  for (int i = 0; i < 3; i++)
    key = (key * 1000003 + launch->grid[i]) * 1031 + launch->block[i];
  return 2 * key + 1;
}

bool kernels_take_sample(const Launch *launch) {
  Kernel *kernel = launch->function->kernel;
  if (!kernel->wanted || store_state->write_error)
    return false;
  // Half of the budget is saved for kernels that have no sample yet.
  if (kernel->samples && store_state->bytes > store_state->budget / 2)
    return false;
  uint64_t shape = shape_key(launch);
  uintptr_t taken = (uintptr_t)table_get(&kernel->shapes, shape);
  if (taken >= store_state->samples || kernel->samples >= RECORD_SHAPES * store_state->samples) {
    store_state->passed_over++;
    return false;
  }
  table_put(&kernel->shapes, shape, (void *)(taken + 1));
  kernel->samples++;
  return true;
}
