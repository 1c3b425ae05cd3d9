/* What must hold of the file server for any input. Both the unit tests and the fuzzer use these. */
#pragma once

#include "tests/unit/properties.h"

/* The input stands for a guest's requests. None gets a secret, or changes what is protected. */
property property_share_requests;
/* It stands for the guest's memory, with a ring in it. Nothing outside that is touched. */
property property_share_ring;
/* It stands for each of git's checked files. */
property property_git_files;
