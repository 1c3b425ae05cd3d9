/*
 * vhost-user: the messages with which the hypervisor hands over the guest's memory and the rings of
 * a device. None of that protocol's optional parts is offered.
 */
#pragma once

#include "common/error.h"
#include "share/device/ring.h"

enum {
    VHOST_RING_COUNT = 2 /* virtiofs has one for urgent requests, and one for the rest */
};

struct vhost {
    int socket;
    struct ring rings[VHOST_RING_COUNT];
};

void vhost_start(struct vhost *device, int socket);
/* Obeys one message. No chain may be unfinished. Gives 1, 0 if the hypervisor has gone, or -1. */
int vhost_obey(struct vhost *device, struct error *error);
/* Closes all but the socket. */
void vhost_end(struct vhost *device);
