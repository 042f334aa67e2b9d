// Keeps one launch: its parameters, and each page that it reaches, before it and after it.
#include "harness/record/recorder/recorder.h"
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CHUNK_BYTES = 64 * RECORD_PAGE_BYTES, QUICK_POLLS = 200, NAP_NANOSECONDS = 100000 };
enum { EXTRA_BUFFER = 1 }; // CU_LAUNCH_PARAM_BUFFER_POINTER

static struct {
  Launch launch;
  Reach reach;
  FILE *out; // Writes `text`, the launch's object.
  char *text;
  size_t length;
  char chunk[CHUNK_BYTES];
} now;

static double seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int snapshot_wait(void *stream) {
  double deadline = seconds() + RECORD_WAIT_SECONDS;
  for (int polls = 0;; polls++) {
    int status = cuda.cuStreamQuery(stream);
    if (status != CU_NOT_READY || seconds() > deadline)
      return status;
    if (polls > QUICK_POLLS)
      nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
  }
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static size_t page_count(const Region *region) {
  return (region->size + RECORD_PAGE_BYTES - 1) / RECORD_PAGE_BYTES;
}

// Stores the region's pages, and puts their names in `hashes`.
static RecordSkip store_pages(const Region *region, Hash *hashes, bool follow_pointers) {
  for (size_t at = 0; at < region->size; at += CHUNK_BYTES) {
    size_t size = smaller(CHUNK_BYTES, region->size - at);
    if (cuda.cuMemcpyDtoHAsync(now.chunk, region->address + at, size, now.launch.stream) != CU_OK ||
        cuda.cuStreamSynchronize(now.launch.stream) != CU_OK)
      return SKIP_UNREADABLE;
    for (size_t page = 0; page < size; page += RECORD_PAGE_BYTES) {
      size_t page_size = smaller(RECORD_PAGE_BYTES, size - page);
      if (!store_object(now.chunk + page, page_size, hashes++))
        return SKIP_BUDGET;
      if (follow_pointers)
        reach_add_contents(&now.reach, now.chunk + page, page_size);
    }
  }
  return SKIP_NONE;
}

// Before

static const char *find_parameter(const Launch *launch, size_t index, size_t offset) {
  if (launch->params)
    return launch->params[index];
  for (void **option = launch->extra; option && *option; option += 2)
    if ((uintptr_t)option[0] == EXTRA_BUFFER)
      return (const char *)option[1] + offset;
  return NULL;
}

static RecordSkip take_parameters(const Launch *launch) {
  for (size_t i = 0;; i++) {
    size_t offset = 0, size = 0;
    int status = cuda.cuFuncGetParamInfo(launch->function->function, i, &offset, &size);
    if (status == CU_INVALID_VALUE)
      return SKIP_NONE;
    if (status != CU_OK)
      return SKIP_UNREADABLE;
    const char *value = find_parameter(launch, i, offset);
    if (!value)
      return SKIP_UNREADABLE;
    fputs("param ", now.out);
    for (size_t at = 0; at < size; at++)
      fprintf(now.out, "%02x", (unsigned char)value[at]);
    fputs("\n", now.out);
    RecordSkip skip = reach_add_parameter(&now.reach, value, size);
    if (skip)
      return skip;
  }
}

static RecordSkip take_variables(const Function *function) {
  for (char **name = function->kernel->globals; *name; name++) {
    CuAddress address = 0;
    size_t size = 0;
    if (cuda.cuModuleGetGlobal(&address, &size, function->module, *name) != CU_OK || !size)
      continue;
    RecordSkip skip = reach_add_variable(&now.reach, address, size, *name);
    if (skip)
      return skip;
  }
  return SKIP_NONE;
}

static void write_head(const Launch *launch) {
  const Kernel *kernel = launch->function->kernel;
  const unsigned *grid = launch->grid, *block = launch->block, *cluster = launch->cluster;
  fprintf(now.out, "launch %llu %s %s\n", (unsigned long long)launch->number, kernel->code.text,
          kernel->name);
  fprintf(now.out, "shape %u %u %u %u %u %u %u %u %u %u %d\n", grid[0], grid[1], grid[2], block[0],
          block[1], block[2], cluster[0], cluster[1], cluster[2], launch->shared_bytes,
          launch->cooperative);
}

static RecordSkip take_before(const Launch *launch) {
  int status = snapshot_wait(launch->stream);
  if (status == CU_NOT_READY)
    return SKIP_SLOW;
  if (status != CU_OK)
    return SKIP_UNREADABLE;
  write_head(launch);
  RecordSkip skip = take_parameters(launch);
  if (!skip)
    skip = take_variables(launch->function);
  // The list grows as pointers are found.
  for (size_t i = 0; !skip && i < now.reach.count; i++) {
    Region *region = &now.reach.regions[i];
    region->before = calloc(2 * page_count(region), sizeof(Hash));
    if (!region->before)
      return SKIP_TOO_LARGE;
    skip = store_pages(region, region->before, true);
  }
  return skip;
}

static void clear(RecordSkip skip) {
  if (skip)
    kernels_note_skip(now.launch.function->kernel, skip);
  for (size_t i = 0; i < now.reach.count; i++)
    free(now.reach.regions[i].before);
  fclose(now.out);
  free(now.text);
}

bool snapshot_begin(const Launch *launch) {
  now.out = open_memstream(&now.text, &now.length);
  if (!now.out)
    return false;
  now.launch = *launch;
  reach_start(&now.reach, launch);
  RecordSkip skip = take_before(launch);
  if (skip)
    clear(skip);
  return !skip;
}

// After

// A fault leaves no memory to read.
static RecordSkip write_region(const Region *region, bool faulted) {
  size_t pages = page_count(region);
  Hash *after = region->before;
  if (!faulted) {
    after += pages;
    RecordSkip skip = store_pages(region, after, false);
    if (skip)
      return skip;
  }
  fprintf(now.out, "memory %llu %zu %s\n", region->address, region->size,
          region->symbol ? region->symbol : RECORD_NONE);
  for (size_t i = 0; i < pages; i++) {
    const char *changed = after[i].text;
    if (strcmp(changed, region->before[i].text) == 0)
      changed = RECORD_NONE;
    fprintf(now.out, "page %s %s\n", region->before[i].text, changed);
  }
  return SKIP_NONE;
}

static RecordSkip take_after(void) {
  int status = snapshot_wait(now.launch.stream);
  if (status == CU_NOT_READY)
    return SKIP_SLOW;
  if (status != CU_OK)
    fprintf(now.out, "fault %d\n", status);
  for (size_t i = 0; i < now.reach.count; i++) {
    RecordSkip skip = write_region(&now.reach.regions[i], status != CU_OK);
    if (skip)
      return skip;
  }
  Hash hash;
  if (fflush(now.out) != 0 || !store_object(now.text, now.length, &hash))
    return SKIP_BUDGET;
  store_log("launch %s\n", hash.text);
  return SKIP_NONE;
}

void snapshot_end(bool launched) {
  if (launched)
    clear(take_after());
  else
    clear(SKIP_NONE);
}
