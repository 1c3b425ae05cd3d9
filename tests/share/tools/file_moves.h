/* The operations of file-dice, and what each gives as a line of text. */
#pragma once

#include <stdint.h>

enum {
    MOVE_PATH_SIZE = 32,
    MOVE_RESULT_SIZE = 1024,
    MOVE_SLOT_COUNT = 3,
};

enum move_kind {
    MOVE_WRITE_WHOLE,
    MOVE_WRITE_AT,
    MOVE_APPEND,
    MOVE_CREATE_NEW,
    MOVE_TRUNCATE,
    MOVE_PUNCH,
    MOVE_MAP,
    MOVE_COPY,
    MOVE_CHMOD,
    MOVE_SET_TIME,
    MOVE_MKDIR,
    MOVE_RMDIR,
    MOVE_UNLINK,
    MOVE_RENAME,
    MOVE_EXCHANGE,
    MOVE_LINK,
    MOVE_SYMLINK,
    MOVE_READ,
    MOVE_STAT,
    MOVE_LIST,
    /* On a file that stays open from one move to a later one. */
    MOVE_HOLD,
    MOVE_HELD_WRITE,
    MOVE_HELD_READ,
    MOVE_KIND_COUNT,
    /* Waits until a file of that name has been created in the top folder. */
    MOVE_AWAIT,
};

struct move {
    enum move_kind kind;
    char path[MOVE_PATH_SIZE], other[MOVE_PATH_SIZE];
    uint32_t offset, length, seed;
};

/* A folder, and the files that one side holds open in it. */
struct player {
    int folder;
    int events; /* only for MOVE_AWAIT */
    int held[MOVE_SLOT_COUNT];
};

const char *move_name(enum move_kind kind);
void move_play(struct player *player, const struct move *move, char result[MOVE_RESULT_SIZE]);
