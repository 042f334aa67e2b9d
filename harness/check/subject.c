// Loads subjects, and hands each step to the code for their kind.
#include "harness/base/error.h"
#include "harness/check/arch.h"
#include "harness/check/trial.h"
#include "harness/config/document.h"
#include <errno.h>
#include <sys/stat.h>

Rig rig_new(const Toolchains *set, Device *device, const char *arch) {
  bool gpu = device && device_info(device)->gpu;
  const char *chosen = arch ? arch : ARCH_DEFAULT;
  if (gpu && !(arch && arch_is_variant(arch, device_info(device)->arch)))
    chosen = device_info(device)->arch;
  return (Rig){.set = set,
               .device = gpu ? device : NULL,
               .arch = chosen,
               .compile_timeout = 120,
               .kernel_timeout = 2,
               .program_timeout = 30,
               .project_timeout = 1800};
}

static Subject *subject_new(SubjectKind kind, const char *name) {
  Subject *subject = g_new0(Subject, 1);
  *subject = (Subject){.kind = kind,
                       .name = g_strdup(name),
                       .flags = g_new0(char *, 1),
                       .arguments = g_new0(char *, 1),
                       .sources = g_new0(char *, 1),
                       .rules = printout_rules_new(),
                       .ignore = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref)};
  return subject;
}

static bool read_source(Subject *subject, const char *path, GError **error) {
  struct stat about;
  if (stat(path, &about) != 0)
    return wd_fail(error, WD_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
  if (!S_ISREG(about.st_mode) || about.st_size > SUBJECT_MAX_BYTES)
    return wd_fail(error, WD_ERROR_INPUT, "%s: a source must be a file of at most %d MiB", path,
                   SUBJECT_MAX_BYTES >> 20);
  g_autofree char *text = NULL;
  size_t size;
  g_autoptr(GError) cause = NULL;
  if (!g_file_get_contents(path, &text, &size, &cause))
    return wd_fail(error, WD_ERROR_INPUT, "%s", cause->message);
  while (size > 0 && !text[size - 1]) // NVRTC's PTX is often saved with its NUL.
    size--;
  if (strlen(text) != size)
    return wd_fail(error, WD_ERROR_INPUT, "%s is not plain text; save it as UTF-8", path);
  subject->source =
      text_replace(text + (g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0), "\\r\\n?", "\n");
  g_autofree char *whole = g_canonicalize_filename(path, NULL);
  subject->directory = g_path_get_dirname(whole);
  subject->file_name = g_path_get_basename(whole);
  return true;
}

// Joins each option to its value, and makes paths absolute, since compilers run elsewhere.
static void add_flags(Subject *subject, char *const *flags, const char *directory) {
  g_autoptr(GPtrArray) words = words_new();
  words_add(words, (const char *const *)subject->flags);
  for (; flags && *flags; flags++) {
    g_autofree char *flag = g_strdup(*flags);
    if (flags[1] && text_has(flag, "^-[IDULl]$"))
      text_set(&flag, "%s%s", flag, *++flags);
    else if (flags[1] && text_has(flag, "^--?(X\\w+|\\w+-options|include|isystem|std|arch|gencode|"
                                        "gpu-\\w+|generate-code|code|maxrregcount|fmad|ftz|prec-"
                                        "\\w+|ccbin|rdc|default-stream)$"))
      text_set(&flag, "%s=%s", flag, *++flags);
    g_autofree char *option = text_find(flag, "^(-[IL]|-include=|-isystem=).");
    if (option) {
      g_autofree char *path = g_canonicalize_filename(flag + strlen(option), directory);
      text_set(&flag, "%s%s", option, path);
    }
    g_ptr_array_add(words, g_steal_pointer(&flag));
  }
  words_store(&subject->flags, words);
}

static bool add_sources(Subject *subject, char *const *paths, const char *directory,
                        GError **error) {
  g_autoptr(GPtrArray) sources = words_new();
  words_add(sources, (const char *const *)subject->sources);
  for (; paths && *paths; paths++) {
    g_autofree char *path = g_canonicalize_filename(*paths, directory);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return wd_fail(error, WD_ERROR_INPUT, "%s: there is no such source file", *paths);
    WORDS_ADD(sources, path);
  }
  words_store(&subject->sources, sources);
  return true;
}

bool subject_extend(Subject *subject, char *const *flags, char *const *sources,
                    char *const *arguments, GError **error) {
  if (subject->kind != SUBJECT_PROGRAM && (sources || arguments))
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s is no program with main, so it takes no arguments or further sources",
                   subject->name);
  if (subject->kind == SUBJECT_PROJECT && flags)
    return wd_fail(error, WD_ERROR_INPUT, "give a project's -I and -D in its --build command");
  add_flags(subject, flags, NULL);
  if (arguments) {
    g_strfreev(subject->arguments);
    subject->arguments = g_strdupv((char **)arguments);
  }
  return add_sources(subject, sources, NULL, error);
}

static bool load_case(Subject *subject, GError **error) {
  const Case *c = subject->c = case_load(subject->name, error);
  if (!c)
    return false;
  subject->ptx = c->ptx;
  subject->has_verdict = c->has_verdict;
  subject->verdict = c->verdict;
  subject->wrong_in = g_strdupv(c->wrong_in);
  add_flags(subject, c->flags, c->directory);
  return read_source(subject, c->source, error);
}

static bool read_verdict(Subject *subject, const DocNode *node, GError **error) {
  const char *names[VERDICT_UNTESTED + 2] = {0};
  for (int i = 0; i <= VERDICT_UNTESTED; i++)
    names[i] = verdict_name((Verdict)i);
  int choice = 0;
  bool ok = doc_choice(node, names, &choice, error);
  subject->has_verdict = node != NULL;
  subject->verdict = (Verdict)choice;
  return ok;
}

static bool load_program_file(Subject *subject, const DocNode *root, GError **error) {
  static const char *const keys[] = {"program", "sources", "args",     "flags", "ignore",
                                     "config",  "verdict", "wrong_in", NULL};
  const char *program = NULL, *config = NULL;
  g_auto(GStrv) flags = NULL;
  g_auto(GStrv) ignore = NULL;
  g_auto(GStrv) sources = NULL;
  g_auto(GStrv) arguments = NULL;
  if (!doc_allow(root, keys, error) || !doc_text(doc_get(root, "program"), &program, error) ||
      !doc_text(doc_get(root, "config"), &config, error) ||
      !doc_texts(doc_get(root, "flags"), &flags, NULL, error) ||
      !doc_texts(doc_get(root, "sources"), &sources, NULL, error) ||
      !doc_texts(doc_get(root, "args"), &arguments, NULL, error) ||
      !doc_texts(doc_get(root, "ignore"), &ignore, NULL, error) ||
      !doc_texts(doc_get(root, "wrong_in"), &subject->wrong_in, NULL, error) ||
      !read_verdict(subject, doc_get(root, "verdict"), error))
    return false;
  if (!subject_ignore(subject, (const char *const *)ignore, error))
    return doc_blame(doc_get(root, "ignore"), error);
  g_autofree char *whole = g_canonicalize_filename(subject->name, NULL);
  g_autofree char *folder = g_path_get_dirname(whole);
  g_autofree char *source = g_canonicalize_filename(program, folder);
  g_autofree char *config_path = config ? g_canonicalize_filename(config, folder) : NULL;
  add_flags(subject, flags, folder);
  subject_extend(subject, NULL, NULL, arguments, NULL);
  if (!add_sources(subject, sources, folder, error))
    return doc_blame(doc_get(root, "sources"), error);
  if (config && !(subject->config = config_load(config_path, error)))
    return doc_blame(doc_get(root, "config"), error);
  return read_source(subject, source, error) || doc_blame(doc_get(root, "program"), error);
}

static bool load_yaml(Subject *subject, GError **error) {
  g_autoptr(Doc) doc = doc_load(subject->name, error);
  if (!doc)
    return false;
  if (doc_get(doc_root(doc), "program"))
    return load_program_file(subject, doc_root(doc), error);
  subject->kind = SUBJECT_CASE;
  return load_case(subject, error);
}

static bool has_main(const Subject *subject) {
  g_autofree char *code = text_replace(subject->source, "//.*|/\\*(?s:.*?)\\*/", " ");
  return text_has(code, "\\bmain\\s*\\(|(?i:^\\s*program\\s+\\w)");
}

// NULL unless it is named like a source of C, C++ or CUDA, and can be read.
static Subject *load_if_source(const char *path) {
  if (!text_has(path, "(?i)\\.(cu|c|cc|cpp|cxx)\\z"))
    return NULL;
  return subject_load_source(path, NULL);
}

bool subject_is_program(const char *path) {
  g_autoptr(Subject) subject = load_if_source(path);
  return subject && has_main(subject);
}

bool subject_is_part(const char *path) {
  g_autoptr(Subject) subject = load_if_source(path);
  return subject && !has_main(subject);
}

static bool load_program(Subject *subject, GError **error) {
  if (!read_source(subject, subject->name, error))
    return false;
  if (has_main(subject))
    return true;
  g_autofree char *quoted = process_quote((const char *[]){subject->name, NULL});
  return wd_fail(error, WD_ERROR_INPUT,
                 "%s has no main function; a lone kernel needs a case file, which `warpdiff check "
                 "--init %s` drafts",
                 subject->name, quoted);
}

Subject *subject_load(const char *path, GError **error) {
  g_autoptr(Subject) subject = subject_new(SUBJECT_PROGRAM, path);
  bool ok =
      text_has(path, "(?i)\\.ya?ml\\z") ? load_yaml(subject, error) : load_program(subject, error);
  return ok ? g_steal_pointer(&subject) : NULL;
}

Subject *subject_load_source(const char *path, GError **error) {
  g_autoptr(Subject) subject = subject_new(SUBJECT_PROGRAM, path);
  subject->ptx = text_has(path, "(?i)\\.ptx\\z");
  return read_source(subject, path, error) ? g_steal_pointer(&subject) : NULL;
}

Subject *subject_new_project(const char *build_command, const char *run_command) {
  Subject *subject = subject_new(SUBJECT_PROJECT, run_command);
  subject->directory = g_get_current_dir();
  subject->build_command = g_strdup(build_command ? build_command : "true");
  subject->run_command = g_strdup(run_command);
  return subject;
}

bool subject_ignore(Subject *subject, const char *const *patterns, GError **error) {
  for (; patterns && *patterns; patterns++) {
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(*patterns, G_REGEX_RAW, 0, &cause);
    if (!regex)
      return wd_fail(error, WD_ERROR_INPUT, "%s", cause->message);
    g_ptr_array_add(subject->ignore, regex);
  }
  return true;
}

void subject_free(Subject *subject) {
  if (!subject)
    return;
  g_free(subject->name);
  g_free(subject->directory);
  g_free(subject->file_name);
  g_free(subject->source);
  g_strfreev(subject->flags);
  g_strfreev(subject->arguments);
  g_strfreev(subject->sources);
  printout_rules_free(subject->rules);
  case_free(subject->c);
  g_free(subject->build_command);
  g_free(subject->run_command);
  g_ptr_array_unref(subject->ignore);
  config_free(subject->config);
  g_strfreev(subject->wrong_in);
  g_free(subject);
}

char *subject_named_source(const Subject *subject) {
  g_autofree char *name = g_utf8_make_valid(subject->file_name, -1);
  return g_strdup_printf("#line 1 \"%s\"\n%s\n", g_strdelimit(name, "\"\\\n\r", '_'),
                         subject->source);
}

Artifact *artifact_new(const Subject *subject, const Build *build) {
  Artifact *artifact = g_new0(Artifact, 1);
  if (!build)
    return artifact;
  const char *bar = subject->ptx ? strstr(build->name, " | ") : NULL;
  artifact->name = g_strdup(bar ? bar + strlen(" | ") : build->name);
  artifact->build = build_ref(build);
  return artifact;
}

Artifact *artifact_from_image(const char *name, const Image *image, const char *kernel,
                              const char *same_as) {
  Artifact *artifact = g_new(Artifact, 1);
  *artifact = (Artifact){.name = g_strdup(name),
                         .compiled = g_new(Compiled, 1),
                         .kernel = g_strdup(kernel),
                         .same_as = g_strdup(same_as)};
  *artifact->compiled = (Compiled){.log = g_strdup(""), .command = g_strdup(""), .image = *image};
  g_bytes_ref(image->code);
  return artifact;
}

void artifact_reject(Artifact *artifact, const char *why) {
  artifact->compiled->status = COMPILE_REJECTED;
  text_set(&artifact->compiled->log, "error: %s\n", why);
}

void artifact_free(Artifact *artifact) {
  if (!artifact)
    return;
  g_free(artifact->name);
  build_unref(artifact->build);
  compiled_free(artifact->compiled);
  g_free(artifact->kernel);
  g_free(artifact->same_as);
  g_clear_pointer(&artifact->scratch, scratch_free);
  g_strfreev(artifact->env);
  g_clear_pointer(&artifact->runs, program_runs_free);
  g_free(artifact);
}

static const struct {
  bool (*compile)(const Subject *, PtxProbe, const Rig *, Artifact *, GError **);
  Observation *(*run)(const Subject *, const Artifact *, const Rig *, const RunManner *, GError **);
} kinds[] = {
    [SUBJECT_CASE] = {kernel_compile, kernel_run},
    [SUBJECT_PROGRAM] = {program_compile, program_run},
    [SUBJECT_PROJECT] = {project_compile, program_run},
};

Artifact *subject_compile_probed(const Subject *subject, const Build *build, PtxProbe probe,
                                 const Rig *rig, GError **error) {
  g_autoptr(Artifact) artifact = artifact_new(subject, build);
  return kinds[subject->kind].compile(subject, probe, rig, artifact, error)
             ? g_steal_pointer(&artifact)
             : NULL;
}

Artifact *subject_compile(const Subject *subject, const Build *build, const Rig *rig,
                          GError **error) {
  return subject_compile_probed(subject, build, PTX_UNPROBED, rig, error);
}

Observation *subject_run(const Subject *subject, const Artifact *artifact, const Rig *rig,
                         const RunManner *manner, GError **error) {
  static const RunManner usual = {.poison = SUBJECT_POISON};
  const Compiled *compiled = artifact->compiled;
  if (compiled->status != COMPILE_OK) {
    Observation *observation = observation_new(
        compiled->status == COMPILE_REJECTED ? OBSERVED_REJECTED : OBSERVED_CRASH, compiled->log);
    g_free(observation->message);
    observation->message = compiled_message(compiled);
    observation->signature = compiled_signature(compiled);
    return observation;
  }
  bool on_host = artifact->build ? build_is_host(artifact->build)
                                 : artifact->command && !artifact->command->gpu;
  if (!rig->device && !on_host)
    return observation_new(OBSERVED_NOT_RUN, "there is no GPU");
  return kinds[subject->kind].run(subject, artifact, rig, manner ? manner : &usual, error);
}
