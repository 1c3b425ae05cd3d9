/* What the guest finds at a path. This is the only way in which requests come at a file. */
#pragma once

#include "share/filter/covers.h"
#include "share/filter/links.h"
#include "share/host/disk.h"

#define AUTO_ENTRY __attribute__((cleanup(entry_close)))
#define ENTRY_NONE {.fd = -1}

struct entry {
    char *path;
    int fd; /* -1 for a folder that the host does not have, or that is a cover */
    bool borrows_fd;
    bool is_nameless; /* it is open, and no longer at `path` */
    bool is_hidden;   /* why it was not found */
    enum cover cover;
    struct facts facts;

    /* Set once a change to it has been permitted. */
    bool is_changing;
    enum link_protection protection;
};

/* These give 0 or an errno. What is hidden is not found. */
int entry_at(const char *path, struct entry *entry);
/* An open file, wherever the host has moved it. The entry borrows the descriptor. */
int entry_of_open_file(int fd, struct entry *entry);
/* The facts of a file that the host does not have. */
struct facts entry_made_up(mode_t type);
mode_t entry_type(const struct entry *entry);
void entry_close(struct entry *entry);
