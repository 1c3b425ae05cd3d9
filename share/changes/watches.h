/*
 * Hears of the host's changes, and queues them. A program in the guest can watch only a folder that
 * its kernel has looked up, so only those are watched here, for as long as it remembers them.
 */
#pragma once

#include "share/tree/nodes.h"

/* Gives a descriptor that is readable when there are changes, or -1 if none will be heard. */
int watches_start(void);
/* Does nothing for a node that has its watch, or needs none. */
void watches_add(struct node *node, const char *path);
void watches_drop(struct node *node);
/* Queues what has happened since the last call. */
void watches_collect(void);

/*
 * The guest's kernel raises the events for its own changes. Name each before making it, and call
 * the last function after the request, so that they are not reported back.
 */
void watches_expect_name(const struct node *folder, const char *name);
void watches_expect_change(const struct node *node);
void watches_expect_close(const struct node *node);
void watches_end_request(void);

/* Queues a change for each guest-only folder of a checkout. Gives the number of the last batch. */
uint64_t watches_queue_covers(const char *checkout, bool are_wanted);
