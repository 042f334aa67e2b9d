// The shapes in which the known bugs have shown, and which of them a failure has. All of this is
// pure.
//
// One cause shows in several shapes: from CUDA C++ or from PTX, on other types, after other
// operations. So a known bug has the signature of its case, and that of each of its finds. They are
// in corpus/signatures.txt, which `make catalogue` writes and the build puts into the program.
#pragma once

#include "harness/bugs/finds.h"
#include "harness/bugs/signature.h"
#include "harness/catalogue/catalogue.h"
#include "harness/toolchain/build.h"

#define SHAPES_FILE "corpus/signatures.txt"
#define SHAPES_NONE "-" // In that file, for a case or a find that has no signature.

typedef struct {
  const CatalogueEntry *entry; // NULL for a find whose cause has no case.
  const Find *find;            // NULL for the entry's own case.
  Signature *signature;        // As shapes_signature makes it.
} Shape;

// Of Shape. They are read on first use, and never change.
const GPtrArray *shapes_all(void);

// A failure's signature in the form that shapes have. Its head names no stage, and does not tell
// wrong code by how it shows. One of source also names the intrinsics of `kernel`, with their
// rounding. `kernel` may be NULL for any other.
Signature *shapes_signature(const Signature *signature, Status status, const char *detail,
                            const Kernel *kernel);

// Where a failure was seen.
typedef struct {
  ToolchainKind stage;   // The one blamed.
  const Toolchain *tool; // Of that kind, or NULL if its version is not known.
  // For NVIDIA's front ends: whether it went through the second, and whether the first passes.
  bool in_second_front, needs_second_front;
  // Of Toolchain, or NULL: the versions of that stage in which it is known to fail, and to pass.
  const GPtrArray *fails_in, *passes_in;
} Sighting;

// For a failure of `bad` on `arch`. The build is NULL if it is not known.
Sighting shapes_sighting(ToolchainKind stage, const Toolchain *tool, const Build *bad,
                         const char *arch);

// CATALOGUE_UNRELATED unless the bug is in the stage and the front end that were blamed, and none
// of `fails_in` has its fix.
CatalogueStanding shapes_standing(const CatalogueEntry *entry, const Sighting *sighting);

typedef struct {
  const Shape *shape;
  SignatureLikeness likeness;
  CatalogueStanding standing;
  bool doubted; // One of `passes_in` has the bug. That only decides between equally like shapes.
} ShapeMatch;

// Of ShapeMatch: the known bugs' shapes that are at least so like the signature, the likeliest
// first. Bugs that are fixed in that version come last, and those that came later are left out.
// `kernel` is the failure's, or NULL. A find that needs the same style counts as LIKENESS_CORE,
// and a kernel that is still large matches only an equal signature.
GArray *shapes_match(const Signature *signature, const Kernel *kernel, const Sighting *sighting,
                     SignatureLikeness least);
// Whether that match has the very signature, and no other bug of that version has it too.
bool shapes_is_certain(const GArray *matches, guint index);
