/* The guest's resolver. The host says whether a name is permitted and exists. */
#pragma once

#include "common/error.h"

int dns_start(struct error *error);
