// warpdiff pack: compiles here, to run on another machine.
#include "harness/base/error.h"
#include "harness/cli/targets.h"
#include "harness/pack/pack.h"

static void print_pack(const Failure *pack, bool json) {
  g_auto(GVariantBuilder) builds = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
  for (guint i = 0; i < pack->test->packed->len; i++) {
    const Step *step = pack->test->packed->pdata[i];
    g_variant_builder_add_parsed(
        &builds, "{'axis': <%s>, 'toolchain': <%s>, 'arch': <%s>, 'build': <%s>, 'note': <%ms>}",
        step->axis, step->toolchain, step->arch, step->name, step->result->detail);
    if (!json && step->result->detail && !g_str_equal(step->axis, AXIS_PASSES))
      g_print("`%s` for %s is recorded as %s: %s\n", step->name, step->arch,
              status_name(step->result->status), step->result->detail);
  }
  if (json)
    cli_print_json(g_variant_new_parsed("{'pack': <%^ay>, 'builds': %v}", pack->test->name,
                                        g_variant_builder_end(&builds)));
  else
    g_print("%s holds %u builds. Run it with `warpdiff bisect` or `warpdiff check`.\n",
            pack->test->name, pack->test->packed->len);
}

// Each once, in lower case. *archs stays NULL if `list` is.
static bool read_archs(const char *list, GStrv *archs, GError **error) {
  if (!list)
    return true;
  g_autofree char *lower = g_ascii_strdown(list, -1);
  *archs = settings_split(lower);
  for (char **arch = *archs; arch && *arch; arch++) {
    if (!config_check_arch(*arch, error)) {
      g_prefix_error(error, "--arch: ");
      return false;
    }
    if (g_strv_contains((const char *const *)arch + 1, *arch))
      return wd_fail(error, WD_ERROR_INPUT, "--arch: %s is given twice", *arch);
  }
  return true;
}

int cmd_pack(int argc, char **argv) {
  static const char *const extras[] = {AXIS_PASSES, NULL};
  g_auto(SettingFlags) flags = {0};
  g_autofree char *output = NULL, *over = NULL, *arch_list = NULL;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The pack to write", "FILE"},
      {"toolchain", 0, 0, G_OPTION_ARG_STRING, &flags.toolchain,
       "The compilers to pack (every one installed)", "T,…"},
      {"arch", 0, 0, G_OPTION_ARG_STRING, &arch_list, "The GPUs to compile for (a bug's, or sm_90)",
       "sm_NN,…"},
      {"over", 0, 0, G_OPTION_ARG_STRING, &over, "Also pack each clang's passes", "passes"},
      {0}};
  const CliCommand command = {
      "TARGET -o FILE",
      "Compiles a bug, a divergence or a case file into one file that needs only a driver.",
      "Examples:\n  warpdiff pack B7 -o b7.pack\n"
      "  warpdiff pack kernel.yaml -o kernel.pack --toolchain nvrtc@all --arch sm_80,sm_90",
      options,
      1,
      1};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  if (!cli_parse(&command, argc, argv, &args, &error))
    return cli_fail(error);
  if (!output) {
    wd_fail(&error, WD_ERROR_INPUT, "name the pack to write with -o FILE");
    return cli_fail(error);
  }
  unsigned extra = 1;
  g_auto(GStrv) archs = NULL;
  if (!settings_choose("--over", over, extras, &extra, &error) ||
      !read_archs(arch_list, &archs, &error))
    return cli_fail(error);
  g_autoptr(Config) config = settings_load(&args, &flags, &error);
  if (!config)
    return cli_fail(error);
  g_autoptr(Store) store = NULL;
  g_autoptr(Failure) failure = targets_load(&args, &store, NULL, &error);
  if (!failure)
    return cli_fail(error);
  g_auto(GStrv) specs = settings_split(flags.toolchain);
  const SweepOptions wanted = {config, extras[extra], (const char *const *)specs,
                               .say = targets_say};
  g_autoptr(Failure) pack =
      pack_write(failure, &wanted, (const char *const *)archs, output, &error);
  if (!pack)
    return cli_fail(error);
  print_pack(pack, args.json);
  return EXIT_CLEAN;
}
