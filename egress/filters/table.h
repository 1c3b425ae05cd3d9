#pragma once

#include "egress/filters/filter.h"

/* Every filter, from the guest's side to the server's, and then NULL. */
extern const struct filter_kind *const filter_table[];
