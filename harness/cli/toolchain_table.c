// Prints the list of toolchains.
#include "harness/cli/toolchain_table.h"
#include "harness/cli/cli.h"

void toolchain_table_print(const Toolchains *set, bool json) {
  const GPtrArray *all = toolchains_all(set);
  if (!json)
    g_print(all->len ? "Toolchains (* is the default of its kind):\n" : "No toolchains found.\n");
  for (guint i = 0; i < all->len; i++) {
    const Toolchain *tool = all->pdata[i];
    gboolean is_default = tool == toolchains_default(set, tool->kind);
    if (json) {
      cli_print_json(g_variant_new_parsed(
          "{'type': <'toolchain'>, 'toolchain': <%s>, 'kind': <%s>, 'version': <%s>, "
          "'path': <%^ay>, 'default': <%b>}",
          tool->name, toolchain_kind_name(tool->kind), tool->version, tool->path, is_default));
    } else {
      g_autofree char *path = g_utf8_make_valid(tool->path, -1);
      g_print("%c %-24s %-11s %s\n", is_default ? '*' : ' ', tool->name, tool->version, path);
    }
  }
}
