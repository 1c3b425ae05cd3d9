/* Makes a template and its primed one in the background, while the VM that lacked them runs. */
#pragma once

#include "daemon/boot/boot_assets.h"

/* Off the loop. Copies what it needs, and does nothing if that template is being made already. */
void template_maker_begin(const struct job *job, const struct boot_assets *assets, const char *key);
/* Off the loop. Why the last attempt at that template failed, or NULL. Caller frees. */
char *template_maker_failure(const char *key);
/* Off the loop. How many templates are being made. */
size_t template_maker_count(void);
/* Off the loop. Gives up all of them, and waits until their builder VMs are gone. */
void template_maker_cancel_all(void);
/* Off the loop. The same, and none begins afterwards. */
void template_maker_close(void);
