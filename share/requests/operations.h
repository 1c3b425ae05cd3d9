/* Each file that serves some of the guest's requests puts its functions into libfuse's table. */
#pragma once

#include "share/requests/fuse.h"

void attributes_fill(struct fuse_lowlevel_ops *operations);
void content_fill(struct fuse_lowlevel_ops *operations);
void creation_fill(struct fuse_lowlevel_ops *operations);
void listing_fill(struct fuse_lowlevel_ops *operations);
void names_fill(struct fuse_lowlevel_ops *operations);
