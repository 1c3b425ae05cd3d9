/* What net-probe's client and server say to each other. Every call blocks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A server's ports, counted from its first. */
enum wire_port {
    PORT_REQUESTS, /* TCP that begins with a request, and a UDP echo */
    PORT_GREETING, /* sends WIRE_GREETING unasked */
    PORT_RESET,    /* resets a connection on which nothing was sent */
    PORT_FULL,     /* accepts nothing, and its backlog is full */
    PORT_CLOSED,   /* nothing listens there */
};

enum wire_action {
    ACTION_ECHO,
    ACTION_GREET_AND_CLOSE,
    ACTION_GREET_AND_RESET,
    ACTION_GREET_AND_RESET_LATER, /* once the client has sent another byte */
    ACTION_RESET_AMID_UPLOAD,     /* once a mebibyte has come */
    ACTION_REPLY_LATE,            /* reads to the end, waits `seconds`, and sends its tally */
    ACTION_GREET_AND_READ,        /* reads to the end, and posts its tally */
    ACTION_FINISH_AND_READ,       /* the same after a half-close, with no greeting */
    ACTION_FLOOD,                 /* sends until it stalls, and posts its tally */
    ACTION_READ_ON_SIGNAL,        /* reads only after a post, and sends its tally */
    ACTION_ECHO_URGENT,           /* reads a byte, and sends the urgent one that came before it */
    ACTION_TELL_SOURCE,           /* sends the client's address as text */
    /* A post is how one side tells the other something that their connection cannot carry. */
    ACTION_POST,
    ACTION_AWAIT_POST,
};

struct wire_request {
    uint32_t action;
    uint32_t seconds;
    uint64_t ticket; /* names a post */
};

/* What one side sent or received. */
struct wire_tally {
    uint64_t bytes;
    uint64_t checksum;
    int64_t error; /* the errno that ended it, or 0. EAGAIN is a flood that stalled. */
};

#define WIRE_GREETING "hello"

bool wire_send(int fd, const void *data, size_t length);
/* If the peer finishes too early, errno is ENODATA. */
bool wire_receive(int fd, void *data, size_t length);

/* These send bytes that do not repeat. A flood ends at a stall, or far past any path's buffers. */
struct wire_tally wire_send_noise(int fd, uint64_t length);
struct wire_tally wire_flood(int fd);
struct wire_tally wire_read_to_end(int fd);

void wire_reset(int fd);
/* The thread's stack is small, so that there can be thousands. Exits if it cannot start. */
void wire_start_thread(void *(*function)(void *), void *argument);
double wire_now(void);
