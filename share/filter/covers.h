/*
 * `share.guestOnly`. The guest mounts a folder of its own over each of these paths, and its kernel
 * drops a mount whose place has gone. So the server shows an empty folder there, and the folders
 * above it, whatever the host has. Nothing can be written into that one.
 */
#pragma once

#include "common/text_list.h"

enum cover {
    COVER_NONE,
    COVER_ABOVE,
    COVER_HERE,
    COVER_INSIDE,
};

enum cover cover_at(const char *path);
/* Adds the names in a folder that are covers, or lie above one. */
void cover_list_names(const char *folder, struct text_list *names);
