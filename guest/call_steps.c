#include "guest/call_steps.h"

#include "common/os/clock.h"

static _Thread_local int64_t step_began;

void call_steps_begin(void)
{
    step_began = clock_now();
}

void call_steps_add(json_t *result, const char *step)
{
    const int64_t now = clock_now();
    if (!json_at(result, "steps"))
        json_object_set_new(result, "steps", json_array());
    json_t *entry = json_pack("{ss sI}", "name", step, "ms", (json_int_t)(now - step_began));
    json_array_append_new(json_at(result, "steps"), entry);
    step_began = now;
}
