/*
 * A request can be put aside until the agent has done something, and is then served again from its
 * start. Other requests go on meanwhile.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pause {
    uint64_t batch;   /* it ends when the agent has done this one; 0 for a request not paused */
    int64_t deadline; /* or at this time */
    uint64_t node;    /* or soon after the guest has been told of this one; may be 0 */
    int64_t began;
};

/* For whoever serves a request. `earlier` is zeroed unless the request has been paused before. */
void pause_begin_request(const struct pause *earlier, bool is_agents);
struct pause pause_of_request(void);
bool pause_is_over(struct pause *pause);

/* For the request itself. After asking, it must end without a reply. */
bool pause_is_possible(void);
bool pause_has_ended(void);
bool pause_request_is_agents(void);
void pause_until(uint64_t batch, uint64_t node, int longest_ms);
void pause_note_told(uint64_t node);
