/* The host's changes that the agent has yet to repeat. See common/protocol/replay.h. */
#pragma once

#include <stdint.h>

#include "common/protocol/replay.h"

/* A name in a folder, which the guest may have forgotten since. */
struct place {
    uint64_t folder;
    char *name;
};

struct change {
    enum replay_kind kind;
    bool is_folder;
    struct place place;
    struct place target; /* of a move */
    uint32_t cookie;     /* of a move whose target has not been heard of yet */
    char *path;          /* in place of those, for a cover */
    struct change *next;
};

bool place_is(const struct place *place, uint64_t folder, const char *name);
/* Stands for any place outside the watched folders. */
struct place place_elsewhere(void);

/* These copy the texts, and do nothing until the agent has spoken. */
void queue_add(const struct change *change);
/* Puts it first. Gives the number of the batch that will have it. */
uint64_t queue_add_urgent(const struct change *change);
/* Gives a waiting move its target. Gives false if there is none with that cookie. */
bool queue_complete_move(uint32_t cookie, const struct place *target);
/* The guest has changed the name itself, so that an earlier deletion of it would mislead. */
void queue_drop_deletions_of(uint64_t folder, const char *name);

/* The agent has done the last batch, or has just started. */
void queue_hear_agent(void);
bool queue_has_agent(void);
bool queue_has_done(uint64_t batch);
uint64_t queue_last_sent(void);
/* How long until a batch is due, in milliseconds, or -1 if none is waiting to be sent. */
int queue_delay(void);
/* Adds the bytes of the next batch. */
void queue_take_batch(struct buffer *bytes);
/* The change of that number in the batch that the agent is at, or NULL. */
const struct change *queue_in_progress(unsigned number);
void queue_clear(void);
