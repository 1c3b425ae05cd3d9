#include "common/os/meter.h"

#include <stdbool.h>
#include <stdio.h>

#include "common/os/clock.h"
#include "common/units.h"

enum {
    PAUSE_MS = 200
};

/* Finer than units_size, so that a slow transfer is seen to move. */
static struct units_text spell(uint64_t bytes)
{
    struct units_text size;
    if (bytes >= GIB)
        snprintf(size.text, sizeof(size.text), "%.2fGiB", (double)bytes / (double)GIB);
    else if (bytes >= MIB)
        snprintf(size.text, sizeof(size.text), "%.1fMiB", (double)bytes / (double)MIB);
    else
        snprintf(size.text, sizeof(size.text), "%juKiB", (uintmax_t)(bytes / KIB));
    return size;
}

void meter_set(struct meter *meter, uint64_t done)
{
    if (!meter)
        return;
    const int64_t now = clock_now();
    const bool reaches_total = done == meter->total && done != meter->done;
    meter->done = done;
    if (now < meter->quiet_until && !reaches_total)
        return;
    meter->quiet_until = now + PAUSE_MS;
    /* A file may grow after it was measured. */
    if (meter->total == 0 || done > meter->total) {
        task_report(meter->task, TASK_PROGRESS, "%s: %s", meter->what, spell(done).text);
        return;
    }
    task_report(meter->task, TASK_PROGRESS, "%s: %s of %s (%ju%%)", meter->what, spell(done).text,
                spell(meter->total).text, (uintmax_t)(done * 100 / meter->total));
}

void meter_add(struct meter *meter, uint64_t count)
{
    if (meter)
        meter_set(meter, meter->done + count);
}
