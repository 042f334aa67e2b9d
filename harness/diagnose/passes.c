// Searches clang's optional passes, by way of -opt-bisect-limit.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/diagnose/sweep.h"
#include "harness/toolchain/derive.h"

// G_MAXINT itself turns the list of passes off.
enum { EVERY_PASS = G_MAXINT - 1, MOST_TRIES = 64 };

static Step *at_limit(Sweep *sweep, const Step *whole, int limit) {
  g_autofree char *option = g_strdup_printf("-opt-bisect-limit=%d", limit);
  g_autoptr(Build) build =
      build_with_front_flags(whole->build, (const char *[]){"-mllvm", option, NULL});
  Step *step = sweep_step(sweep, AXIS_PASSES, whole->toolchain, build);
  step->limit = limit;
  return step;
}

// A step for each limit from 0, none compiled yet.
static GPtrArray *all_limits(Sweep *sweep, const Step *whole, GError **error) {
  Step *listing = at_limit(sweep, whole, EVERY_PASS);
  if (!step_compile(listing, sweep->test, &sweep->runner, error))
    return NULL;
  g_auto(GStrv) names =
      text_find_all(listing->log ? listing->log : "", "^BISECT: running pass \\(\\d+\\) (.*)");
  if (!*names && listing->result->status != STATUS_COMPILER_CRASH) {
    wd_fail(error, WD_ERROR_UNTESTED, "`%s` lists no passes%s%s; try `--over clang`", whole->name,
            listing->result->detail ? ": " : "",
            listing->result->detail ? listing->result->detail : "");
    return NULL;
  }
  GPtrArray *limits = g_ptr_array_new();
  for (int limit = 0; limit == 0 || names[limit - 1]; limit++) {
    Step *step = at_limit(sweep, whole, limit);
    if (limit > 0)
      text_set(&step->pass, "%s", names[limit - 1]);
    g_ptr_array_add(limits, step);
  }
  return limits;
}

static GPtrArray *packed_limits(const Sweep *sweep, const Step *whole, GError **error) {
  g_autoptr(GPtrArray) limits = sweep_packed(sweep, AXIS_PASSES);
  for (guint i = limits->len; i-- > 0;)
    if (!g_str_equal(((Step *)limits->pdata[i])->toolchain, whole->toolchain))
      g_ptr_array_remove_index(limits, i);
  if (limits->len)
    return g_steal_pointer(&limits);
  wd_fail(error, WD_ERROR_UNTESTED, "%s holds no passes of %s; pack it again with `--over passes`",
          sweep->test->name, whole->toolchain);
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
  const Step *first = limits->pdata[good + 1], *last = limits->pdata[bad];
  if (!last->pass)
    return g_strdup(BISECT_BEFORE_PASSES);
  if (first == last)
    return g_strdup(last->pass);
  return g_strdup_printf("%s, or an earlier step from limit %d on, which cannot be tested",
                         last->pass, first->limit);
}

bool passes_search(Sweep *sweep, const Step *whole, Bisection *bisection, GError **error) {
  g_autoptr(GPtrArray) limits =
      sweep->test->packed ? packed_limits(sweep, whole, error) : all_limits(sweep, whole, error);
  if (!limits)
    return false;
  g_autofree bool *seen = g_new0(bool, limits->len);
  int count = (int)limits->len, good = -1, bad = count;
  for (int tries = 0, index = count - 1; index >= 0 && tries < MOST_TRIES; tries++) {
    if (!sweep_try_one(sweep, limits->pdata[index], error))
      return false;
    seen[index] = true;
    Grade result = sweep_grade(sweep, limits->pdata[index]);
    good = result == GRADE_GOOD ? index : good;
    bad = result == GRADE_BAD ? index : bad;
    if (bad == count)
      return wd_fail(error, WD_ERROR_UNTESTED,
                     "`%s` does not fail that way while its passes are counted; try `--over clang`",
                     whole->name);
    index = seen[0] ? next_index(seen, good, bad) : 0;
  }
  for (int i = 0; i < count; i++)
    if (seen[i])
      bisection_add(bisection, sweep, limits->pdata[i]);
  bisection->pass = name_pass(limits, good, bad);
  return true;
}

static bool same_code(const Step *a, const Step *b) {
  if (!a->artifact || !b->artifact)
    return !a->artifact && !b->artifact && g_strcmp0(a->result->detail, b->result->detail) == 0;
  const Compiled *x = a->artifact->compiled, *y = b->artifact->compiled;
  return x->ptx ? g_bytes_equal(x->ptx, y->ptx) : g_bytes_equal(x->image.code, y->image.code);
}

// Where the code is the same at both ends, it is taken to be so all the way.
static bool keep_changes(Sweep *sweep, Step **limits, guint low, guint high, GPtrArray *kept,
                         GError **error) {
  if (!step_compile(limits[low], sweep->test, &sweep->runner, error) ||
      !step_compile(limits[high], sweep->test, &sweep->runner, error))
    return false;
  if (same_code(limits[low], limits[high]))
    return true;
  if (high == low + 1) {
    g_ptr_array_add(kept, limits[high]);
    return true;
  }
  guint middle = (low + high) / 2;
  return keep_changes(sweep, limits, low, middle, kept, error) &&
         keep_changes(sweep, limits, middle, high, kept, error);
}

bool passes_list(Sweep *sweep, const Step *whole, GPtrArray *kept, GError **error) {
  g_autoptr(GPtrArray) limits = all_limits(sweep, whole, error);
  if (!limits)
    return false;
  g_ptr_array_add(kept, limits->pdata[0]);
  return keep_changes(sweep, (Step **)limits->pdata, 0, limits->len - 1, kept, error);
}
