// Sets apart what device printf wrote, and leaves out timings.
#include "harness/run/printout.h"
#include "harness/base/text.h"

enum { QUOTED_BYTES = 160, TIMINGS_SHOWN = 3 };

struct PrintoutRules {
  GRWLock lock;
  GPtrArray *formats;  // As regular expressions.
  GRegex *printed;     // Matches any of them. NULL if there are none.
  bool prints_parts;   // One of them does not end its line.
  GHashTable *timings; // The place of each number that varies; see place_of.
  GPtrArray *examples; // The lines that have them, with those left out.
  char *ignored_file;  // One that is not compared because of its name, or NULL.
};

PrintoutRules *printout_rules_new(void) {
  PrintoutRules *rules = g_new0(PrintoutRules, 1);
  g_rw_lock_init(&rules->lock);
  rules->formats = words_new();
  rules->timings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  rules->examples = words_new();
  return rules;
}

void printout_rules_free(PrintoutRules *rules) {
  g_rw_lock_clear(&rules->lock);
  g_ptr_array_unref(rules->formats);
  g_clear_pointer(&rules->printed, g_regex_unref);
  g_hash_table_unref(rules->timings);
  g_ptr_array_unref(rules->examples);
  g_free(rules->ignored_file);
  g_free(rules);
}

// Device printf

static const char *conversion_pattern(char letter) {
  if (strchr("diuo", letter))
    return "[-+]?\\d+";
  if (strchr("xXp", letter))
    return "(?:(?:0[xX])?[[:xdigit:]]+|\\(nil\\))";
  if (strchr("eEfFgGaA", letter))
    return "[-+]?(?i:nan|inf|0x[\\w.]+[-+]\\d+|[\\d.]+(?:e[-+]\\d+)?)";
  if (letter == '%')
    return "%";
  return letter == 'c' ? "(?s:.)" : ".*?";
}

// Only a conversion with a width takes spaces. Any other leaves them to the text around it.
static void append_conversion(GString *pattern, const char *conversion) {
  const char *value = conversion_pattern(conversion[strlen(conversion) - 1]);
  if (text_has(conversion, "^[^.]*[ 1-9*]"))
    g_string_append_printf(pattern, " *%s *?", value);
  else
    g_string_append(pattern, value);
}

static char *format_pattern(const char *format) {
  g_auto(GStrv) parts = g_regex_split(text_regex("%([-+ #0-9*.]*[hlzjtL]*[a-zA-Z%])"), format, 0);
  GString *pattern = g_string_new(NULL);
  for (guint i = 0; parts[i]; i += 2) {
    g_autofree char *literal = g_regex_escape_string(parts[i], -1);
    g_string_append(pattern, literal);
    if (!parts[i + 1])
      break;
    append_conversion(pattern, parts[i + 1]);
  }
  return g_string_free(pattern, FALSE);
}

static int longest_first(const void *a, const void *b) {
  const char *first = *(char *const *)a, *second = *(char *const *)b;
  return (int)strlen(second) - (int)strlen(first);
}

void printout_learn_formats(PrintoutRules *rules, const GPtrArray *formats) {
  g_autoptr(GRWLockWriterLocker) locked = g_rw_lock_writer_locker_new(&rules->lock);
  guint before = rules->formats->len;
  for (guint i = 0; i < formats->len; i++) {
    g_autofree char *pattern = format_pattern(formats->pdata[i]);
    rules->prints_parts |= *pattern && !g_str_has_suffix(formats->pdata[i], "\n");
    if (*pattern && !g_ptr_array_find_with_equal_func(rules->formats, pattern, g_str_equal, NULL))
      WORDS_ADD(rules->formats, pattern);
  }
  if (rules->formats->len == before)
    return;
  g_ptr_array_sort(rules->formats, longest_first);
  g_autofree char *any = g_strjoinv("|", (char **)words_get(rules->formats));
  g_clear_pointer(&rules->printed, g_regex_unref);
  rules->printed = g_regex_new(any, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
}

bool printout_has_formats(PrintoutRules *rules) {
  g_autoptr(GRWLockReaderLocker) locked = g_rw_lock_reader_locker_new(&rules->lock);
  return rules->printed != NULL;
}

bool printout_has_whole_lines(PrintoutRules *rules) {
  g_autoptr(GRWLockReaderLocker) locked = g_rw_lock_reader_locker_new(&rules->lock);
  return rules->printed && !rules->prints_parts;
}

// The length of the printf's text that starts at `at`, or 0 if none does.
static size_t printed_length(const GRegex *printed, const char *text, size_t size, size_t at) {
  g_autoptr(GMatchInfo) match = NULL;
  int end = (int)at;
  if (g_regex_match_full(printed, text, (gssize)size, (int)at, G_REGEX_MATCH_NOTEMPTY, &match,
                         NULL))
    g_match_info_fetch_pos(match, 0, NULL, &end);
  return (size_t)end - at;
}

// The length of the host's text that starts at `at`. It is the rest of the line, unless threads go
// on with that line, as in "values: 2 0 1". One piece alone has no order, so it takes two.
static size_t host_length(const GRegex *printed, const char *text, size_t size, size_t at) {
  size_t end = at + 1;
  for (; end < size && text[end - 1] != '\n'; end++) {
    size_t length = printed_length(printed, text, size, end);
    if (length && printed_length(printed, text, size, end + length))
      break;
  }
  return end - at;
}

// The host's text in order, and then the device's pieces, sorted and a line each.
static char *set_apart_printf(const GRegex *printed, const char *text) {
  if (!printed)
    return g_strdup(text);
  GString *settled = g_string_new(NULL);
  g_autoptr(GPtrArray) pieces = words_new();
  size_t size = strlen(text);
  for (size_t at = 0, length; at < size; at += length) {
    length = printed_length(printed, text, size, at);
    if (length) {
      text_add(pieces, "%.*s", (int)length, text + at);
      continue;
    }
    length = host_length(printed, text, size, at);
    g_string_append_len(settled, text + at, (gssize)length);
  }
  g_ptr_array_sort(pieces, words_compare);
  for (guint i = 0; i < pieces->len; i++) {
    g_string_append(settled, pieces->pdata[i]);
    if (!g_str_has_suffix(pieces->pdata[i], "\n"))
      g_string_append_c(settled, '\n');
  }
  return g_string_free(settled, FALSE);
}

// Timings

#define CLOCK                                                                                      \
  "\\d{4}-\\d\\d-\\d\\d(?:[T ]\\d\\d:\\d\\d[\\d:.,]*)?|\\d+:\\d\\d(?::\\d\\d)?(?:[.,]\\d+)?"
// Not the label in "max 7 min 3".
#define MINUTES "min(?! *[:=]| +[-.\\d]++(?! ?s))"
#define UNIT                                                                                       \
  "(?:[mnu]|\xC2\xB5|\xCE\xBC|milli|micro|nano)?(?:s|secs?|seconds?)|" MINUTES                     \
  "|cycles|ticks|clocks|fps|"                                                                      \
  "[kmgt]?(?:fl)?ops|[kmgt]?bps|[\\w/]*/(?:s|sec|second)|s/it"
// Splitting by this gives the text before a number, the number, and its unit or nothing.
static const char NUMBER[] = "(?i)(" CLOCK "|(?<![a-z_\\d.])\\d+(?:[.,]\\d+)?(?:e[-+]?\\d+)?)"
                             "( ?(?:" UNIT ")(?![a-z_=])|)";
static const char TIME_WORDS[] =
    "(?i)time(?!s\\b|step|out)|elapsed|took|duration|latency|speed|throughput|bandwidth|flop|"
    "cycles|"
    "/s(?:ec)?\\b|per.sec|(?<![a-z])(?:[mnu]s|[mu]?secs?|\\w*seconds)(?![a-z])|[[(]s[])]";
static const char BETWEEN_CELLS[] = "\\s*[,;|\\t]\\s*|(?<=\\S)\\s{2,}";

// The lines of a text. They must be looked at in order, and most never are.
typedef struct {
  GStrv all;
  guint count;
  const char *header; // That of the line `passed`.
  guint passed;
} Lines;

static void lines_clear(Lines *lines) { g_strfreev(lines->all); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

// A progress bar draws itself again after each carriage return, as often as time allows. In binary
// data, such as an image, that byte is like any other.
static char *last_drawn(const char *text) {
  if (text_has(text, "[\\x01-\\x06\\x10-\\x1a]|\xEF\xBF\xBD"))
    return g_strdup(text);
  return text_replace(text, "^.*\\r(?=.)", "");
}

static Lines lines_split(const PrintoutRules *rules, const char *text) {
  g_autofree char *shown = last_drawn(text);
  g_autofree char *ordered = set_apart_printf(rules->printed, shown);
  GStrv all = g_strsplit_set(ordered, "\n", -1);
  return (Lines){all, g_strv_length(all), .header = ""};
}

// The last line before this one that has no numbers, or "".
static const char *lines_header(Lines *lines, guint index) {
  for (guint i = index; i > lines->passed; i--) {
    const char *earlier = lines->all[i - 1];
    if (!text_has(earlier, NUMBER) && text_has(earlier, "\\w")) {
      lines->header = earlier;
      break;
    }
  }
  lines->passed = index;
  return lines->header;
}

// A line, cut at its numbers.
typedef struct {
  Lines *lines;
  guint index;
  GStrv parts;
  guint numbers;
} Line;

static void line_clear(Line *line) { g_strfreev(line->parts); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Line, line_clear)

static Line line_cut(Lines *lines, guint index) {
  GStrv parts = g_regex_split(text_regex(NUMBER), lines->all[index], 0);
  return (Line){lines, index, parts, g_strv_length(parts) / 3};
}

static const char *text_before(const Line *line, guint number) { return line->parts[3 * number]; }
static const char *digits_of(const Line *line, guint number) { return line->parts[3 * number + 1]; }
static const char *unit_of(const Line *line, guint number) { return line->parts[3 * number + 2]; }

static bool column_is_timing(const Line *line, guint number) {
  const char *header = lines_header(line->lines, line->index);
  if (!text_has(header, TIME_WORDS))
    return false;
  g_autoptr(GString) start = g_string_new(NULL);
  for (guint i = 0; i <= 3 * number + 1; i++)
    g_string_append(start, line->parts[i]);
  g_auto(GStrv) cells = g_regex_split(text_regex(BETWEEN_CELLS), start->str, 0);
  g_auto(GStrv) titles = g_regex_split(text_regex(BETWEEN_CELLS), header, 0);
  guint column = g_strv_length(cells) - 1;
  return column < g_strv_length(titles) && text_has(titles[column], TIME_WORDS);
}

static bool looks_like_timing(const Line *line, guint number) {
  return *unit_of(line, number) || text_has(digits_of(line, number), ":|\\d-\\d") ||
         text_has(text_before(line, number), TIME_WORDS) || column_is_timing(line, number);
}

// The line with `mask` for each number that `left_out` marks, or for all if that is NULL. Columns
// are padded to fit their numbers, so the spaces are evened out too.
static char *line_join(const Line *line, const bool *left_out, const char *mask) {
  g_autoptr(GString) text = g_string_new(text_before(line, 0));
  for (guint i = 0; i < line->numbers; i++) {
    if (!left_out || left_out[i])
      g_string_append(text, mask);
    else
      g_string_append_printf(text, "%s%s", digits_of(line, i), unit_of(line, i));
    g_string_append(text, text_before(line, i + 1));
  }
  return g_strstrip(text_replace(text->str, "\\s+", " "));
}

// "1 sum # took #" for the second number of "sum 7 took 0.31 ms".
static char *place_of(const Line *line, guint number) {
  g_autofree char *shape = line_join(line, NULL, "#");
  return g_strdup_printf("%u %s", number, shape);
}

static char *without_timings(const PrintoutRules *rules, const Line *line,
                             PrintoutTimings timings) {
  g_autofree bool *left_out = g_new0(bool, line->numbers + 1);
  bool any = false;
  for (guint i = 0; i < line->numbers; i++) {
    if (!looks_like_timing(line, i))
      continue;
    g_autofree char *place = place_of(line, i);
    left_out[i] = timings == PRINTOUT_ALL_TIMINGS || g_hash_table_contains(rules->timings, place);
    any |= left_out[i];
  }
  return any ? line_join(line, left_out, "<time>") : NULL;
}

static void learn_line(PrintoutRules *rules, const Line *first, const Line *second) {
  bool learnt = false;
  for (guint i = 0; first->numbers == second->numbers && i < first->numbers; i++) {
    bool varies = !g_str_equal(digits_of(first, i), digits_of(second, i));
    if (varies && looks_like_timing(first, i))
      learnt |= g_hash_table_add(rules->timings, place_of(first, i));
  }
  if (learnt)
    g_ptr_array_add(rules->examples, without_timings(rules, first, PRINTOUT_LEARNT_TIMINGS));
}

void printout_learn_timings(PrintoutRules *rules, const char *first, const char *second) {
  if (g_str_equal(first, second))
    return;
  g_autoptr(GRWLockWriterLocker) locked = g_rw_lock_writer_locker_new(&rules->lock);
  g_auto(Lines) a = lines_split(rules, first);
  g_auto(Lines) b = lines_split(rules, second);
  for (guint i = 0; i < MIN(a.count, b.count); i++) {
    if (g_str_equal(a.all[i], b.all[i]))
      continue;
    g_auto(Line) one = line_cut(&a, i);
    g_auto(Line) other = line_cut(&b, i);
    learn_line(rules, &one, &other);
  }
}

void printout_note_ignored(PrintoutRules *rules, const char *file) {
  g_autoptr(GRWLockWriterLocker) locked = g_rw_lock_writer_locker_new(&rules->lock);
  if (!rules->ignored_file)
    rules->ignored_file = g_utf8_make_valid(file, -1);
}

void printout_explain(PrintoutRules *rules, GPtrArray *sentences) {
  g_autoptr(GRWLockReaderLocker) locked = g_rw_lock_reader_locker_new(&rules->lock);
  g_autoptr(GPtrArray) shown = words_new();
  for (guint i = 0; i < MIN(rules->examples->len, TIMINGS_SHOWN); i++)
    text_add(shown, "\"%s\"", (char *)rules->examples->pdata[i]);
  if (rules->examples->len > TIMINGS_SHOWN)
    text_add(shown, "%u more", rules->examples->len - TIMINGS_SHOWN);
  g_autofree char *list = text_list(shown);
  if (shown->len)
    text_add(sentences, "Times and rates that vary from run to run are left out: %s.", list);
  if (rules->ignored_file)
    text_add(sentences, "Files whose names are to be ignored are left out, such as %s.",
             rules->ignored_file);
}

// Comparing

static char *settle_line(const PrintoutRules *rules, Lines *lines, guint index,
                         PrintoutTimings timings) {
  if (timings == PRINTOUT_LEARNT_TIMINGS && g_hash_table_size(rules->timings) == 0)
    return g_strdup(lines->all[index]);
  g_auto(Line) line = line_cut(lines, index);
  char *masked = without_timings(rules, &line, timings);
  if (masked)
    return masked;
  return g_strdup(lines->all[index]);
}

// With its line's end, if it has one. Past the last line it is empty.
static char *settle_whole_line(const PrintoutRules *rules, Lines *lines, guint index,
                               PrintoutTimings timings) {
  if (index >= lines->count)
    return g_strdup("");
  char *settled = settle_line(rules, lines, index, timings);
  if (index + 1 < lines->count)
    text_set(&settled, "%s\n", settled);
  return settled;
}

char *printout_settle(PrintoutRules *rules, const char *text, PrintoutTimings timings) {
  g_autoptr(GRWLockReaderLocker) locked = g_rw_lock_reader_locker_new(&rules->lock);
  g_auto(Lines) lines = lines_split(rules, text);
  GString *settled = g_string_new(NULL);
  for (guint i = 0; i < lines.count; i++) {
    g_autofree char *line = settle_whole_line(rules, &lines, i, timings);
    g_string_append(settled, line);
  }
  return g_string_free(settled, FALSE);
}

// Of a long line, the part around `at`.
static char *quote_line(const char *line, size_t at) {
  if (!*line)
    return g_strdup("nothing");
  const char *before = "";
  if (at > QUOTED_BYTES / 2) {
    line += at - QUOTED_BYTES / 4;
    before = "…";
  }
  size_t length = MIN(strcspn(line, "\n"), QUOTED_BYTES);
  g_autofree char *cut = g_utf8_make_valid(line, (gssize)length);
  return g_strdup_printf("\"%s%s\"", before, cut);
}

char *printout_describe(PrintoutRules *rules, const char *what, const char *actual,
                        const char *wanted, PrintoutTimings timings) {
  if (g_str_equal(actual, wanted))
    return NULL;
  g_autoptr(GRWLockReaderLocker) locked = g_rw_lock_reader_locker_new(&rules->lock);
  g_auto(Lines) ours = lines_split(rules, actual);
  g_auto(Lines) theirs = lines_split(rules, wanted);
  guint common = MIN(ours.count, theirs.count);
  for (guint i = 0; i < MAX(ours.count, theirs.count); i++) {
    if (i + 1 < common && g_str_equal(ours.all[i], theirs.all[i]))
      continue;
    g_autofree char *a = settle_whole_line(rules, &ours, i, timings);
    g_autofree char *b = settle_whole_line(rules, &theirs, i, timings);
    if (g_str_equal(a, b))
      continue;
    size_t at = 0;
    while (a[at] == b[at])
      at++;
    g_autofree char *got = quote_line(a, at), *due = quote_line(b, at);
    return g_strdup_printf("%s has %s instead of %s", what, got, due);
  }
  return NULL;
}
