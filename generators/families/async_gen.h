// What the files of the async family share. Counts, phases and the conditions around a wait are
// made only from constants, parameters and the numbers of threads, never from random arithmetic.
#pragma once

#include "generators/families/gen.h"
#include "generators/lang/async.h"

typedef struct {
  bool newest;         // It may use what only sm_90 has.
  unsigned next_named; // The first named barrier that is still free.
  Node *sum;           // Takes in all that is read from shared memory.
} AsyncGen;

#define ASYNC_FORM(g, form, ...) GEN_FORM(g, TYPE_U32, form, __VA_ARGS__)
// Adds the intrinsic of that name, which has no results.
#define ASYNC_ADD(g, name, ...) gen_intrinsic(g, intrinsic_find(name), (Node *[5]){__VA_ARGS__})

// async.c
Type async_element_type(Gen *g);
// A random statement or none, which cannot leave the loop around it.
void async_work(Gen *g);
void async_take_in(Gen *g, Node *value);
// A random number below `count`, from the thread's own number or from its data.
Node *async_index(Gen *g, unsigned count);
// Opens `if (threadIdx.x >= first && threadIdx.x < first + count)`, or a plain block for all.
GenScope async_open_threads(Gen *g, unsigned first, unsigned count);
// Makes an array of mbarriers that each expect so many arrivals. A barrier must follow.
unsigned async_mbarriers(Gen *g, unsigned count, unsigned arrivals);
void async_named_barrier(Gen *g, bool waits, Node *number, unsigned threads);

// async_pipeline.c: tiles that go from an input through a ring of stages in shared memory.
void async_pipeline(Gen *g);
