// Looks for toolchains in folders and asks them their versions. For toolchain/ alone.
//
// A search is an array that owns its Toolchain records, in the order found. Until search_identify,
// they have only a kind, a path and a root.
#pragma once

#include "harness/toolchain/kinds.h"

GPtrArray *search_new(void);
// Adds a program or library, as each kind that its name stands for.
void search_file(GPtrArray *found, const char *path);
// Adds the files directly in a folder.
void search_folder(GPtrArray *found, const char *folder);
// Adds those of a CUDA toolkit, an LLVM build, a conda environment or a tree of pip's wheels.
void search_tree(GPtrArray *found, const char *root);
// Adds the driver, if libcuda loads. It is not initialised.
void search_driver(GPtrArray *found);
// Fills in each record, asking in parallel for the versions not yet set. One that does not start,
// or has no label and is the same file as an earlier one, is left with a NULL version. Names have
// no label yet.
void search_identify(GPtrArray *found);

// The paths that match a glob pattern inside `folder`, sorted. `folder` itself is taken literally.
GStrv search_glob(const char *folder, const char *pattern);
// A file's path with no links in it. One that leads nowhere stays as it is.
char *search_real_path(const char *path);
bool search_same_file(const char *a, const char *b);
// The label of a toolchain that needs one and was given none: "3fa9c1", from its real path.
char *search_label_for(const char *path);
// A folder in WARPDIFF_HOME: "toolchains" holds one KIND@VERSION folder for each install, and
// "added" one link, KIND@VERSION or KIND@VERSION+LABEL, for each program or library that was added.
char *search_home(const char *folder);
// The paths in such folders whose names a spec admits.
GStrv search_kept(const char *folders, const ToolchainSpec *spec);
