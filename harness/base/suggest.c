// Finds the allowed name that is nearest to a mistyped one.
#include "harness/base/suggest.h"
#include <glib.h>

enum { LONGEST = 40 };

// How many insertions, deletions, changes and swaps of neighbours turn `a` into `b`, ignoring case.
static size_t distance(const char *a, const char *b) {
  size_t m = strlen(a), n = strlen(b), d[LONGEST + 1][LONGEST + 1];
  if (m > LONGEST || n > LONGEST)
    return G_MAXSIZE;
  for (size_t i = 0; i <= m; i++)
    for (size_t j = 0; j <= n; j++) {
      if (i == 0 || j == 0) {
        d[i][j] = i + j;
        continue;
      }
      size_t change = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
      d[i][j] = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + change);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
    }
  return d[m][n];
}

char *suggest_name(const char *word, const char *const *names) {
  const char *best = NULL;
  size_t too_far = strlen(word) < 6 ? 2 : 3;
  for (const char *const *name = names; *name; name++) {
    size_t steps = distance(word, *name);
    if (steps < too_far) {
      best = *name;
      too_far = steps;
    }
  }
  if (best)
    return g_strdup_printf("did you mean \"%s\"?", best);
  g_autofree char *all = g_strjoinv(", ", (char **)names);
  return g_strconcat("expected one of: ", all, NULL);
}
