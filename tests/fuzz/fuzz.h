/* Shared by the libFuzzer targets. Each gives its input to a parser, and what comes out to whatever
 * uses it in the program, since a figure that parses can still overflow further on. */
#pragma once

#include "util/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts unless the condition holds, so that the fuzzer keeps the input. */
#define REQUIRE(condition) fuzz_require(condition, #condition)
void fuzz_require(bool holds, const char *what);

/* The input as a string of exactly its size, so that reading past it is seen. The caller frees it.
 */
char *fuzz_text(const uint8_t *data, size_t size);
/* The path of a file in memory that holds the prefix and the input, until the next call. */
const char *fuzz_file(const char *prefix, const uint8_t *data, size_t size);
/* Does to a log or a capture what replay and report do. */
void fuzz_samples(const char *path);
