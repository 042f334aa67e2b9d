// warpdiff gen: prints generated kernels.
#include "generators/lang/print.h"
#include "generators/lang/text.h"
#include "generators/lower/lower.h"
#include "harness/base/error.h"
#include "harness/base/suggest.h"
#include "harness/cli/settings.h"
#include "harness/test/generated.h"

// The dialects come first, in the order of Dialect.
static const char *const formats[] = {"cuda", "clang", "host", "ptx", "stored", NULL};
enum { FORMAT_PTX = DIALECT_HOST + 1, FORMAT_STORED };

static char *render(const Kernel *kernel, const Config *config, unsigned format) {
  if (format == FORMAT_STORED)
    return text_write(kernel);
  guint64 seed = config->seed;
  g_autofree char *source = NULL;
  if (format == FORMAT_PTX)
    source = lower_unit(&kernel, 1,
                        generated_arch(kernel, config->arch ? config->arch : RUNNER_DEFAULT_ARCH));
  else
    source = print_unit(&kernel, 1, format);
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
      {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, "cuda, clang, host, ptx or stored",
       "NAME"},
      {0}};
  const CliCommand command = {"",
                              "Prints one generated kernel as CUDA source, or as PTX.",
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
  if (format == FORMAT_PTX && !lower_can(kernel)) {
    wd_fail(&error, WD_ERROR_UNTESTED,
            "seed %" G_GUINT64_FORMAT
            " has objects, rich types, fmod or remainder, which PTX lacks; try another seed",
            config->seed);
    return cli_fail(error);
  }
  g_autofree char *text = render(kernel, config, format);
  if (args.json)
    cli_print_json(
        g_variant_new_parsed("{'seed': <%t>, 'family': <%s>, 'ops': <%u>, 'source': <%s>}",
                             config->seed, kernel->family, kernel_ops(kernel), text));
  else
    g_print("%s", text);
  return EXIT_CLEAN;
}
