/* The config of a private git folder. */
#pragma once

#include "common/buffer.h"
#include "review/git/checkout.h"

/* Keeps only settings that are known to run nothing and to hold no credential. Blocks. */
void git_config_render_private(const struct checkout *checkout, struct buffer *into);
