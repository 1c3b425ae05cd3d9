/* What the file server gives up beyond what its jail has taken. */
#pragma once

#include "common/error.h"

/* After this it can use files and the descriptors that it has, and nothing else. */
int confinement_of_server(struct error *error);
