/* A file with several names is as protected under each of them as under the best protected one. */
#pragma once

#include "share/host/disk.h"

enum link_protection {
    LINK_FREE,
    LINK_READONLY,
    LINK_HIDDEN,
};

/* `is_nameless` says that the name by which it was opened is gone, so that any name is another. */
enum link_protection links_protection(const struct facts *facts, bool is_nameless);
bool links_hide_content(const struct facts *facts, bool is_nameless);
/* While the host keeps making links in a large tree, this may be some moments behind. */
bool links_hide_name(const struct facts *facts);
/* Call it when the guest renames anything, or makes a git folder. */
void links_note_move(void);
/* Call it after the guest has changed a file, with what links_protection gave just before. */
void links_note_change(int fd, enum link_protection protection);
/* Call it when files may have moved to other rules without a change to themselves. */
void links_forget(void);
