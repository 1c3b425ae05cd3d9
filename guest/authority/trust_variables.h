/* The variables that lead programs to the authority. Pure. */
#pragma once

#include "common/text_list.h"

struct trust_targets {
    const char *bundle; /* for a variable that replaces a program's roots */
    const char *extra;  /* for one that adds to them */
    const char *folder; /* the process's working folder */
};

/*
 * Sets them. One that names a file of the user's is led to that path below TRUST_MERGED instead.
 * Doing it twice changes nothing.
 */
void trust_variables_set(struct text_list *environment, const struct trust_targets *targets);
/* Leads Java to TRUST_KEYSTORE, unless the environment names a trust store. */
void trust_variables_set_java(struct text_list *environment);

/* Adds the user's files that an environment expects below TRUST_MERGED. */
void trust_variables_list_merged(const struct text_list *environment, struct text_list *sources);
bool trust_variables_name_keystore(const struct text_list *environment);
