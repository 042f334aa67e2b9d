// Finds the memory that a launch can reach. Nothing says which words are pointers, so each aligned
// word is taken for one if the driver knows the address.
//
// The driver knows allocations, and a framework cuts its tensors from pools of gigabytes. A small
// allocation is taken whole. Of a large one only a window is, which grows with the launch. A kernel
// that goes beyond it faults in replay, and so is not compared.
#include "harness/record/recorder/recorder.h"
#include <string.h>

enum {
  WHOLE_BYTES = 128 << 20,
  LEAST_WINDOW = 8 << 20,
  MOST_WINDOW = 256 << 20,
  WINDOW_PER_THREAD = 256,
  WINDOW_UNIT = 2 << 20,
  // What is found in memory may be stale, or no pointer at all. So it gets less effort.
  INDIRECT_BYTES = 256 << 20,
  INDIRECT_TRIES = 16384,
  ZONE_BITS = 36,
};
enum { POINTER_TYPE = 2, POINTER_MANAGED = 8, POINTER_GPU = 9, RANGE_START = 11, RANGE_SIZE = 12 };
enum { TYPE_HOST = 1 };
static const CuAddress LOWEST_ADDRESS = 1ULL << 32, HIGHEST_ADDRESS = 1ULL << 57;

// The parts of the address space in which the GPU's memory has been seen.
static CuAddress zones[16];
static size_t zone_count;

static bool is_near_a_zone(CuAddress address) {
  for (size_t i = 0; i < zone_count; i++)
    if ((address >> ZONE_BITS) - zones[i] + 1 <= 2)
      return true;
  return false;
}

static void add_zone(CuAddress address) {
  for (size_t i = 0; i < zone_count; i++)
    if (zones[i] == address >> ZONE_BITS)
      return;
  if (zone_count < COUNT(zones))
    zones[zone_count++] = address >> ZONE_BITS;
}

void reach_start(Reach *reach, const Launch *launch) {
  double wanted = WINDOW_PER_THREAD;
  for (int i = 0; i < 3; i++)
    wanted *= (double)launch->grid[i] * launch->block[i];
  reach->window = MOST_WINDOW;
  if (wanted < MOST_WINDOW - LEAST_WINDOW)
    reach->window = LEAST_WINDOW + (size_t)wanted;
  reach->count = 0;
  reach->bytes = 0;
  reach->tries = 0;
}

RecordSkip reach_add_variable(Reach *reach, CuAddress address, size_t size, const char *symbol) {
  if (reach->count == RECORD_MAX_REGIONS || size > RECORD_LAUNCH_BYTES - reach->bytes)
    return SKIP_TOO_LARGE;
  reach->regions[reach->count++] = (Region){address, size, symbol, NULL};
  reach->bytes += size;
  add_zone(address);
  return SKIP_NONE;
}

static const Region *find_region(const Reach *reach, CuAddress address) {
  for (size_t i = reach->count; i-- > 0;) {
    const Region *region = &reach->regions[i];
    if (!region->symbol && address - region->address < region->size)
      return region;
  }
  return NULL;
}

// Adds the parts of a range that are not there yet.
static RecordSkip add_range(Reach *reach, CuAddress start, CuAddress end) {
  while (start < end) {
    const Region *known = find_region(reach, start);
    if (known) {
      start = known->address + known->size;
      continue;
    }
    CuAddress stop = end;
    for (const Region *next = reach->regions; next < reach->regions + reach->count; next++)
      if (!next->symbol && next->address > start && next->address < stop)
        stop = next->address;
    RecordSkip skip = reach_add_variable(reach, start, stop - start, NULL);
    if (skip)
      return skip;
  }
  return SKIP_NONE;
}

static RecordSkip add_pointer(Reach *reach, CuAddress address) {
  unsigned type = 0, managed = 0;
  int gpu = 0, own_gpu = 0;
  CuAddress reserved = 0, start = 0;
  size_t reserved_size = 0, size = 0;
  int attributes[] = {POINTER_TYPE, POINTER_MANAGED, POINTER_GPU, RANGE_START, RANGE_SIZE};
  void *values[] = {&type, &managed, &gpu, &reserved, &reserved_size};
  if (cuda.cuPointerGetAttributes(COUNT(values), attributes, values, address) != CU_OK || !type)
    return SKIP_NONE;
  if (managed)
    return SKIP_MANAGED;
  if (type == TYPE_HOST)
    return SKIP_HOST_MEMORY;
  cuda.cuCtxGetDevice(&own_gpu);
  if (gpu != own_gpu)
    return SKIP_OTHER_GPU;
  if (cuda.cuMemGetAddressRange(&start, &size, address) != CU_OK)
    return SKIP_NONE;

  CuAddress end = start + size, window_start = address / WINDOW_UNIT * WINDOW_UNIT;
  CuAddress window_end = window_start + (reach->window / WINDOW_UNIT + 1) * WINDOW_UNIT;
  if (size > WHOLE_BYTES && start < window_start)
    start = window_start;
  if (size > WHOLE_BYTES && end > window_end)
    end = window_end;
  // A pool that grows is many mappings side by side in one reserved range.
  while (end < window_end && end < reserved + reserved_size) {
    CuAddress next = 0;
    if (cuda.cuMemGetAddressRange(&next, &size, end) != CU_OK || next + size <= end)
      break;
    end = next + size;
    if (end > window_end)
      end = window_end;
  }
  return add_range(reach, start, end);
}

static CuAddress word_at(const char *bytes) {
  CuAddress word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

static bool may_be_address(CuAddress word) {
  return word >= LOWEST_ADDRESS && word < HIGHEST_ADDRESS;
}

RecordSkip reach_add_parameter(Reach *reach, const char *bytes, size_t size) {
  for (size_t at = 0; at + sizeof(CuAddress) <= size; at += sizeof(CuAddress)) {
    CuAddress word = word_at(bytes + at);
    if (!may_be_address(word))
      continue;
    RecordSkip skip = add_pointer(reach, word);
    if (skip)
      return skip;
  }
  return SKIP_NONE;
}

void reach_add_contents(Reach *reach, const char *bytes, size_t size) {
  const Region *last = NULL;
  for (size_t at = 0; at + sizeof(CuAddress) <= size; at += sizeof(CuAddress)) {
    CuAddress word = word_at(bytes + at);
    if (!may_be_address(word) || !is_near_a_zone(word))
      continue;
    if (last && word - last->address < last->size)
      continue;
    if (reach->tries >= INDIRECT_TRIES || reach->bytes > INDIRECT_BYTES)
      return;
    reach->tries++;
    last = find_region(reach, word);
    if (!last)
      add_pointer(reach, word);
  }
}
