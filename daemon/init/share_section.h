/* The `share` section of a first config. */
#pragma once

#include "common/buffer.h"
#include "daemon/init/survey.h"

/* Adds its text if the backend can honour it. Reports what hiding cannot keep secret. Blocks. */
void share_section_add(struct buffer *text, const struct survey *survey);
