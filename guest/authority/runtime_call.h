/* A command line of crun's, as podman, conmon and buildah write it. Pure. */
#pragma once

#include <stddef.h>

/* The texts are borrowed, and NULL if absent. */
struct runtime_call {
    const char *states; /* --root */
    const char *verb;
    size_t verb_index;
    const char *bundle;   /* of create */
    size_t process_index; /* of exec: where the path of its --process is, or 0 */
    const char *id;
};

/* `arguments` begins with the program's name, and ends with NULL. */
struct runtime_call runtime_call_parse(const char *const *arguments);
