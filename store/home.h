/* This daemon's folders. They are fixed at start, so any thread may read them. */
#pragma once

#include "common/places.h"

int home_open(struct error *error);
const struct places *home_places(void);
/* Holds one folder for each project. */
const char *home_projects(void);
/* Holds one folder for each `yard run`. */
const char *home_runs(void);
/* Holds one file for each secret. */
const char *home_secrets(void);
