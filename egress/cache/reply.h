/* The cache's reply to one request of the guest's. A call that sends blocks. */
#pragma once

#include <stdint.h>

#include "common/text_list.h"

#define CACHE_LENGTH_UNKNOWN UINT64_MAX

enum cache_status {
    CACHE_STATUS_OK = 200,
    CACHE_STATUS_PARTIAL = 206,
    CACHE_STATUS_UNAUTHORIZED = 401,
    CACHE_STATUS_NOT_FOUND = 404,
};

struct cache_reply {
    int fd;
    bool begun, chunked;
    bool guest_is_gone; /* nothing is sent once this is set */
};

/* `fields` are whole lines without their ends, and may be NULL. */
void cache_reply_begin(struct cache_reply *reply, unsigned status, const struct text_list *fields,
                       uint64_t length);
/* Gives false if the guest is gone. */
bool cache_reply_send(struct cache_reply *reply, const void *data, size_t length);
/* Without this, the guest can tell that the reply broke off. */
void cache_reply_end(struct cache_reply *reply);
/* Whether 64 KiB can be sent without a wait. */
bool cache_reply_has_room(const struct cache_reply *reply);
/* Lets that time pass. Gives false, and sooner, if the guest is gone. */
bool cache_reply_wait(struct cache_reply *reply, int milliseconds);
