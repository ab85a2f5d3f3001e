// What expect.h is to the HIP programs, for C programs in an SDK without HIP.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                  \
  do {                                               \
    int status_ = (call);                            \
    if (status_) {                                   \
      printf("error: %s gave %d\n", #call, status_); \
      exit(1);                                       \
    }                                                \
  } while (0)

static int failures;

// `is_right` must hold for each `i` below `count`.
#define EXPECT(name, count, is_right)                            \
  do {                                                           \
    int i = 0;                                                   \
    while (i < (count) && (is_right)) i++;                       \
    if (i == (count))                                            \
      printf("ok %s\n", name);                                   \
    else                                                         \
      printf("error: %s is wrong at %d\n", name, i), failures++; \
  } while (0)
