// Sets up the toolchains, the GPU and the limits for trying a user's files.
#include "harness/cli/checking.h"
#include "harness/base/text.h"

CheckingGiven checking_given;

bool checking_open(Checking *checking, const char *config, GError **error) {
  double timeout = 0;
  if (!cli_duration("--timeout", checking_given.timeout, &timeout, error) ||
      !(checking->config = config_load(config, error)) ||
      !(checking->device = device_open(checking->config->device, 0, error)))
    return false;
  checking->set = toolchains_discover();
  Rig *rig = &checking->rig;
  *rig = rig_new(checking->set, checking->device, checking->config->arch);
  rig->kernel_timeout = checking->config->timeouts.kernel;
  rig->compile_timeout = MAX(rig->compile_timeout, checking->config->timeouts.compile);
  if (timeout > 0)
    rig->kernel_timeout = rig->program_timeout = rig->project_timeout = timeout;
  if (checking_given.toolchains) {
    g_autofree char *all = g_strjoinv(",", checking_given.toolchains);
    checking->toolchains = text_find_all(all, "\\s*([^,]*[^,\\s])");
  }
  checking->options =
      (CheckOptions){(const char *const *)checking->toolchains, .config = checking->config};
  return true;
}

CheckResult *checking_run(const Checking *checking, Subject *subject, GError **error) {
  if (subject_ignore(subject, (const char *const *)checking_given.ignore, error))
    return check_subject(subject, &checking->options, &checking->rig, error);
  g_prefix_error(error, "--ignore: ");
  return NULL;
}

void checking_clear(Checking *checking) {
  device_close(checking->device);
  g_clear_pointer(&checking->set, toolchains_free);
  config_free(checking->config);
  g_strfreev(checking->toolchains);
}
