// The process that replays launches.
//
// The blocks of addresses that launches need are reserved as soon as the GPU is open, before
// anything else can take them. Within them only what the launch in hand reaches is mapped. Mapping
// them earlier would not do: the driver never gives addresses that were in use when it started.
#include "harness/base/error.h"
#include "harness/base/worker.h"
#include "harness/device/backend.h"
#include "harness/device/driver.h"
#include "harness/device/printed.h"
#include "harness/device/replay_protocol.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEPT_MODULES = 16 };

// Neighbouring blocks, which are reserved as one.
typedef struct {
  guint64 start, end;
  bool reserved;
} Range;

// Mapped memory, or a variable, with what it holds before and after a run.
typedef struct {
  guint64 address, size;
  char *symbol;
  guint8 *before, *after;
  bool on_gpu; // `after` is what the GPU holds.
} Piece;

// Where a region is.
typedef struct {
  guint piece;
  guint64 offset, size;
} Place;

static GArray *ranges, *pieces, *places;
static char *staged_id;
static GHashTable *modules; // By their code and JIT level.

static void reply(const GError *error, GVariantBuilder *changes) {
  int status = RUN_OK;
  if (error && error->domain == RUN_ERROR)
    status = error->code;
  else if (error)
    status = error->code == WD_ERROR_UNTESTED ? REPLAY_NO_GPU : REPLAY_MACHINE_FAILED;
  g_autofree char *message = g_utf8_make_valid(error ? error->message : "", -1);
  g_autofree char *printed = printed_take();
  worker_child_send(g_variant_new(REPLAY_REPLY, status, message, printed, changes));
}

// Addresses

// For Range and Piece, which both start with their address.
static int compare_addresses(const void *a, const void *b) {
  guint64 first = *(const guint64 *)a, second = *(const guint64 *)b;
  return (first > second) - (first < second);
}

// Sorts them, and joins those that touch.
static void join_ranges(GArray *list) {
  g_array_sort(list, compare_addresses);
  Range *all = (Range *)list->data;
  guint count = 0;
  for (guint i = 0; i < list->len; i++) {
    if (count && all[i].start <= all[count - 1].end)
      all[count - 1].end = MAX(all[count - 1].end, all[i].end);
    else
      all[count++] = all[i];
  }
  g_array_set_size(list, count);
}

static void reserve_blocks(GVariant *blocks) {
  gsize count = 0;
  const guint64 *starts = g_variant_get_fixed_array(blocks, &count, sizeof *starts);
  for (gsize i = 0; i < count; i++)
    g_array_append_val(ranges, ((Range){starts[i], starts[i] + REPLAY_BLOCK_BYTES, false}));
  join_ranges(ranges);
  for (guint i = 0; i < ranges->len; i++) {
    Range *range = &g_array_index(ranges, Range, i);
    CuAddress given = 0;
    driver.cuMemAddressReserve(&given, range->end - range->start, 0, range->start, 0);
    range->reserved = given == range->start;
    if (given && !range->reserved)
      driver.cuMemAddressFree(given, range->end - range->start);
  }
}

static bool check_reserved(guint64 address, GError **error) {
  const Range *range = (Range *)ranges->data;
  while (address >= range->end)
    range++;
  if (!range->reserved)
    g_set_error_literal(error, RUN_ERROR, REPLAY_ADDRESS_TAKEN, "");
  return range->reserved;
}

// Staging. A failure here ends the process, so nothing is undone.

static CuAllocation device_memory(void) {
  return (CuAllocation){
      .type = CU_MEMORY_PINNED, .location_type = CU_MEMORY_ON_DEVICE, .location_id = driver.device};
}

static bool map(guint64 address, guint64 size, GError **error) {
  const CuAllocation kind = device_memory();
  const CuAccess access = {CU_MEMORY_ON_DEVICE, driver.device, CU_MEMORY_READ_WRITE};
  unsigned long long memory = 0;
  if (!check_reserved(address, error) || !DRIVER_CALL(error, cuMemCreate, &memory, size, &kind, 0))
    return false;
  if (!DRIVER_CALL(error, cuMemMap, address, size, 0, memory, 0) ||
      !DRIVER_CALL(error, cuMemSetAccess, address, size, &access, 1))
    return false;
  return DRIVER_CALL(error, cuMemRelease, memory);
}

static void add_piece(guint64 address, guint64 size, const char *symbol) {
  const Piece piece = {address, size, g_strdup(symbol), g_malloc0(size), g_malloc(size), false};
  g_array_append_val(pieces, piece);
}

static void piece_clear(void *data) {
  Piece *piece = data;
  if (!piece->symbol)
    driver.cuMemUnmap(piece->address, piece->size);
  g_free(piece->symbol);
  g_free(piece->before);
  g_free(piece->after);
}

static bool map_regions(GVariant *regions, GError **error) {
  const CuAllocation kind = device_memory();
  size_t unit = 1;
  if (!DRIVER_CALL(error, cuMemGetAllocationGranularity, &unit, &kind, CU_MEMORY_LEAST_GRANULARITY))
    return false;
  g_autoptr(GArray) needed = g_array_new(FALSE, FALSE, sizeof(Range));
  for (gsize i = 0; i < g_variant_n_children(regions); i++) {
    guint64 address, size;
    const char *symbol;
    g_variant_get_child(regions, i, "(ttm&s@aay)", &address, &size, &symbol, NULL);
    const Range range = {.start = address / unit * unit,
                         .end = backend_round_up(address + size, unit)};
    if (!symbol)
      g_array_append_val(needed, range);
  }
  join_ranges(needed);
  for (guint i = 0; i < needed->len; i++) {
    const Range *range = &g_array_index(needed, Range, i);
    if (!map(range->start, range->end - range->start, error))
      return false;
    add_piece(range->start, range->end - range->start, NULL);
  }
  return true;
}

static bool read_page(const char *path, guint8 *to, size_t size, GError **error) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  bool whole = file >= 0 && read(file, to, size) == (ssize_t)size;
  close(file);
  if (!whole)
    return wd_fail(error, WD_ERROR_MACHINE, "cannot read %s", path);
  return true;
}

static bool place_region(GVariant *region, GError **error) {
  guint64 address;
  const char *symbol;
  g_autofree const char **pages = NULL;
  Place place = {0};
  g_variant_get(region, "(ttm&s^a&ay)", &address, &place.size, &symbol, &pages);
  if (symbol) {
    place.piece = pieces->len;
    add_piece(0, place.size, symbol);
  }
  Piece *piece = &g_array_index(pieces, Piece, place.piece);
  for (; !symbol && address - piece->address >= piece->size; piece++)
    place.piece++;
  if (!symbol)
    place.offset = address - piece->address;
  g_array_append_val(places, place);
  for (guint64 i = 0, at = 0; pages[i] && at < place.size; i++, at += REPLAY_PAGE_BYTES) {
    size_t size = MIN(REPLAY_PAGE_BYTES, place.size - at);
    if (!read_page(pages[i], piece->before + place.offset + at, size, error))
      return false;
  }
  return true;
}

static bool stage(const char *id, GVariant *regions, GError **error) {
  if (g_strcmp0(id, staged_id) == 0)
    return true;
  g_clear_pointer(&staged_id, g_free);
  g_array_set_size(pieces, 0);
  g_array_set_size(places, 0);
  if (!map_regions(regions, error))
    return false;
  for (gsize i = 0; i < g_variant_n_children(regions); i++) {
    g_autoptr(GVariant) region = g_variant_get_child_value(regions, i);
    if (!place_region(region, error))
      return false;
  }
  staged_id = g_strdup(id);
  return true;
}

// Running

static void unload(void *module) { driver.cuModuleUnload(module); }

static void *load(GVariant *code, int jit_level, GError **error) {
  GString *copy = g_string_new_len(g_variant_get_data(code), (gssize)g_variant_get_size(code));
  g_string_append_len(copy, (char[]){'\0', (char)jit_level}, 2); // PTX must end in a NUL.
  g_autoptr(GBytes) key = g_string_free_to_bytes(copy);
  void *module = g_hash_table_lookup(modules, key);
  if (module)
    return module;
  if (g_hash_table_size(modules) >= KEPT_MODULES)
    g_hash_table_remove_all(modules);
  int option = CU_OPTION_LEVEL;
  void *value = GINT_TO_POINTER(jit_level);
  if (!DRIVER_TRY(RUN_NOT_LOADED, error, cuModuleLoadDataEx, &module, g_bytes_get_data(key, NULL),
                  jit_level >= 0, &option, &value))
    return NULL;
  g_hash_table_insert(modules, g_steal_pointer(&key), module);
  return module;
}

static bool upload_piece(const Piece *piece, GError **error) {
  if (!piece->on_gpu || piece->symbol)
    return DRIVER_CALL(error, cuMemcpyHtoDAsync, piece->address, piece->before, piece->size, NULL);
  for (guint64 at = 0; at < piece->size; at += REPLAY_PAGE_BYTES) {
    size_t size = MIN(REPLAY_PAGE_BYTES, piece->size - at);
    if (memcmp(piece->before + at, piece->after + at, size) == 0)
      continue;
    if (!DRIVER_CALL(error, cuMemcpyHtoDAsync, piece->address + at, piece->before + at, size, NULL))
      return false;
  }
  return true;
}

// A variable that this build lacks gets the address 0.
static bool upload(void *module, GError **error) {
  for (guint i = 0; i < pieces->len; i++) {
    Piece *piece = &g_array_index(pieces, Piece, i);
    if (piece->symbol) {
      CuAddress address = 0;
      size_t size = 0;
      driver.cuModuleGetGlobal(&address, &size, module, piece->symbol);
      piece->address = size == piece->size ? address : 0;
    }
    if (piece->address && !upload_piece(piece, error))
      return false;
    piece->on_gpu = false;
  }
  return DRIVER_CALL(error, cuCtxSynchronize);
}

static bool check_parameters(void *function, GVariant *params, GError **error) {
  gsize count = g_variant_n_children(params);
  for (gsize i = 0; i <= count; i++) {
    size_t offset = 0, size = 0, given = 0;
    driver.cuFuncGetParamInfo(function, i, &offset, &size);
    if (i < count) {
      g_autoptr(GVariant) param = g_variant_get_child_value(params, i);
      given = g_variant_get_size(param);
    }
    if (size != given) {
      g_set_error_literal(error, RUN_ERROR, RUN_NOT_STARTED, "its parameters differ");
      return false;
    }
  }
  return true;
}

static void *prepare(GVariant *request, GError **error) {
  const char *id, *kernel;
  g_autoptr(GVariant) params = NULL, regions = NULL, code = NULL;
  int jit_level;
  g_variant_get(request, "(&s&s@au@aay@a(ttmsaay)@ayi)", &id, &kernel, NULL, &params, &regions,
                &code, &jit_level);
  void *module = load(code, jit_level, error), *function = NULL;
  if (!module || !stage(id, regions, error))
    return NULL;
  int found = driver.cuModuleGetFunction(&function, module, kernel);
  if (found == CU_NOT_FOUND) {
    g_set_error(error, RUN_ERROR, RUN_NOT_LOADED, "no kernel named %s", kernel);
    return NULL;
  }
  if (!driver_check(found, RUN_NOT_LOADED, "cuModuleGetFunction", error))
    return NULL;
  if (!check_parameters(function, params, error) || !upload(module, error))
    return NULL;
  return function;
}

static bool launch(void *function, GVariant *request, GError **error) {
  g_autoptr(GVariant) packed_sizes = NULL, params = NULL;
  g_variant_get(request, "(&s&s@au@aay@a(ttmsaay)@ayi)", NULL, NULL, &packed_sizes, &params, NULL,
                NULL, NULL);
  const guint32 *sizes = g_variant_get_data(packed_sizes);
  g_autoptr(GPtrArray) args = g_ptr_array_new_with_free_func(g_free);
  for (gsize i = 0; i < g_variant_n_children(params); i++) {
    g_autoptr(GVariant) param = g_variant_get_child_value(params, i);
    g_ptr_array_add(args, g_memdup2(g_variant_get_data(param), g_variant_get_size(param)));
  }
  CuLaunchAttribute attributes[2] = {0};
  CuLaunchConfig config = {.shared_bytes = sizes[REPLAY_SHARED], .attributes = attributes};
  memcpy(config.grid, sizes, sizeof config.grid);
  memcpy(config.block, sizes + 3, sizeof config.block);
  if (sizes[6]) {
    attributes[config.attribute_count++] =
        (CuLaunchAttribute){CU_LAUNCH_CLUSTER, {{sizes[6], sizes[7], sizes[8]}}};
    driver.cuFuncSetAttribute(function, CU_FUNCTION_LARGE_CLUSTERS, 1);
  }
  if (sizes[REPLAY_COOPERATIVE])
    attributes[config.attribute_count++] = (CuLaunchAttribute){CU_LAUNCH_COOPERATIVE, {{1}}};
  if (config.shared_bytes &&
      !DRIVER_TRY(RUN_NOT_STARTED, error, cuFuncSetAttribute, function,
                  CU_FUNCTION_MAX_DYNAMIC_SHARED, (int)MIN(config.shared_bytes, G_MAXINT)))
    return false;
  if (!DRIVER_TRY(RUN_NOT_STARTED, error, cuLaunchKernelEx, &config, function, args->pdata, NULL))
    return false;
  return DRIVER_TRY(RUN_FAULT, error, cuCtxSynchronize);
}

static bool download(GError **error) {
  for (guint i = 0; i < pieces->len; i++) {
    Piece *piece = &g_array_index(pieces, Piece, i);
    piece->on_gpu = true;
    if (!piece->address)
      memcpy(piece->after, piece->before, piece->size);
    else if (!DRIVER_CALL(error, cuMemcpyDtoHAsync, piece->after, piece->address, piece->size,
                          NULL))
      return false;
  }
  return DRIVER_CALL(error, cuCtxSynchronize);
}

static void add_changes(GVariantBuilder *changes) {
  for (guint i = 0; i < places->len; i++) {
    const Place *place = &g_array_index(places, Place, i);
    const Piece *piece = &g_array_index(pieces, Piece, place->piece);
    for (guint64 at = 0; at < place->size; at += REPLAY_PAGE_BYTES) {
      size_t size = MIN(REPLAY_PAGE_BYTES, place->size - at);
      const guint8 *after = piece->after + place->offset + at;
      if (memcmp(after, piece->before + place->offset + at, size) == 0)
        continue;
      g_variant_builder_add(
          changes, "(uu@ay)", i, (guint)(at / REPLAY_PAGE_BYTES),
          g_variant_new_from_data(G_VARIANT_TYPE_BYTESTRING, after, size, TRUE, NULL, NULL));
    }
  }
}

static void serve(GVariant *request) {
  g_autoptr(GError) error = NULL;
  void *function = prepare(request, &error);
  reply(error, NULL);
  if (!function)
    return;
  g_auto(GVariantBuilder) changes = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(uuay)"));
  if (launch(function, request, &error) && download(&error))
    add_changes(&changes);
  reply(error, &changes);
}

static bool open_gpu(int index, GError **error) {
  static DeviceInfo info;
  if (!printed_capture(error) || !driver_open(index, &info, error))
    return false;
  if (!driver.cuFuncGetParamInfo || !driver.cuLaunchKernelEx)
    return wd_fail(error, WD_ERROR_UNTESTED, "the driver is too old; install version 550 or later");
  return true;
}

int replay_main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  ranges = g_array_new(FALSE, FALSE, sizeof(Range));
  pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
  g_array_set_clear_func(pieces, piece_clear);
  places = g_array_new(FALSE, FALSE, sizeof(Place));
  modules =
      g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, unload);
  worker_child_begin();
  g_autoptr(GVariant) blocks = worker_child_receive(REPLAY_BLOCKS);
  if (!blocks)
    return 0;
  g_autoptr(GError) error = NULL;
  if (open_gpu((int)strtol(argv[2], NULL, 10), &error))
    reserve_blocks(blocks);
  reply(error, NULL);
  while (!error) {
    g_autoptr(GVariant) request = worker_child_receive(REPLAY_REQUEST);
    if (!request)
      break;
    serve(request);
  }
  return 0;
}
