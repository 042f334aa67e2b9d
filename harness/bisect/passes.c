// Searches clang's optional passes, by way of -opt-bisect-limit.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/bisect/hunt.h"

// G_MAXINT itself turns the list of passes off.
enum { EVERY_PASS = G_MAXINT - 1, MOST_TRIES = 64 };

static Attempt *at_limit(Hunt *hunt, const Attempt *whole, int limit) {
  const Build *like = whole->build;
  g_autoptr(GPtrArray) flags = words_new();
  words_add(flags, (const char *const *)like->front.flags);
  WORDS_ADD(flags, "-mllvm");
  text_add(flags, "-opt-bisect-limit=%d", limit);
  g_autoptr(Build) build = build_new(like->front.tool, words_get(flags), like->assembler.tool,
                                     (const char *const *)like->assembler.flags);
  Attempt *attempt = hunt_attempt(hunt, AXIS_PASSES, whole->toolchain, build);
  attempt->limit = limit;
  return attempt;
}

static bool compile(Hunt *hunt, Attempt *attempt, GError **error) {
  return attempt->tried || target_compile(hunt->target, &hunt->rig, attempt, error);
}

// An attempt for each limit from 0, none compiled yet.
static GPtrArray *all_limits(Hunt *hunt, const Attempt *whole, GError **error) {
  Attempt *listing = at_limit(hunt, whole, EVERY_PASS);
  if (!compile(hunt, listing, error))
    return NULL;
  g_auto(GStrv) names =
      text_find_all(listing->log ? listing->log : "", "^BISECT: running pass \\(\\d+\\) (.*)");
  if (!*names && listing->symptom != SYMPTOM_COMPILER_CRASH) {
    wd_fail(error, WD_ERROR_UNTESTED, "`%s` lists no passes%s%s; try `--over clang`", whole->name,
            listing->detail ? ": " : "", listing->detail ? listing->detail : "");
    return NULL;
  }
  GPtrArray *limits = g_ptr_array_new();
  for (int limit = 0; limit == 0 || names[limit - 1]; limit++) {
    Attempt *attempt = at_limit(hunt, whole, limit);
    record_set(&attempt->pass, limit ? names[limit - 1] : NULL);
    g_ptr_array_add(limits, attempt);
  }
  return limits;
}

static GPtrArray *packed_limits(const Hunt *hunt, const Attempt *whole, GError **error) {
  g_autoptr(GPtrArray) limits = hunt_packed(hunt, AXIS_PASSES);
  for (guint i = limits->len; i-- > 0;)
    if (!g_str_equal(((Attempt *)limits->pdata[i])->toolchain, whole->toolchain))
      g_ptr_array_remove_index(limits, i);
  if (limits->len)
    return g_steal_pointer(&limits);
  wd_fail(error, WD_ERROR_UNTESTED, "%s holds no passes of %s; pack it again with `--over passes`",
          hunt->target->name, whole->toolchain);
  return NULL;
}

// The untried index nearest to the middle of the two, and strictly between them, or -1.
static int next_index(const bool *seen, int good, int bad) {
  int middle = (good + bad) / 2, best = -1;
  for (int i = good + 1; i < bad; i++)
    if (!seen[i] && (best < 0 || ABS(i - middle) < ABS(best - middle)))
      best = i;
  return best;
}

static char *name_pass(const GPtrArray *limits, int good, int bad) {
  const Attempt *first = limits->pdata[good + 1], *last = limits->pdata[bad];
  if (!last->pass)
    return g_strdup(BISECT_BEFORE_PASSES);
  if (first == last)
    return g_strdup(last->pass);
  return g_strdup_printf("%s, or an earlier step from limit %d on, which cannot be tested",
                         last->pass, first->limit);
}

bool passes_search(Hunt *hunt, const Attempt *whole, Bisection *bisection, GError **error) {
  g_autoptr(GPtrArray) limits =
      hunt->target->packed ? packed_limits(hunt, whole, error) : all_limits(hunt, whole, error);
  if (!limits)
    return false;
  g_autofree bool *seen = g_new0(bool, limits->len);
  int count = (int)limits->len, good = -1, bad = count;
  for (int tries = 0, index = count - 1; index >= 0 && tries < MOST_TRIES; tries++) {
    if (!hunt_try_one(hunt, limits->pdata[index], error))
      return false;
    seen[index] = true;
    BisectResult result = hunt_grade(hunt, limits->pdata[index]);
    good = result == BISECT_GOOD ? index : good;
    bad = result == BISECT_BAD ? index : bad;
    if (bad == count)
      return wd_fail(error, WD_ERROR_UNTESTED,
                     "`%s` does not fail that way while its passes are counted; try `--over clang`",
                     whole->name);
    index = seen[0] ? next_index(seen, good, bad) : 0;
  }
  for (int i = 0; i < count; i++)
    if (seen[i])
      bisection_add(bisection, hunt, limits->pdata[i]);
  bisection->pass = name_pass(limits, good, bad);
  return true;
}

static bool same_code(const Attempt *a, const Attempt *b) {
  if (!a->artifact || !b->artifact)
    return !a->artifact && !b->artifact && g_strcmp0(a->detail, b->detail) == 0;
  const Compiled *x = a->artifact->compiled, *y = b->artifact->compiled;
  return x->ptx ? g_bytes_equal(x->ptx, y->ptx) : g_bytes_equal(x->image.code, y->image.code);
}

// Where the code is the same at both ends, it is taken to be so all the way.
static bool keep_changes(Hunt *hunt, Attempt **limits, guint low, guint high, GPtrArray *kept,
                         GError **error) {
  if (!compile(hunt, limits[low], error) || !compile(hunt, limits[high], error))
    return false;
  if (same_code(limits[low], limits[high]))
    return true;
  if (high == low + 1) {
    g_ptr_array_add(kept, limits[high]);
    return true;
  }
  guint middle = (low + high) / 2;
  return keep_changes(hunt, limits, low, middle, kept, error) &&
         keep_changes(hunt, limits, middle, high, kept, error);
}

bool passes_list(Hunt *hunt, const Attempt *whole, GPtrArray *kept, GError **error) {
  g_autoptr(GPtrArray) limits = all_limits(hunt, whole, error);
  if (!limits)
    return false;
  g_ptr_array_add(kept, limits->pdata[0]);
  return keep_changes(hunt, (Attempt **)limits->pdata, 0, limits->len - 1, kept, error);
}
