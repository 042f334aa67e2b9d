// Chooses the CUDA release whose bugs a scan looks for.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/scan/scan.h"

static void use_tool(const Toolchains *set, const Toolchain *tool, ScanRelease *release) {
  release->version = toolchain_release(tool);
  if (toolchain_is(tool, TRAIT_ASSEMBLER)) {
    release->assembler = tool;
    const Toolchain *front = toolchains_beside(set, tool, toolchain_job_kind(JOB_SOURCE));
    if (front)
      release->front = front;
    return;
  }
  release->front = tool;
  if (toolchain_is(tool, TRAIT_OWN_ASSEMBLER))
    release->assembler = toolchains_beside(set, tool, toolchain_job_kind(JOB_ASSEMBLE));
}

bool scan_choose_release(const Toolchains *set, const char *spec, ScanRelease *release,
                         GError **error) {
  const Toolchain *ptxas = toolchains_for(set, JOB_ASSEMBLE);
  *release = (ScanRelease){.front = toolchains_for(set, JOB_SOURCE), .assembler = ptxas};
  if (!spec) {
    release->version = toolchain_release(ptxas);
    release->is_default = true;
    return true;
  }
  ToolchainKind kind = TOOLCHAIN_KIND_COUNT;
  if (!strchr(spec, '/') && !toolchain_spec_kind(spec, &kind, error))
    return false;
  bool is_release = toolchain_kind_is(kind, TRAIT_ASSEMBLER | TRAIT_OWN_ASSEMBLER);
  if (is_release && g_str_has_suffix(spec, "@all"))
    return true;
  g_autoptr(GError) cause = NULL;
  g_autoptr(GPtrArray) tools = toolchains_select(set, spec, &cause);
  if (!tools && is_release && cause->code == WD_ERROR_UNTESTED) {
    release->version = text_find(spec, "@(\\d+\\.\\d+)(?:\\.\\d+)?\\z");
    release->assembler = NULL;
    if (release->version)
      return true;
  }
  if (!tools) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  if (tools->len > 1 || strstr(spec, "..") ||
      !toolchain_is(tools->pdata[0], TRAIT_ASSEMBLER | TRAIT_CUDA_FRONT))
    return wd_fail(error, WD_ERROR_INPUT,
                   "--toolchain %s: give one CUDA compiler, such as ptxas@13.0, or ptxas@all",
                   spec);
  use_tool(set, tools->pdata[0], release);
  return true;
}
