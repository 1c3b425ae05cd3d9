#include "tests/unit/filter_bench.h"

#include "common/loop/loop.h"
#include "common/text.h"

static void keep(struct stream *stream, const char *data, size_t length)
{
    buffer_add(&stream->unsent, data, length);
}

static void ignore(struct stream *stream)
{
}

static void on_admitted(void *context)
{
    static const struct stream_kind kind = {keep, ignore, ignore};
    struct filter_bench *bench = context;
    bench->admitted = true;
    bench->guest.kind = &kind;
    bench->server.kind = &kind;
    filter_chain_relay(bench->chain, &bench->guest, &bench->server);
}

static void on_closed(void *context)
{
    struct filter_bench *bench = context;
    filter_chain_free(bench->chain);
    bench->chain = NULL;
}

void filter_bench_turn(void)
{
    static bool loop_is_open;
    if (!loop_is_open)
        loop_open();
    loop_is_open = true;
    uv_run(loop_get(), UV_RUN_NOWAIT);
}

void filter_bench_open(struct filter_bench *bench, const struct filter_kind *const *kinds,
                       const char *permitted, uint16_t port, const char *plain_proxy)
{
    static const struct filter_chain_handler handler = {on_admitted, on_closed};
    struct error error;
    filter_bench_turn();
    *bench = (struct filter_bench){
        .rules.policy.mode = POLICY_ALLOWLIST,
        .target.endpoint = {TRANSPORT_TCP, "a.test", port},
        .target.plain_proxy = plain_proxy,
        .target.rules = &bench->rules,
    };
    AUTO_FREE char *rule = text_format("%s:*", permitted);
    policy_add(&bench->rules.policy, rule, POLICY_ALLOW, &error);
    bench->chain = filter_chain_new(kinds, &bench->target, &handler, bench);
    filter_bench_turn();
}

void filter_bench_send(struct stream *from, const char *data, size_t length)
{
    if (from->handler)
        from->handler->data(from->context, data, length);
}

void filter_bench_free(struct filter_bench *bench)
{
    on_closed(bench);
    buffer_free(&bench->guest.unsent);
    buffer_free(&bench->server.unsent);
    egress_rules_free(&bench->rules);
    filter_bench_turn();
}
