/* The stand-in for the agent in each fake VM. It speaks the real channel, on the daemon's loop. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"
#include "common/protocol/channel.h"

/* For the fake backend. The first is for the loop's thread, and the last for any other. */
int fake_guest_connect(const char *vm_name, enum channel_port number);
int fake_guest_watch(const char *vm_name);
void fake_guest_end(const char *vm_name);

/* For a test's own thread. */

/* Whether the firewall that the guest last loaded has this text. */
bool fake_guest_firewall_has(const char *vm_name, const char *text);
bool fake_guest_disk_is_frozen(const char *vm_name);
/* Breaks the connection to yardd, which then makes a new one. */
void fake_guest_drop_channel(const char *vm_name);
/* Opens a stream to the egress process, and waits until that has closed it. */
void fake_guest_ask_egress(const char *vm_name, const char *target);

/* These hold for every guest. */
void fake_guests_set_busy(bool value);
void fake_guests_set_builder(bool value);
/* What podman answers to every request. The text is not copied. */
void fake_guests_set_engine_body(const char *text);
/* podman answers with an error until a guest is next given its identity. */
void fake_guests_break_engine(void);
/* How often podman was asked for its containers. */
unsigned fake_guests_container_lists(void);
/* How often they were asked whether they are busy. */
unsigned fake_guests_activity_questions(void);

/* The test answers the next stream that yardd opens to this target. */
void fake_guests_hold_next(const char *target);
/* Whether that stream is open. */
bool fake_guests_hold_stream(void);
/* Waits for that stream, and empties the buffer into it. */
void fake_guests_write(struct buffer *bytes);
