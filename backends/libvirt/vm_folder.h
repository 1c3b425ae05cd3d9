/*
 * The layout of a VM's run folder. It holds pid files, jail specs and logs. The folder behind its
 * `vm` link, with the sockets, is the only part that QEMU sees. A later yardd finds a running VM by
 * these names, so they must stay. The caller frees each `char *`.
 */
#pragma once

#include "backends/backend.h"

/* A part's "pid", "json" or "log" file. */
char *vm_folder_part_file(const char *folder, enum vm_part part, const char *extension);
char *vm_folder_channel_socket(const char *folder, enum channel_port port);
char *vm_folder_replay_socket(const char *folder);
char *vm_folder_console_socket(const char *folder);

/* Makes the folder for a new domain. Blocks. */
int vm_folder_prepare(const char *folder, const char *domain, struct error *error);
/* The name of its domain, or "". */
char *vm_folder_domain(const char *folder);
/* A handle on a part's process, or -1 if it does not run. */
int vm_folder_watch(const char *folder, enum vm_part part);
/* Ends its processes and removes it, without asking libvirt. Blocks. */
int vm_folder_clear(const char *folder, struct error *error);
