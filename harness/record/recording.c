// Parses a recording's index and its launches. Both are lines of words.
#include "harness/record/recording.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/record/cubin.h"
#include "harness/record/hash.h"
#include <sys/stat.h>

G_STATIC_ASSERT((int)RECORD_PAGE_BYTES == (int)REPLAY_PAGE_BYTES);
enum { MOST_THREADS = 1024 };
static const guint64 LOWEST_ADDRESS = 1ULL << 26, HIGHEST_ADDRESS = 1ULL << 57;

#define SKIP_ROW(constant, word, reason) [constant] = {word, reason},
static const struct {
  const char *word, *reason;
} skips[] = {[SKIP_NONE] = {"", "no launch of it ran"}, RECORD_SKIPS(SKIP_ROW)};

const char *recording_skip_reason(RecordSkip skip) { return skips[skip].reason; }

// Objects

static char *object_path(const Recording *recording, const char *name) {
  return g_build_filename(recording->folder, "objects", name, NULL);
}

GBytes *recording_file(const char *path) {
  struct stat about;
  char *content = NULL;
  gsize size = 0;
  if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= RECORDING_MAX_OBJECT)
    g_file_get_contents(path, &content, &size, NULL);
  return g_bytes_new_take(content, size);
}

GBytes *recording_object(const Recording *recording, const char *name) {
  g_autofree char *path = object_path(recording, name);
  return recording_file(path);
}

static char *text_of(GBytes *bytes) {
  gsize size = 0;
  const char *data = g_bytes_get_data(bytes, &size);
  return g_strndup(size ? data : "", size);
}

GStrv recording_words(const Recording *recording, const char *name) {
  g_autoptr(GBytes) object = recording_object(recording, name);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  gsize size = 0;
  const char *data = g_bytes_get_data(object, &size);
  for (gsize at = 0; at < size;) {
    g_autofree char *word = g_strndup(data + at, strnlen(data + at, size - at));
    g_strv_builder_add(words, word);
    at += strlen(word) + 1;
  }
  return g_strv_builder_end(words);
}

Image recording_image(const Recording *recording, const RecordedKernel *kernel) {
  Image image = {IMAGE_PTX, recording_object(recording, kernel->code), .jit_level = -1};
  if (g_bytes_get_size(image.code) && cubin_has_magic(g_bytes_get_data(image.code, NULL)))
    image.kind = IMAGE_CUBIN;
  return image;
}

// Freeing

static void region_clear(void *data) {
  ReplayRegion *region = data;
  g_free(region->symbol);
  g_ptr_array_unref(region->pages);
}

static void sample_free(Sample *sample) {
  g_free(sample->launch.id);
  g_ptr_array_unref(sample->launch.params);
  g_array_unref(sample->launch.regions);
  g_ptr_array_unref(sample->after);
  g_free(sample);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

static void kernel_free(void *data) {
  RecordedKernel *kernel = data;
  g_free(kernel->name);
  g_free(kernel->code);
  g_free(kernel->ptx);
  g_free(kernel->source);
  g_free(kernel->arch);
  g_ptr_array_unref(kernel->samples);
  g_free(kernel);
}

static void recording_clear(void *data) {
  Recording *recording = data;
  g_free(recording->folder);
  g_ptr_array_unref(recording->kernels);
  g_ptr_array_unref(recording->commands);
}

Recording *recording_ref(const Recording *recording) {
  return g_atomic_rc_box_acquire((Recording *)recording);
}

void recording_unref(Recording *recording) {
  if (recording)
    g_atomic_rc_box_release_full(recording, recording_clear);
}

// Reading. Each function returns false for what is damaged.

typedef struct {
  Recording *recording;
  GHashTable *kernels; // By "CODE NAME".
  GHashTable *sizes;   // Of the objects that are known to be whole.
  char *damage;        // If it is more than a wrong line.
  Sample *sample;      // The one that is being read, and how many bytes it has so far.
  guint64 sample_bytes;
} Reader;

static bool check_object(Reader *reader, const char *name, gsize *size) {
  void *known;
  if (g_hash_table_lookup_extended(reader->sizes, name, NULL, &known)) {
    *size = GPOINTER_TO_SIZE(known);
    return true;
  }
  if (strlen(name) != HASH_DIGITS || strspn(name, "0123456789abcdef") != HASH_DIGITS)
    return false;
  g_autoptr(GBytes) object = recording_object(reader->recording, name);
  const void *data = g_bytes_get_data(object, size);
  Hash hash = hash_bytes(data, *size);
  if (!g_str_equal(hash.text, name)) {
    text_set(&reader->damage, "objects/%s is missing or has changed", name);
    return false;
  }
  g_hash_table_insert(reader->sizes, g_strdup(name), GSIZE_TO_POINTER(*size));
  return true;
}

static bool is_object(Reader *reader, const char *name) {
  gsize size = 0;
  return check_object(reader, name, &size);
}

static bool read_number(const char *word, guint64 least, guint64 most, guint64 *number) {
  return g_ascii_string_to_unsigned(word, 10, least, most, number, NULL);
}

static bool is_name(const char *word) { return text_has(word, "\\A[!-~]+\\z"); }

static RecordedKernel *find_kernel(Reader *reader, const char *code, const char *name) {
  g_autofree char *key = g_strjoin(" ", code, name, NULL);
  RecordedKernel *kernel = g_hash_table_lookup(reader->kernels, key);
  if (kernel)
    return kernel;
  kernel = g_new0(RecordedKernel, 1);
  kernel->name = g_strdup(name);
  kernel->code = g_strdup(code);
  kernel->samples = g_ptr_array_new_with_free_func((GDestroyNotify)sample_free);
  g_ptr_array_add(reader->recording->kernels, kernel);
  g_hash_table_insert(reader->kernels, g_steal_pointer(&key), kernel);
  return kernel;
}

typedef struct {
  const char *first;
  guint count; // Of the words after it.
  bool (*read)(Reader *reader, char **words);
} LineKind;

static bool read_line(Reader *reader, const LineKind *kinds, const char *line) {
  g_auto(GStrv) words = g_strsplit(line, " ", -1);
  for (const LineKind *kind = kinds; kind->first; kind++)
    if (g_strv_length(words) == kind->count + 1 && g_str_equal(words[0], kind->first))
      return kind->read(reader, words + 1);
  return false;
}

static bool read_lines(Reader *reader, const LineKind *kinds, char *text) {
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    if (!read_line(reader, kinds, line))
      return false;
  return true;
}

// A launch's lines

static bool read_head(Reader *reader, char **words) {
  Sample *sample = reader->sample;
  sample->kernel = find_kernel(reader, words[1], words[2]);
  sample->launch.kernel = sample->kernel->name;
  return read_number(words[0], 1, G_MAXUINT64, &sample->number);
}

static bool read_shape(Reader *reader, char **words) {
  ReplayLaunch *launch = &reader->sample->launch;
  unsigned *sizes[] = {launch->grid, launch->block, launch->cluster};
  guint64 number = 0;
  for (int i = 0; i < 9; i++) {
    bool is_block = sizes[i / 3] == launch->block;
    if (!read_number(words[i], 0, is_block ? MOST_THREADS : G_MAXINT32, &number))
      return false;
    sizes[i / 3][i % 3] = (unsigned)number;
  }
  if (!read_number(words[9], 0, G_MAXINT32, &number))
    return false;
  launch->shared_bytes = (unsigned)number;
  launch->cooperative = g_str_equal(words[10], "1");
  return true;
}

static bool read_param(Reader *reader, char **words) {
  const char *digits = words[0];
  size_t size = strlen(digits) / 2;
  if (!size || size > RECORD_MAX_PARAM_BYTES || strspn(digits, "0123456789abcdef") != 2 * size)
    return false;
  guint8 *value = g_malloc(size);
  for (size_t i = 0; i < size; i++)
    value[i] = (guint8)(g_ascii_xdigit_value(digits[2 * i]) * 16 +
                        g_ascii_xdigit_value(digits[2 * i + 1]));
  g_ptr_array_add(reader->sample->launch.params, g_bytes_new_take(value, size));
  return true;
}

static bool read_fault(Reader *reader, char **words) {
  guint64 code = 0;
  if (!read_number(words[0], 1, G_MAXINT32, &code))
    return false;
  reader->sample->fault = (int)code;
  return true;
}

// The bytes of the last region that have no page yet.
static guint64 bytes_due(const Sample *sample) {
  const GArray *regions = sample->launch.regions;
  if (!regions->len)
    return 0;
  const ReplayRegion *region = &g_array_index(regions, ReplayRegion, regions->len - 1);
  return region->size - MIN(region->size, (guint64)region->pages->len * RECORD_PAGE_BYTES);
}

static bool read_memory(Reader *reader, char **words) {
  Sample *sample = reader->sample;
  ReplayRegion region = {0};
  if (bytes_due(sample) || sample->launch.regions->len >= RECORD_MAX_REGIONS || !is_name(words[2]))
    return false;
  bool is_variable = !g_str_equal(words[2], RECORD_NONE);
  if (!read_number(words[0], is_variable ? 0 : LOWEST_ADDRESS, HIGHEST_ADDRESS, &region.address) ||
      !read_number(words[1], 1, RECORD_LAUNCH_BYTES - reader->sample_bytes, &region.size))
    return false;
  reader->sample_bytes += region.size;
  if (is_variable)
    region.symbol = g_strdup(words[2]);
  region.pages = words_new();
  g_array_append_val(sample->launch.regions, region);
  g_ptr_array_add(sample->after, words_new());
  return true;
}

static bool add_page(Reader *reader, const char *name, gsize size, GPtrArray *paths) {
  gsize actual = 0;
  if (!check_object(reader, name, &actual) || actual != size)
    return false;
  g_ptr_array_add(paths, object_path(reader->recording, name));
  return true;
}

static bool read_page(Reader *reader, char **words) {
  Sample *sample = reader->sample;
  gsize size = MIN(bytes_due(sample), RECORD_PAGE_BYTES);
  if (!size)
    return false;
  guint last = sample->launch.regions->len - 1;
  if (!add_page(reader, words[0], size,
                g_array_index(sample->launch.regions, ReplayRegion, last).pages))
    return false;
  if (!g_str_equal(words[1], RECORD_NONE))
    return add_page(reader, words[1], size, sample->after->pdata[last]);
  g_ptr_array_add(sample->after->pdata[last], NULL);
  return true;
}

// The index's lines

static bool read_launch(Reader *reader, char **words) {
  static const LineKind kinds[] = {{"launch", 3, read_head},
                                   {"shape", 11, read_shape},
                                   {"param", 1, read_param},
                                   {"fault", 1, read_fault},
                                   {"memory", 3, read_memory},
                                   {"page", 2, read_page},
                                   {0}};
  if (!is_object(reader, words[0]))
    return false;
  g_autoptr(Sample) sample = g_new0(Sample, 1);
  sample->launch.id = g_strdup(words[0]);
  sample->launch.params = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  sample->launch.regions = g_array_new(FALSE, FALSE, sizeof(ReplayRegion));
  g_array_set_clear_func(sample->launch.regions, region_clear);
  sample->after = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  reader->sample = sample;
  reader->sample_bytes = 0;
  g_autoptr(GBytes) object = recording_object(reader->recording, words[0]);
  g_autofree char *text = text_of(object);
  if (!read_lines(reader, kinds, text) || bytes_due(sample))
    return false;
  if (!sample->kernel || !sample->kernel->ptx)
    return false;
  GPtrArray *samples = sample->kernel->samples;
  g_ptr_array_add(samples, g_steal_pointer(&sample));
  return true;
}

static bool read_kernel(Reader *reader, char **words) {
  bool has_source = !g_str_equal(words[4], RECORD_NONE);
  if (!is_name(words[1]) || !text_has(words[2], "\\Asm_\\d{2,3}\\z"))
    return false;
  if (!is_object(reader, words[0]) || !is_object(reader, words[3]))
    return false;
  if (has_source && !is_object(reader, words[4]))
    return false;
  RecordedKernel *kernel = find_kernel(reader, words[0], words[1]);
  if (kernel->ptx)
    return true;
  kernel->arch = g_strdup(words[2]);
  kernel->ptx = g_strdup(words[3]);
  if (has_source)
    kernel->source = g_strdup(words[4]);
  return true;
}

static bool read_skip(Reader *reader, char **words) {
  for (RecordSkip skip = SKIP_NONE + 1; skip < SKIP_COUNT; skip++) {
    if (!g_str_equal(words[2], skips[skip].word))
      continue;
    find_kernel(reader, words[0], words[1])->skip = skip;
    return is_name(words[1]);
  }
  return false;
}

static bool read_command(Reader *reader, char **words) {
  if (!is_object(reader, words[0]))
    return false;
  GStrv command = recording_words(reader->recording, words[0]);
  g_ptr_array_add(reader->recording->commands, command);
  return g_strv_length(command) >= 2;
}

static bool read_counts(Reader *reader, char **words) {
  return read_number(words[0], 0, G_MAXUINT64, &reader->recording->launches) &&
         read_number(words[1], 0, G_MAXUINT64, &reader->recording->passed_over);
}

// Cuts off the last line, which holds the hash of all before it.
static bool cut_end(char *index) {
  char *end = g_strrstr(index, "\nend ");
  if (!end)
    return false;
  Hash hash = hash_bytes(index, (size_t)(end + 1 - index));
  *end = '\0';
  return g_str_equal(g_strchomp(end + strlen("\nend ")), hash.text);
}

static bool read_index(Reader *reader, char *index) {
  static const LineKind kinds[] = {{"kernel", 5, read_kernel},   {"skip", 3, read_skip},
                                   {"launch", 1, read_launch},   {"command", 1, read_command},
                                   {"launches", 2, read_counts}, {0}};
  if (!cut_end(index)) {
    reader->damage = g_strdup("its index is missing, cut short or changed");
    return false;
  }
  return read_lines(reader, kinds, index + strcspn(index, "\n"));
}

static char *load_index(const char *folder) {
  g_autofree char *path = g_build_filename(folder, RECORDING_INDEX, NULL);
  g_autoptr(GBytes) content = recording_file(path);
  g_autofree char *text = text_of(content);
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return text_replace(valid, "\\r(?=\\n)", "");
}

bool recording_is_at(const char *folder) {
  g_autofree char *index = load_index(folder);
  if (g_str_has_prefix(index, RECORDING_MAGIC))
    return true;
  g_autofree char *path = g_build_filename(folder, "objects", NULL);
  g_autoptr(GDir) objects = g_dir_open(path, 0, NULL);
  const char *first = objects ? g_dir_read_name(objects) : NULL;
  return first && text_has(first, "\\A[0-9a-f]{32}\\z");
}

Recording *recording_open(const char *folder, GError **error) {
  g_autofree char *index = load_index(folder);
  g_autofree char *version = text_find(index, "\\A" RECORDING_MAGIC "(\\d{1,9})$");
  if (version && g_ascii_strtoull(version, NULL, 10) > RECORDING_VERSION) {
    wd_fail(error, WD_ERROR_INPUT,
            "%s is a recording of format %s, and this warpdiff reads format %d; upgrade it", folder,
            version, RECORDING_VERSION);
    return NULL;
  }
  g_autoptr(Recording) recording = g_atomic_rc_box_new0(Recording);
  recording->folder = g_canonicalize_filename(folder, NULL);
  recording->kernels = g_ptr_array_new_with_free_func(kernel_free);
  recording->commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  g_autoptr(GHashTable) kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Reader reader = {recording, kernels, .sizes = sizes};
  if (read_index(&reader, index) && version)
    return g_steal_pointer(&recording);
  g_autofree char *damage = reader.damage;
  wd_fail(error, WD_ERROR_INPUT, "the recording %s is damaged: %s; copy or record it again", folder,
          damage ? damage : "it has a line that makes no sense");
  return NULL;
}
