/*
 * One client of the engine, on the host or in the guest. Its requests go to podman, by way of the
 * repairs. Those that are for BuildKit go to yard-builder. Loop thread only.
 */
#pragma once

#include "common/loop/stream.h"

/* A connection to another podman that is to pull from the registry, or -1. Blocks. */
typedef int engine_pull_connector(const char *registry);

struct engine_sockets {
    const char *podman, *builder;
    engine_pull_connector *connect_for_pull; /* may be NULL */
};

/* Owns `client`. `sockets` must outlive it. */
void connection_serve(struct stream *client, const struct engine_sockets *sockets);
