// How many processors there are to work with.
#pragma once

// Those that this process may run on, which taskset, Slurm or a container can make fewer than the
// machine has.
unsigned cores_count(void);
