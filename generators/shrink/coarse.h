// The first stage of reducing a large kernel, which drops runs of statements. For shrink.c alone.
#pragma once

#include "generators/shrink/shrink.h"

// Replaces *best with smaller kernels that still fail, and keeps `witness` pointing into it.
// Returns false if the test said to stop.
bool coarse_shrink(Generated **best, Witness *witness, const Shrinker *shrinker);
