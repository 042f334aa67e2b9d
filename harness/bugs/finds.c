// Reads the finds that are built into the program.
#include "harness/bugs/finds.h"
#include "generators/lang/embed.h"
#include "harness/bugs/signature.h"

#define DIGEST_LENGTH 10

// The Makefile writes it into the build folder: each file, after a line "//# PATH".
EMBED(catalogue_finds, "catalogue-finds.txt");

char *finds_digest(const char *text) {
  g_autofree char *versioned = g_strconcat(G_STRINGIFY(SIGNATURE_VERSION) " ", text, NULL);
  g_autofree char *whole = g_compute_checksum_for_string(G_CHECKSUM_SHA1, versioned, -1);
  return g_strndup(whole, DIGEST_LENGTH);
}

static Find *read_find(const char *file, char *record) {
  g_auto(GStrv) lines = g_strsplit(g_strchomp(record), "\n", 2);
  g_auto(GStrv) fields = g_strsplit(lines[0], " | ", 4);
  if (g_strv_length(fields) != 4 || !lines[1] || !status_fails(status_find(fields[2])))
    g_error("warpdiff was built with a faulty find in %s: %s", file, lines[0]);
  Find find = {g_strdup(file), g_strdup(fields[0]), g_strdup(fields[1]), status_find(fields[2]),
               .detail = g_strdup(fields[3])};
  const char *body = lines[1];
  if (g_str_has_prefix(body, "build ")) {
    body += strlen("build ");
    find.build = g_strndup(body, strcspn(body, "\n"));
    body += strlen(find.build);
    body += strspn(body, "\n");
  } else {
    find.build = g_strdup(FINDS_USUAL_BUILD);
  }
  find.kernel = g_strconcat(body, "\n", NULL);
  find.digest = finds_digest(record + strlen(find.cause));
  return g_memdup2(&find, sizeof find);
}

static void add_finds(const char *path, const char *text, void *finds) {
  g_autofree char *lines = g_strconcat("\n", text, NULL);
  g_auto(GStrv) records = g_strsplit(lines, "\n== ", -1);
  for (char **record = records + 1; *record; record++)
    g_ptr_array_add(finds, read_find(path, *record));
}

static void *read_finds(void *unused G_GNUC_UNUSED) {
  GPtrArray *finds = g_ptr_array_new();
  embed_each_part(catalogue_finds, add_finds, finds);
  return finds;
}

const GPtrArray *finds_all(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, read_finds, NULL);
}
