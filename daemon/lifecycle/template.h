#pragma once

#include "daemon/lifecycle/boot_assets.h"

/* Gives the folder of a saved, warmed-up machine of the job's shape. Blocks. Caller frees. */
char *template_obtain(const struct job *job, const struct boot_assets *assets, struct error *error);
/* One that did not load is made again. If that one fails too, this yardd stops trying. */
void template_judge(const char *folder, bool loaded);
