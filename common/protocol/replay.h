/*
 * How the file server has the agent repeat the host's changes, so that watchers in the guest hear
 * of them.
 *
 * The server sends a batch of records over a virtio-serial port of its own, and then REPLAY_END.
 * The agent makes the system call that each record stands for, and the guest's kernel raises the
 * event. It makes that call under a group id that holds the record's number. The server changes
 * nothing for such a call, and answers as if the change were still to come. The agent then writes
 * one byte, with which it also asks for the first batch.
 */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

enum {
    REPLAY_PORT = 3,
    REPLAY_BATCH_LIMIT = 64,
    REPLAY_FIRST_GROUP = 0x7fff0000,
    /* For the agent's calls that stand for no change, but must never be kept waiting for it. */
    REPLAY_PLAIN_GROUP = REPLAY_FIRST_GROUP + REPLAY_BATCH_LIMIT,
};

enum replay_kind {
    REPLAY_CREATE,
    REPLAY_MODIFY,
    REPLAY_ATTRIBUTES,
    REPLAY_CLOSE,
    REPLAY_DELETE,
    REPLAY_MOVE,
    REPLAY_REFRESH, /* the guest's idea of a file's size is wrong */
    REPLAY_COVER,   /* a guest-only folder needs its mount */
    REPLAY_UNCOVER,
    REPLAY_END,
};

struct replay_record {
    enum replay_kind kind;
    unsigned number;
    bool is_folder;
    /* The guest knows the file, and the call could take away a mount that should stay. */
    bool may_be_mounted;
    /* From the top of the server's file system, as "0/src/a". The last two kinds are absolute. */
    const char *path;
    const char *target; /* of a move; otherwise "" */
};

/* Adds a record, which ends in a NUL. */
void replay_put(struct buffer *bytes, const struct replay_record *record);
/* The record's paths point into `text`, which this changes. */
bool replay_parse(char *text, struct replay_record *record);
