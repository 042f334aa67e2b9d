// warpdiff gen: prints generated kernels.
#include "generators/lang/print.h"
#include "generators/lang/text.h"
#include "harness/base/error.h"
#include "harness/base/suggest.h"
#include "harness/cli/settings.h"

// The dialects, in the order of Dialect, and then the stored form.
static const char *const formats[] = {"cuda", "clang", "host", "stored", NULL};

static char *render(const Kernel *kernel, guint64 seed, unsigned format) {
  if (format > DIALECT_HOST)
    return text_write(kernel);
  g_autofree char *source = print_unit(&kernel, 1, format);
  return g_strdup_printf("// Seed %" G_GUINT64_FORMAT ", family %s, %u operations.\n"
                         "// Launch: grid (%u, %u, %u), block (%u, %u, %u).\n%s",
                         seed, kernel->family, kernel_ops(kernel), kernel->grid[0], kernel->grid[1],
                         kernel->grid[2], kernel->block[0], kernel->block[1], kernel->block[2],
                         source);
}

int cmd_gen(int argc, char **argv) {
  g_auto(SettingFlags) flags = {0};
  g_autofree char *format_name = NULL;
  const GOptionEntry options[] = {
      {"seed", 0, 0, G_OPTION_ARG_STRING, &flags.seed, "Which kernel (a fresh one)", "N"},
      {"family", 0, 0, G_OPTION_ARG_STRING, &flags.family, "Choose from these (all)", "F,…"},
      {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, "cuda, clang, host or stored", "NAME"},
      {0}};
  const CliCommand command = {"",
                              "Prints one generated kernel as CUDA source.",
                              "Examples:\n  warpdiff gen --seed 7\n"
                              "  warpdiff gen --seed 7 --family binning --format clang",
                              options,
                              0,
                              0};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_autoptr(Config) config = NULL;
  unsigned format = 0;
  if (!cli_parse(&command, argc, argv, &args, &error) ||
      !(config = settings_load(&args, &flags, &error)) ||
      !settings_choose("--format", format_name, formats, &format, &error))
    return cli_fail(error);
  FamilySettings settings = batch_family_settings(config);
  g_autoptr(Generated) generated = family_generate(config->seed, &settings);
  const Kernel *kernel = generated->kernel;
  g_autofree char *text = render(kernel, config->seed, format);
  if (args.json)
    cli_print_json(
        g_variant_new_parsed("{'seed': <%t>, 'family': <%s>, 'ops': <%u>, 'source': <%s>}",
                             config->seed, kernel->family, kernel_ops(kernel), text));
  else
    g_print("%s", text);
  return EXIT_CLEAN;
}
