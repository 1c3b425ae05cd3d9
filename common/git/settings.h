/* Git's config files, read as git reads them. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define AUTO_GIT_SETTINGS __attribute__((cleanup(git_settings_free)))

struct git_setting {
    char *key;   /* "section.name" or "section.Subsection.name" */
    char *value; /* "true" for a key without one */
};

/* A zeroed struct is an empty list. */
struct git_settings {
    struct git_setting *items;
    size_t count;
};

/* Adds a file's settings in order. Gives false at a mistake, having added those before it. */
bool git_settings_parse(const char *text, size_t length, struct git_settings *settings);
/* The last value of a key, or NULL. */
const char *git_settings_find(const struct git_settings *settings, const char *key);
void git_settings_free(struct git_settings *settings);

/* Whether git runs the value of this key as a command, without being asked to by name. */
bool git_key_names_program(const char *key);
