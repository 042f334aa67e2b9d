// Reads a module's .file and .loc directives, and its calls.
#include "ptx/place.h"
#include "ptx/graph.h"
#include "ptx/token.h"

enum { MOST_CALLS = 64 };

struct PtxPlaces {
  GHashTable *files;   // By number.
  GHashTable *inlined; // By location: that of the call, where it was inlined.
  GHashTable *callers; // By a function's name: the first function that calls it.
};

static void add_file(PtxPlaces *places, const char *directive) {
  PtxToken word = ptx_token_first(directive), number = ptx_token_next(word);
  PtxToken name = ptx_token_next(number);
  if (!ptx_token_is(word, ".file") || name.kind != PTX_TOKEN_STRING)
    return;
  g_autofree char *quoted = g_strndup(name.start + 1, (gsize)(name.end - name.start - 2));
  g_hash_table_insert(places->files, GUINT_TO_POINTER(g_ascii_strtoull(number.start, NULL, 10)),
                      g_strcompress(quoted));
}

// `seen` has the latest location for each "file line column".
static void add_location(PtxPlaces *places, const PtxStatement *statement, GHashTable *seen) {
  const char *call = strstr(statement->location.inlining, "inlined_at ");
  if (call)
    g_hash_table_insert(places->inlined, (void *)statement,
                        g_hash_table_lookup(seen, call + strlen("inlined_at ")));
  char *key = g_strdup_printf("%u %u %u", statement->location.file, statement->location.line,
                              statement->location.column);
  g_hash_table_insert(seen, key, (void *)statement);
}

static void add_function(PtxPlaces *places, const PtxFunction *function) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind == PTX_LOCATION)
      add_location(places, statement, seen);
    if (statement->kind != PTX_INSTRUCTION || !ptx_is_one_of(&statement->instruction, "call"))
      continue;
    unsigned target = ptx_result_count(&statement->instruction);
    if (target >= statement->instruction.count)
      continue;
    const char *callee = statement->instruction.operands[target].text;
    if (!g_str_equal(callee, function->name) && !g_hash_table_contains(places->callers, callee))
      g_hash_table_insert(places->callers, (char *)callee, (void *)function);
  }
}

PtxPlaces *ptx_places_new(const PtxModule *module) {
  PtxPlaces *places = g_new(PtxPlaces, 1);
  *places = (PtxPlaces){g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        g_hash_table_new(NULL, NULL), g_hash_table_new(g_str_hash, g_str_equal)};
  for (unsigned i = 0; i < module->statements->len; i++) {
    const PtxStatement *statement = module->statements->pdata[i];
    if (statement->kind == PTX_DIRECTIVE)
      add_file(places, statement->text);
    else if (statement->kind == PTX_FUNCTION)
      add_function(places, statement->function);
  }
  return places;
}

void ptx_places_free(PtxPlaces *places) {
  if (!places)
    return;
  g_hash_table_unref(places->files);
  g_hash_table_unref(places->inlined);
  g_hash_table_unref(places->callers);
  g_free(places);
}

static const char *file_of(const PtxPlaces *places, const PtxStatement *location) {
  return g_hash_table_lookup(places->files, GUINT_TO_POINTER(location->location.file));
}

static bool is_installed(const char *file) {
  return g_regex_match_simple(
      "^/usr/|/(?:site|dist)-packages/|/(?:cuda[^/]*|targets)/(?:.*/)?include/", file, G_REGEX_RAW,
      0);
}

const char *ptx_places_source(const PtxPlaces *places, const PtxStatement *location,
                              unsigned *line) {
  for (unsigned calls = 0; calls < MOST_CALLS; calls++) {
    const PtxStatement *call = g_hash_table_lookup(places->inlined, location);
    const char *file = file_of(places, location);
    if (!call || (file && !is_installed(file)))
      break;
    location = call;
  }
  *line = location->location.line;
  if (!*line)
    return NULL;
  return file_of(places, location);
}

const PtxFunction *ptx_places_kernel(const PtxPlaces *places, const PtxFunction *function) {
  const PtxFunction *caller = function;
  for (unsigned calls = 0; caller && calls < MOST_CALLS; calls++) {
    if (caller->is_kernel)
      return caller;
    caller = g_hash_table_lookup(places->callers, caller->name);
  }
  return function;
}
