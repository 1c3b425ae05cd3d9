/*
 * podman's service reads registries.conf once, and its reload forgets where its storage is. So a
 * pull from a registry that the file lacks goes to a second service on the same storage, which
 * knows that registry's mirror, and which ends when it is idle.
 */
#pragma once

/* Gives a non-blocking connection, or -1 if the usual service is to pull. Blocks. */
int pull_service_connect(const char *registry);
