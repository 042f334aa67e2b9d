// Sees compilers at work. LD_AUDIT names the recorder, so the dynamic loader shows it each process
// that starts and each function of NVRTC that is looked up, however the program does that.
//
// This copy of the library has a libc of its own, which does not know that there are threads. So
// all use of it is under a lock that is not libc's.
#include "harness/record/recorder/recorder.h"
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_flag busy = ATOMIC_FLAG_INIT;

static void lock(void) {
  while (atomic_flag_test_and_set(&busy))
    sched_yield();
}

static void unlock(void) { atomic_flag_clear(&busy); }

// An object of words, each with a NUL after it.
typedef struct {
  FILE *out;
  char *text;
  size_t size;
} Words;

static void add_word(Words *words, const char *word) {
  if (word)
    fputs(word, words->out);
  fputc('\0', words->out);
}

// NVRTC

typedef struct {
  void *library;
  int (*create)(void **program, const char *source, const char *name, int count,
                const char *const *headers, const char *const *header_names);
  int (*compile)(void *program, int count, const char *const *options);
} Nvrtc;

static Nvrtc libraries[2];
static Table programs; // Words: the name and the source, and then those of each header.

static void forget_program(void *program) {
  Words *words = table_get(&programs, (uintptr_t)program);
  if (!words)
    return;
  fclose(words->out);
  free(words->text);
  free(words);
  table_put(&programs, (uintptr_t)program, NULL);
}

static Words *start_program(void *program) {
  forget_program(program);
  Words *words = calloc(1, sizeof *words);
  if (!words)
    return NULL;
  words->out = open_memstream(&words->text, &words->size);
  if (!words->out) {
    free(words);
    return NULL;
  }
  table_put(&programs, (uintptr_t)program, words);
  return words;
}

static int create(const Nvrtc *nvrtc, void **program, const char *source, const char *name,
                  int count, const char *const *headers, const char *const *header_names) {
  int status = nvrtc->create(program, source, name, count, headers, header_names);
  if (status != 0)
    return status;
  lock();
  Words *words = start_program(*program);
  if (words) {
    fprintf(words->out, "%d%c", count + 1, '\0');
    add_word(words, name);
    add_word(words, source);
  }
  for (int i = 0; words && i < count; i++) {
    add_word(words, header_names[i]);
    add_word(words, headers[i]);
  }
  unlock();
  return status;
}

// What nvrtcGetPTX or nvrtcGetCUBIN gives, or NULL.
static char *get_output(const Nvrtc *nvrtc, void *program, const char *call) {
  char size_call[32];
  snprintf(size_call, sizeof size_call, "%sSize", call);
  int (*get_size)(void *, size_t *) = dlsym(nvrtc->library, size_call);
  int (*get)(void *, char *) = dlsym(nvrtc->library, call);
  size_t size = 0;
  if (!get_size || !get || get_size(program, &size) != 0 || size <= 1)
    return NULL;
  char *output = calloc(size + 1, 1);
  if (output)
    get(program, output);
  return output;
}

// The program may load either the PTX or the cubin.
static void keep_outputs(const Nvrtc *nvrtc, void *program, const Hash *source) {
  char *ptx = get_output(nvrtc, program, "nvrtcGetPTX");
  char *cubin = get_output(nvrtc, program, "nvrtcGetCUBIN");
  Hash ptx_hash;
  if (ptx && store_object(ptx, strlen(ptx), &ptx_hash)) {
    store_origin(&ptx_hash, &ptx_hash, source);
    if (cubin && cubin_has_magic(cubin)) {
      Hash cubin_hash = hash_bytes(cubin, cubin_size(cubin));
      store_origin(&cubin_hash, &ptx_hash, source);
    }
  }
  free(ptx);
  free(cubin);
}

static int compile(const Nvrtc *nvrtc, void *program, int count, const char *const *options) {
  int status = nvrtc->compile(program, count, options);
  lock();
  Words *words = table_get(&programs, (uintptr_t)program);
  if (words && status == 0) {
    for (int i = 0; i < count; i++)
      add_word(words, options[i]);
    Hash source;
    if (fflush(words->out) == 0 && store_object(words->text, words->size, &source))
      keep_outputs(nvrtc, program, &source);
  }
  forget_program(program);
  unlock();
  return status;
}

// A program may have two versions of NVRTC, and a function's address is all that tells them apart.
#define STAND_INS(index)                                                                           \
  static int create_##index(void **program, const char *source, const char *name, int count,       \
                            const char *const *headers, const char *const *header_names) {         \
    return create(&libraries[index], program, source, name, count, headers, header_names);         \
  }                                                                                                \
  static int compile_##index(void *program, int count, const char *const *options) {               \
    return compile(&libraries[index], program, count, options);                                    \
  }
STAND_INS(0)
STAND_INS(1)
static const Nvrtc stand_ins[] = {{NULL, create_0, compile_0}, {NULL, create_1, compile_1}};

// Compilers that are programs

// CMake puts the folders of headers in such a file, which may be gone by the time they are needed.
static void add_options_file(Words *words, const char *path) {
  char *text = store_read_file(path, NULL);
  bool quoted = false;
  for (const char *at = text; at && *at; at++) {
    if (*at == '"')
      quoted = !quoted;
    else if (!quoted && strchr(" \t\r\n", *at))
      fputc('\0', words->out);
    else
      fputc(*at, words->out);
  }
  fputc('\0', words->out);
  free(text);
}

static void add_arguments(Words *words, const char *arguments, size_t size) {
  const char *previous = arguments;
  for (size_t at = strlen(arguments) + 1; at < size; at += strlen(previous) + 1) {
    add_word(words, arguments + at);
    if (strcmp(previous, "--options-file") == 0)
      add_options_file(words, arguments + at);
    previous = arguments + at;
  }
}

// In a process that is ptxas: its arguments, and the name of its command.
static struct {
  char *arguments;
  size_t size;
  Hash command;
} assembler;

static bool keep_command(const char *path, const char *arguments, size_t size, Hash *hash) {
  char folder[PATH_MAX];
  if (!getcwd(folder, sizeof folder))
    return false;
  Words words = {0};
  words.out = open_memstream(&words.text, &words.size);
  if (!words.out)
    return false;
  add_word(&words, folder);
  add_word(&words, path);
  add_arguments(&words, arguments, size);
  bool kept = fclose(words.out) == 0 && store_object(words.text, words.size, hash);
  if (kept)
    store_log("command %s\n", hash->text);
  free(words.text);
  return kept;
}

static void note_process(void) {
  char path[PATH_MAX] = "";
  if (readlink("/proc/self/exe", path, sizeof path - 1) <= 0)
    return;
  // nvcc sets _HERE_ for its tools, and has them leave the PTX in the cubin.
  bool is_ptxas = strncmp(basename(path), "ptxas", strlen("ptxas")) == 0 && !getenv("_HERE_");
  if (!is_ptxas && strcmp(basename(path), "nvcc") != 0)
    return;
  char *arguments = store_read_file("/proc/self/cmdline", &assembler.size);
  if (arguments && keep_command(path, arguments, assembler.size, &assembler.command) && is_ptxas)
    assembler.arguments = arguments;
  else
    free(arguments);
}

// Reading a pipe would take what is meant for another.
static char *read_if_file(const char *path, size_t *size) {
  struct stat about;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode))
    return NULL;
  return store_read_file(path, size);
}

static char *read_if_ptx(const char *argument) {
  char *text = read_if_file(argument, NULL);
  if (text && strstr(text, ".entry"))
    return text;
  free(text);
  return NULL;
}

// Runs as the process ends, when the cubin has been written.
__attribute__((destructor)) static void keep_assembly(void) {
  const char *previous = assembler.arguments;
  if (!previous)
    return;
  char *ptx = NULL, *cubin = NULL;
  size_t size = 0;
  for (size_t at = strlen(previous) + 1; at < assembler.size; at += strlen(previous) + 1) {
    const char *argument = assembler.arguments + at;
    bool is_output = strcmp(previous, "-o") == 0 || strcmp(previous, "--output-file") == 0;
    if (is_output && !cubin)
      cubin = read_if_file(argument, &size);
    else if (!ptx)
      ptx = read_if_ptx(argument);
    previous = argument;
  }
  Hash ptx_hash;
  if (ptx && cubin && size >= sizeof(Elf64_Ehdr) && cubin_has_magic(cubin) &&
      cubin_size(cubin) <= size && store_object(ptx, strlen(ptx), &ptx_hash)) {
    Hash cubin_hash = hash_bytes(cubin, cubin_size(cubin));
    store_origin(&cubin_hash, &ptx_hash, &assembler.command);
  }
  free(ptx);
  free(cubin);
}

// The loader's interface

EXPORTED unsigned la_version(unsigned version) {
  store_open();
  if (store_state)
    note_process();
  return version;
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t lmid __attribute__((unused)),
                             uintptr_t *cookie) {
  *cookie = 0;
  const char *name = basename(map->l_name);
  if (!store_state || strncmp(name, "libnvrtc", strlen("libnvrtc")) != 0 ||
      strstr(name, "builtins"))
    return LA_FLG_BINDFROM;
  for (size_t i = 0; i < COUNT(libraries); i++) {
    if (libraries[i].library)
      continue;
    libraries[i].library = map;
    *cookie = i + 1;
    return LA_FLG_BINDTO;
  }
  return 0;
}

EXPORTED unsigned la_objclose(uintptr_t *cookie) {
  if (*cookie && *cookie <= COUNT(libraries))
    libraries[*cookie - 1].library = NULL;
  return 0;
}

EXPORTED uintptr_t la_symbind64(Elf64_Sym *sym, unsigned ndx __attribute__((unused)),
                                uintptr_t *refcook __attribute__((unused)), uintptr_t *defcook,
                                unsigned *flags, const char *symname) {
  *flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
  if (!*defcook || *defcook > COUNT(libraries))
    return sym->st_value;
  size_t index = *defcook - 1;
  if (strcmp(symname, "nvrtcCreateProgram") == 0) {
    libraries[index].create = (void *)sym->st_value;
    return (uintptr_t)stand_ins[index].create;
  }
  if (strcmp(symname, "nvrtcCompileProgram") == 0) {
    libraries[index].compile = (void *)sym->st_value;
    return (uintptr_t)stand_ins[index].compile;
  }
  return sym->st_value;
}
