/*
 * A connection to libvirt's daemon on which no call outlasts a task. Every function blocks, and
 * one thread uses a connection from its opening to its closing.
 */
#pragma once

#include <libvirt/libvirt.h>
#include <stdbool.h>

#include "common/os/task.h"

#define AUTO_LIBVIRT_CLIENT __attribute__((cleanup(libvirt_client_close)))
/* Declare a domain after its connection, so that it is released first. */
#define AUTO_DOMAIN __attribute__((cleanup(libvirt_client_release_domain)))

struct libvirt_client;

struct libvirt_client_target {
    int socket;        /* connected to the daemon; borrowed */
    int process;       /* a handle on the daemon, or -1; borrowed */
    int greeting_ms;   /* how long it may take to answer at all, while it is not working */
    const char *relay; /* a path for a socket, which is in use only while the opening lasts */
};

/*
 * The task must last as long as the connection. Gives NULL on failure, and then `unanswered` says
 * whether that is because the daemon stayed silent or hung up.
 */
struct libvirt_client *libvirt_client_open(const struct libvirt_client_target *target,
                                           const struct task *task, bool *unanswered,
                                           struct error *error);
void libvirt_client_close(struct libvirt_client **place);
void libvirt_client_release_domain(virDomainPtr *domain);

virConnectPtr libvirt_client_handle(const struct libvirt_client *connection);
/* Fills the error after a libvirt call has failed. Always gives -1. */
int libvirt_client_fail(const struct libvirt_client *connection, const char *what,
                        struct error *error);
