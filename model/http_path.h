/*
 * Matches a request's path against a pattern of network.http. Servers differ in how they read a
 * path, so it matches only if it does in each of their readings. Pure.
 *
 * In a pattern, * stands for any text without a slash, and ** for any text.
 */
#pragma once

#include <stdbool.h>

#define HTTP_ANY_PATH "/**"

enum {
    HTTP_PATH_LIMIT = 8192,
    HTTP_PATTERN_LIMIT = 512,
};

/* Undoes percent-encoding, several times over. Caller frees. */
char *http_path_decode(const char *text);
/* Why a server might take this path for another, or NULL. It has no query. */
const char *http_path_problem(const char *path);
/* Why this is no pattern, or NULL. */
const char *http_path_pattern_problem(const char *pattern);
/* A path with a problem matches only the pattern for all paths. */
bool http_path_matches(const char *pattern, const char *path);
