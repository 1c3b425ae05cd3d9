/*
 * A primed template is a template that was resumed with an unused data disk of the default size,
 * and saved again with podman answering. It serves only a project that has no data disk yet, which
 * gets a copy of that one. Every call blocks; the caller frees each folder.
 */
#pragma once

#include "daemon/boot/boot_assets.h"

/* The data disk in its folder, as the saved guest has it mounted. */
#define PRIMED_TEMPLATE_DISK "data.qcow2"

/* Whether the job's VM could start from one. */
bool primed_template_suits(const struct job *job);
/* The one that was made from that template, or NULL. */
char *primed_template_find(const struct job *job, const char *template);
char *primed_template_obtain(const struct job *job, const struct boot_assets *assets,
                             const char *template, struct error *error);
