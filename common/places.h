/* Where yard keeps things on the host. The caller frees each `char *` result. */
#pragma once

#include "common/buffer.h"
#include "common/os/task.h"

/* In the state folder. It is absent until a secret is defined. */
#define PLACES_SECRETS "secrets"

struct places {
    char *state;  /* project records, data disks, logs */
    char *config; /* the user's config.yaml */
    char *run;    /* sockets: STATE/run, or a short link to it */
};

/* Reads the environment, and creates the private folders. Blocks. */
int places_open(struct places *places, struct error *error);
void places_free(struct places *places);
char *places_control_socket(const struct places *places);
char *places_engine_socket(const struct places *places, const char *project_id);
/* The state folder as the environment names it. It may not exist. */
char *places_state(void);

/* A path that the user gave, as an absolute one. A relative one starts at the current folder. */
char *places_absolute(const char *path);
/* A private folder that all of the user's daemons share, or NULL. Blocks. */
char *places_user_folder(struct error *error);
/* These two follow the task's environment, since callers of one daemon may differ. */
char *places_cache(const struct task *task);
char *places_home(const struct task *task);

/* One of yard's own programs, or a file under templates/, in the build tree or installed. */
char *places_program(const char *name);
char *places_template(const char *name);
/* Blocks. */
int places_read_template(const char *name, struct buffer *text, struct error *error);
