#include "cli/ui/gate.h"

#include <nettle/memops.h>
#include <string.h>

#include "common/text.h"

enum {
    NAME_CHARACTERS = 12,
    SECRET_CHARACTERS = 48,
};

struct gate gate_new(uint16_t port)
{
    struct gate gate = {.token = digest_random(SECRET_CHARACTERS),
                        .server_mark = digest_random(SECRET_CHARACTERS)};
    AUTO_FREE char *host =
        text_format("yard-%s.localhost:%u", digest_random(NAME_CHARACTERS).text, port);
    text_store(gate.host, sizeof(gate.host), host);
    return gate;
}

char *gate_address(const struct gate *gate)
{
    return text_format("http://%s/#token=%s", gate->host, gate->token.text);
}

static bool has_token(const struct gate *gate, const char *authorization)
{
    AUTO_FREE char *expected = text_format("Bearer %s", gate->token.text);
    const size_t length = strlen(expected);
    return authorization && strlen(authorization) == length &&
           memeql_sec(authorization, expected, length);
}

enum gate_verdict gate_judge(const struct gate *gate, const struct gate_claims *claims)
{
    if (!text_equal(claims->host, gate->host))
        return GATE_OTHER_HOST;
    AUTO_FREE char *origin = text_format("http://%s", gate->host);
    if (claims->origin && !text_equal(claims->origin, origin))
        return GATE_OTHER_ORIGIN;
    return has_token(gate, claims->authorization) ? GATE_USER : GATE_VISITOR;
}
