/*
 * `share.git: guarded`: the changes with which the guest could make git on the host run a program
 * are refused. docs/git.md lists them. Each call gives 0 or an errno, and gives 0 if git is not
 * guarded.
 */
#pragma once

#include "share/host/disk.h"

/* A file that is about to be at `path`. */
struct arrival {
    const char *path;
    mode_t type;
    const char *source;      /* where it is now, or NULL for a new one */
    bool has_other_names;    /* through which it could be written later */
    const char *link_target; /* of a symbolic link */
};

/* A write, or with no data a change of size. */
struct content_change {
    const char *data;
    size_t length;
    off_t offset; /* the new size, if there is no data; -1 to append */
};

/* The disk must suppose the arrival already. */
int guard_arrival(const struct arrival *arrival);
/* For a folder that an arrival has turned into a repository: judges all that is in it. */
int guard_new_repository(const char *folder);
int guard_departure(const char *path, const struct facts *facts);
int guard_second_name(const char *path, mode_t type);
/* For any change to a file that stays where it is. */
int guard_change(const char *path, const struct facts *facts);
/* For a change of content besides. NULL stands for one whose outcome is not known beforehand. */
int guard_content(const char *path, const struct content_change *change);

/* Whether the guest may not do just as it likes with the file. */
bool guard_covers(const char *path, mode_t type);
/* Call it once the guest has made a file, and once the file has left that place. */
void guard_note_made(const char *path, const struct facts *facts);
void guard_note_gone(const char *path, const struct facts *facts);
