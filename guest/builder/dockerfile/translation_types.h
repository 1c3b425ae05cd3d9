/* What goes into a translation, and what comes out of it. */
#pragma once

#include "common/buffer.h"
#include "common/text_list.h"

/* Among the contexts, this is the name of the main one. */
#define TRANSLATION_MAIN_CONTEXT ""
/* podman must be given an empty folder as a context of this name. */
#define TRANSLATION_EMPTY_CONTEXT "yard-empty"

/* A zeroed struct is a build without options. The objects map texts to texts. */
struct translation_input {
    json_t *arguments;
    json_t *contexts;
    const char *target;
    const char *last_instruction;     /* to add to the target's stage */
    const struct text_list *uncached; /* stages whose commands must run again */
    const char *main_folder;          /* once the main context is there */
    const char *context_digest;       /* changes when a file of any context does */
};

struct translation {
    struct buffer text;
    json_t *written;        /* by translated line: the user's instruction, or "" for an added one */
    json_t *unset_messages; /* by variable: the text of its ${NAME:?text} */
    struct text_list stages, images, ssh_agents;
    json_t *paths;   /* by context: the patterns of what is read from it, or true for all of it */
    json_t *secrets; /* by podman's ID: {id}, or {id, variable, required} for a script */
};
