// Writes a recording's files. Many processes do so at once, and any may be killed: so an object
// gets its name only when it is whole, and each line of the log is one write. No file stays open,
// since the program may close what it does not know.
#include "harness/record/recorder/recorder.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096 }; // What the smallest file takes on disk.

RecordState *store_state;
static char folder[PATH_MAX / 2];
static Table stored;

void store_open(void) {
  const char *name = getenv(RECORD_FOLDER_VARIABLE);
  if (!name)
    return;
  snprintf(folder, sizeof folder, "%s", name);
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" RECORD_STATE, folder);
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0)
    return;
  void *mapped = mmap(NULL, sizeof *store_state, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (mapped != MAP_FAILED)
    store_state = mapped;
}

static bool is_writable(void) { return store_state && !store_state->write_error; }

// Returns an errno value.
static int write_file(const char *path, int mode, const char *data, size_t size) {
  int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
  if (file < 0)
    return errno;
  int failure = 0;
  while (size && !failure) {
    ssize_t written = write(file, data, size);
    if (written >= 0) {
      data += written;
      size -= (size_t)written;
    } else if (errno != EINTR) {
      failure = errno;
    }
  }
  if (close(file) != 0 && !failure)
    failure = errno;
  return failure;
}

static bool write_whole(const char *path, const void *data, size_t size) {
  char partial[PATH_MAX];
  snprintf(partial, sizeof partial, "%s/" RECORD_ORIGINS "/partial-%d", folder, gettid());
  int failure = write_file(partial, O_TRUNC, data, size);
  if (!failure && rename(partial, path) != 0)
    failure = errno;
  if (failure)
    store_state->write_error = failure;
  return !failure;
}

static bool take_from_budget(size_t size) {
  size_t taken = (size / BLOCK_BYTES + (size % BLOCK_BYTES != 0)) * BLOCK_BYTES;
  if (atomic_fetch_add(&store_state->bytes, taken) + taken <= store_state->budget)
    return true;
  store_state->bytes -= taken;
  return false;
}

bool store_object(const void *data, size_t size, Hash *hash) {
  *hash = hash_bytes(data, size);
  if (!is_writable())
    return false;
  if (table_get(&stored, table_key(hash)))
    return true;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/objects/%s", folder, hash->text);
  if (access(path, F_OK) != 0) {
    if (!take_from_budget(size) || !write_whole(path, data, size))
      return false;
  }
  table_put(&stored, table_key(hash), &stored);
  return true;
}

static int append(const char *path, const char *format, va_list arguments) {
  char *line;
  int length = vasprintf(&line, format, arguments);
  if (length < 0)
    return ENOMEM;
  int failure = write_file(path, O_APPEND, line, (size_t)length);
  free(line);
  return failure;
}

void store_log(const char *format, ...) {
  if (!is_writable())
    return;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" RECORD_LOG, folder);
  va_list arguments;
  va_start(arguments, format);
  int failure = append(path, format, arguments);
  va_end(arguments);
  if (failure)
    store_state->write_error = failure;
}

void store_note(const char *format, ...) {
  const char *path = getenv(RECORD_WATCH_VARIABLE);
  if (!path)
    return;
  va_list arguments;
  va_start(arguments, format);
  append(path, format, arguments);
  va_end(arguments);
}

char *store_read_file(const char *path, size_t *size) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return NULL;
  char *text = NULL;
  size_t length = 0;
  FILE *copy = open_memstream(&text, &length);
  char chunk[BLOCK_BYTES];
  ssize_t got = -1;
  while (copy && (got = TEMP_FAILURE_RETRY(read(file, chunk, sizeof chunk))) > 0)
    fwrite(chunk, 1, (size_t)got, copy);
  close(file);
  if (!copy || fclose(copy) != 0 || got < 0) {
    free(text);
    return NULL;
  }
  if (size)
    *size = length;
  return text;
}

char *store_read_object(const Hash *hash) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/objects/%s", folder, hash->text);
  return store_read_file(path, NULL);
}

void store_origin(const Hash *code, const Hash *ptx, const Hash *source) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" RECORD_ORIGINS "/%s", folder, code->text);
  const Hash both[] = {*ptx, *source};
  if (is_writable())
    write_whole(path, both, sizeof both);
}

bool store_find_origin(const Hash *code, Hash *ptx, Hash *source) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" RECORD_ORIGINS "/%s", folder, code->text);
  size_t size = 0;
  char *both = store_read_file(path, &size);
  bool found = both && size == 2 * sizeof(Hash);
  if (found) {
    memcpy(ptx, both, sizeof *ptx);
    memcpy(source, both + sizeof *ptx, sizeof *source);
  }
  free(both);
  return found;
}
