/*
 * Reads the header of a qcow2 file that a VM may have written.
 *
 * A header can name other files, and qemu-img and libvirt open those with all of the user's
 * authority. So the host reads every header here first, and refuses what yard never writes itself.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

enum {
    QCOW2_NAME_LIMIT = 1023
};

struct qcow2_header {
    uint64_t size; /* as the guest sees it; never 0 */
    /* The qcow2 file below, or "". It is the VM's word: check it before opening it. */
    char backing_name[QCOW2_NAME_LIMIT + 1];
};

/*
 * Blocks. It follows no link, and fails for anything but a regular file in version 3 of the format
 * that keeps its own data unencrypted, and whose backing file, if it has one, is declared qcow2.
 */
int qcow2_read_header(const char *path, struct qcow2_header *header, struct error *error);
