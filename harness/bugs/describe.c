// From a failure to its signature.
#include "harness/bugs/describe.h"
#include "generators/shrink/pattern.h"
#include "harness/test/generated.h"
#include "ptx/inspect.h"

#define MAX_NEEDED_STYLES 4 // A kernel with more may not have been reduced to the end.

char *describe_head(const char *stage, Status status, const char *detail) {
  if (status_in_compiler(status))
    return g_strjoin(": ", stage, status_name(status), detail, NULL);
  if (status == STATUS_WRONG_PRINT)
    status = STATUS_WRONG_VALUE;
  return g_strjoin(": ", stage, status_name(status), NULL);
}

Signature *describe_message(const char *stage, Status status, const char *detail) {
  if (!status_in_compiler(status) || !signature_names_cause(detail))
    return NULL;
  g_autofree char *head = describe_head(stage, status, detail);
  return signature_of_message(head);
}

Signature *describe_failure(const Description *failure, const CompileOptions *options,
                            bool *compiled, GError **error) {
  *compiled = true;
  Signature *signature = describe_message(failure->stage, failure->status, failure->detail);
  if (signature)
    return signature;
  g_autofree char *plain_head = describe_head(failure->stage, failure->status, failure->detail);
  g_autofree char *head =
      g_strconcat(plain_head, failure->among_others ? ": only among other kernels" : "", NULL);
  if (failure->build) {
    g_autoptr(Compiled) front =
        generated_compile_trees(&failure->kernel, 1, failure->build, options, error);
    if (!front)
      return NULL;
    *compiled = front->status == COMPILE_OK;
    g_autofree char *ptx = ptx_text(front->ptx);
    g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
    if (module)
      signature = signature_of_ptx(head, module);
  }
  return signature ? signature : signature_of_source(head, failure->kernel);
}

Styles describe_needed_styles(const Kernel *kernel) {
  if (node_count_styles(kernel->program) > MAX_NEEDED_STYLES)
    return (Styles){0};
  return pattern_telling_styles(kernel);
}

bool describe_needs_one_of(const Kernel *kernel, const Styles *styles) {
  const Styles needed = describe_needed_styles(kernel);
  for (unsigned i = 0; i < styles_count(styles); i++)
    if (styles_have(&needed, styles_at(styles, i)))
      return true;
  return false;
}
