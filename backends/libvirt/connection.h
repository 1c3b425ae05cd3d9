/*
 * A connection to libvirt's daemon on which no call outlasts a task. Every function blocks, and
 * one thread uses a connection from its opening to its closing.
 */
#pragma once

#include <libvirt/libvirt.h>
#include <stdbool.h>

#include "common/os/task.h"

#define AUTO_CONNECTION __attribute__((cleanup(connection_close)))
/* Declare a domain after its connection, so that it is released first. */
#define AUTO_DOMAIN __attribute__((cleanup(connection_release_domain)))

struct connection;

struct connection_target {
    int socket;        /* connected to the daemon; borrowed */
    int process;       /* a handle on the daemon, or -1; borrowed */
    int greeting_ms;   /* how long it may take to answer at all, while it is not working */
    const char *relay; /* a path for a socket, which is in use only while the opening lasts */
};

/*
 * The task must last as long as the connection. Gives NULL on failure, and then `unanswered` says
 * whether that is because the daemon stayed silent or hung up.
 */
struct connection *connection_open(const struct connection_target *target, const struct task *task,
                                   bool *unanswered, struct error *error);
void connection_close(struct connection **connection);
void connection_release_domain(virDomainPtr *domain);

virConnectPtr connection_libvirt(const struct connection *connection);
/* Fills the error after a libvirt call has failed. Always gives -1. */
int connection_fail(const struct connection *connection, const char *what, struct error *error);
