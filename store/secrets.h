/* The user's secrets, a private file each in the state folder. Every call blocks. */
#pragma once

#include "model/secret.h"

/* Fills an empty secret. Gives 1, or 0 if there is none of that name. */
int secrets_read(const char *name, struct secret *secret, struct error *error);
/* The value is written only if its source is SECRET_STORED. */
int secrets_write(const struct secret *secret, struct error *error);
int secrets_remove(const char *name, struct error *error);
/* Adds all their names, in order. */
void secrets_list_names(struct text_list *names);
