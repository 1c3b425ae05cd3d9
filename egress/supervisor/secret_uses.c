#include "egress/supervisor/secret_uses.h"

#include "common/loop/loop.h"
#include "common/text.h"
#include "egress/supervisor/supervisor.h"

enum {
    BATCH_MS = 500,
    BATCH_LIMIT = 64,
};

static struct egress_message uses[BATCH_LIMIT];
static size_t use_count;
static struct timer *pause_after_batch;
static bool is_pausing;

void secret_uses_flush(void)
{
    for (size_t i = 0; i < use_count; i++)
        supervisor_send(&uses[i]);
    use_count = 0;
}

static void end_pause(void *context)
{
    (void)context;
    is_pausing = use_count > 0;
    if (is_pausing)
        timer_set(pause_after_batch, BATCH_MS);
    secret_uses_flush();
}

static struct egress_message *find_or_add(const char *name, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < use_count; i++)
        if (text_equal(uses[i].text, name) && endpoint_equal(&uses[i].endpoint, endpoint))
            return &uses[i];
    if (use_count == BATCH_LIMIT)
        secret_uses_flush();
    struct egress_message *use = &uses[use_count++];
    *use = (struct egress_message){.type = EGRESS_SECRET_USED, .endpoint = *endpoint};
    text_store(use->text, sizeof(use->text), name);
    return use;
}

/* The first use after a quiet time is told at once, ahead of its request. */
void secret_uses_note(const char *name, const struct endpoint *endpoint)
{
    if (!pause_after_batch)
        pause_after_batch = timer_new(end_pause, NULL);
    find_or_add(name, endpoint)->number++;
    if (!is_pausing)
        end_pause(NULL);
}
