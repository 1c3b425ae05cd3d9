/* Reads secrets for yardd, which has neither this shell's variables nor its terminal. */
#pragma once

#include "common/error.h"

enum secrets_need {
    SECRETS_MISSING, /* only those that yardd does not have */
    SECRETS_ANEW,
};

/*
 * Of those that the project's trusted config names. With no secret defined, it asks yardd nothing.
 */
int secrets_supply(enum secrets_need need, struct error *error);
/* The same for the project with that id. It shows no progress, so any thread may call it. */
int secrets_supply_for(const char *project_id, enum secrets_need need, struct error *error);
