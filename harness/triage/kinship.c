// Compares the words of keys: "STAGE: SYMPTOM: WORD WORD…".
#include "harness/triage/kinship.h"
#include <glib.h>

#define EVERYDAY "((add|mul|mad|neg|not|logic|shl|shr|minmax|set|selp)\\.(32|64)|cvt\\.\\d+|bra)"
#define NARROW "^(\\w+\\.narrow|(neg|abs|not|add|mul|mad|shl)\\.16)$"
#define BRANCHING ">(bra|set\\.32)$"                       // The pairs that any branch has.
#define COUNTING "^(add|logic)\\.32>(add|logic|set)\\.32$" // Those of a loop's counter.
#define MIN_LOOP_WORDS 4
#define MAX_LENGTH_RATIO 4 // A much longer key may hold a short one by chance.

static bool matches(const char *regex, const char *text) {
  return g_regex_match_simple(regex, text, 0, 0);
}

static bool is_wrong_code(const char *key) {
  return matches("^[\\w-]+: (wrong-value|fault|hang): ", key);
}

static bool is_ptx(const char *key) {
  return is_wrong_code(key) && matches("^(ptxas|driver):", key);
}

static const char *flow_of(const char *key) { return strrchr(key, ':') + 2; }

static GStrv words_of(const char *key) { return g_strsplit(flow_of(key), " ", -1); }

static bool has(char *const *words, const char *word) {
  return g_strv_contains((const char *const *)words, word);
}

// In PTX: two pairs besides those of branches and loops, or one with an unusual instruction. In
// source: a loop of some size.
static bool is_particular(const char *key, GStrv words) {
  if (!is_ptx(key))
    return has(words, "for") && g_strv_length(words) >= MIN_LOOP_WORDS;
  unsigned pairs = 0;
  bool unusual = false, branches = strstr(key, ">bra");
  for (char **word = words; *word; word++) {
    pairs += !matches(">bra$", *word) && !(branches && matches(COUNTING, *word));
    unusual |= !matches("^" EVERYDAY ">" EVERYDAY "$", *word);
  }
  return strchr(key, '>') && (pairs > 1 || unusual);
}

static bool includes(const char *whole, const char *part) {
  g_auto(GStrv) all = words_of(whole), some = words_of(part);
  bool included =
      is_particular(part, some) && g_strv_length(all) <= MAX_LENGTH_RATIO * g_strv_length(some);
  for (char **word = some; *word; word++)
    included &= has(all, *word);
  return included;
}

// Whether nothing but a conversion of integers, or the shift that stands for one, feeds this kind
// of instruction, and no other unusual one feeds anything, as that may be the one at fault.
static bool starts_chain(const char *key, const char *kind) {
  g_autofree char *fed = g_strdup_printf(" (?!(cvt\\.\\d+|shl\\.16)>)[^ ]+>\\Q%s\\E( |$)", kind);
  g_autofree char *rival =
      g_strdup_printf(" (?!(" EVERYDAY "|(set|selp|logic|shl)\\.16|\\Q%s\\E)>)[^ ]+>", kind);
  g_autofree char *feeds = g_strdup_printf(" %s>", kind);
  return strstr(key, feeds) && !matches(fed, key) && !matches(rival, key);
}

static bool share_narrow_start(const char *a, const char *b) {
  g_auto(GStrv) kinds = g_strsplit_set(flow_of(a), " >", -1);
  bool shared = false;
  for (char **kind = kinds; *kind; kind++)
    shared |= matches(NARROW, *kind) && starts_chain(a, *kind) && starts_chain(b, *kind);
  return shared;
}

bool kinship_same_bug(const char *a, const char *b) {
  if (!is_wrong_code(a) || !is_wrong_code(b) || flow_of(a) - a != flow_of(b) - b ||
      strncmp(a, b, (size_t)(flow_of(a) - a)) != 0)
    return false;
  return includes(a, b) || includes(b, a) || (is_ptx(a) && share_narrow_start(a, b));
}

// Its unusual instructions, and its pairs but for those that match `dull`.
static GPtrArray *notable_words(const char *key, const char *dull) {
  GPtrArray *notable = g_ptr_array_new_with_free_func(g_free);
  g_auto(GStrv) words = words_of(key);
  for (char **word = words; *word && !g_str_equal(*word, "from"); word++) {
    if (strchr(*word, '>') && !matches(dull, *word))
      g_ptr_array_add(notable, g_strdup(*word));
    g_auto(GStrv) kinds = g_strsplit(*word, ">", -1);
    for (char **kind = kinds; *kind; kind++)
      if (!matches("^" EVERYDAY "$", *kind))
        g_ptr_array_add(notable, g_strdup(*kind));
  }
  return notable;
}

static bool is_only_a_branch(const char *key) {
  g_autoptr(GPtrArray) notable = notable_words(key, BRANCHING);
  return !notable->len;
}

bool kinship_possible(const char *a, const char *b) {
  if (!is_ptx(a) || !is_ptx(b))
    return true;
  const char *dull = is_only_a_branch(a) || is_only_a_branch(b) ? ">bra$" : BRANCHING;
  g_autoptr(GPtrArray) first = notable_words(a, dull), second = notable_words(b, dull);
  bool shared = false;
  for (unsigned i = 0; i < first->len; i++)
    shared |= g_ptr_array_find_with_equal_func(second, first->pdata[i], g_str_equal, NULL);
  return shared;
}

bool kinship_is_plainer(const char *a, const char *b) {
  g_auto(GStrv) first = words_of(a), second = words_of(b);
  return g_strv_length(first) < g_strv_length(second);
}

char *kinship_constants_differ(const char *a, const char *b) {
  g_auto(GStrv) first = g_strsplit(a, " ", -1), second = g_strsplit(b, " ", -1);
  for (char **word = first; *word; word++) {
    bool constant = **word == '#';
    const char *kind = *word + constant;
    g_autofree char *opposite = g_strconcat(constant ? "" : "#", kind, NULL);
    if (!matches("^" EVERYDAY "$", kind) && has(second, opposite) && !has(second, *word) &&
        !has(first, opposite))
      return g_strconcat(constant ? "a" : "no", " constant feeds ", kind, NULL);
  }
  return NULL;
}
