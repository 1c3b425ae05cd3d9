#include "cli/trace.h"

#include <inttypes.h>

#include "cli/output.h"
#include "common/os/clock.h"
#include "common/os/task.h"

static int64_t began, last_step;

void trace_begin(void)
{
    began = clock_now();
    last_step = began;
}

void trace_step(const char *text)
{
    if (!task_wants_trace(NULL))
        return;
    const int64_t now = clock_now();
    output_step("trace %6" PRId64 " ms %+6" PRId64 "  %s", now - began, now - last_step, text);
    last_step = now;
}
