#include "store/audit/chain.h"

#include <string.h>

#include "common/text.h"

#define PURPOSE "yard-audit-entry-1"
#define LINE_FIELD ",\"line\":"
#define PREVIOUS_FIELD ",\"previous\":\""
#define SIGNATURE_FIELD ",\"signature\":\""

enum {
    DIGEST_LENGTH = 64
};

struct audit_chain audit_chain_empty(void)
{
    struct audit_chain chain = {0};
    memset(chain.digest.text, '0', DIGEST_LENGTH);
    return chain;
}

bool audit_chain_equal(const struct audit_chain *a, const struct audit_chain *b)
{
    return a->lines == b->lines && text_equal(a->digest.text, b->digest.text);
}

static void begin_link(const struct audit_chain *chain, struct digest *link)
{
    digest_start(link);
    digest_add(link, chain->digest.text, DIGEST_LENGTH);
}

static void end_link(struct audit_chain *chain, struct digest *link)
{
    chain->digest = digest_finish(link, DIGEST_LENGTH);
    chain->lines++;
}

int audit_chain_read(struct audit_chain *chain, struct audit_reader *reader, struct error *error)
{
    struct digest link;
    begin_link(chain, &link);
    const int result = audit_reader_next(reader, &link, error);
    if (result > 0)
        end_link(chain, &link);
    return result;
}

static struct digest_text digest_start_of(const struct buffer *line, size_t length)
{
    struct digest digest;
    digest_start(&digest);
    digest_add(&digest, line->data, length);
    return digest_finish(&digest, DIGEST_LENGTH);
}

void audit_chain_seal(struct audit_chain *chain, struct buffer *line,
                      const struct signature_key *key)
{
    struct buffer sealed = {0};
    buffer_add(&sealed, line->data, line->length - strlen("}"));
    buffer_printf(&sealed, LINE_FIELD "%ju" PREVIOUS_FIELD "%s\"", (uintmax_t)chain->lines + 1,
                  chain->digest.text);
    const struct signature signature =
        signature_make(key, PURPOSE, digest_start_of(&sealed, sealed.length));
    buffer_printf(&sealed, SIGNATURE_FIELD "%s\"}", signature.text);
    buffer_free(line);
    *line = sealed;

    struct digest link;
    begin_link(chain, &link);
    digest_add(&link, line->data, line->length);
    end_link(chain, &link);
}

/* What is left of a line that is being read from its end. */
struct rest {
    const char *text;
    size_t length;
};

static bool take_literal(struct rest *rest, const char *literal)
{
    const size_t length = strlen(literal);
    if (rest->length < length)
        return false;
    rest->length -= length;
    return memcmp(rest->text + rest->length, literal, length) == 0;
}

/* `field` ends with the value's opening quote. `value` is zeroed, and longer than `length`. */
static bool take_hex_field(struct rest *rest, const char *field, char *value, size_t length)
{
    if (!take_literal(rest, "\"") || rest->length < length)
        return false;
    rest->length -= length;
    memcpy(value, rest->text + rest->length, length);
    return signature_is_hex(value, length) && take_literal(rest, field);
}

static bool take_line_field(struct rest *rest, uint64_t *number)
{
    const size_t end = rest->length;
    while (rest->length && rest->text[rest->length - 1] >= '0' &&
           rest->text[rest->length - 1] <= '9')
        rest->length--;
    AUTO_FREE char *digits = text_slice(rest->text + rest->length, end - rest->length);
    return text_to_number(digits, INT64_MAX, number) && take_literal(rest, LINE_FIELD);
}

bool audit_seal_parse(const struct buffer *line, struct audit_seal *seal)
{
    struct rest rest = {buffer_text(line), line->length};
    *seal = (struct audit_seal){0};
    if (!take_literal(&rest, "}"))
        return false;
    if (!take_hex_field(&rest, SIGNATURE_FIELD, seal->signature.text, SIGNATURE_LENGTH))
        return false;
    seal->signed_length = rest.length;
    if (!take_hex_field(&rest, PREVIOUS_FIELD, seal->before.digest.text, DIGEST_LENGTH))
        return false;
    uint64_t number;
    if (!take_line_field(&rest, &number) || number == 0)
        return false;
    seal->before.lines = number - 1;
    return true;
}

bool audit_seal_holds(const struct audit_seal *seal, const struct buffer *line, const char *public)
{
    return signature_holds(seal->signature.text, public, PURPOSE,
                           digest_start_of(line, seal->signed_length));
}

char *audit_chain_format(const struct audit_chain *chain)
{
    return text_format("%ju:%s", (uintmax_t)chain->lines, chain->digest.text);
}

int audit_chain_parse(const char *text, struct audit_chain *chain, struct error *error)
{
    const size_t colon = strcspn(text, ":");
    AUTO_FREE char *digits = text_slice(text, colon);
    if (!text[colon] || !signature_is_hex(text + colon + 1, DIGEST_LENGTH) ||
        !text_to_number(digits, INT64_MAX, &chain->lines) || chain->lines == 0)
        return error_set(error, ERROR_USAGE,
                         "\"%.100s\" is not a head as `yard audit verify` prints it: a line's "
                         "number, a colon and 64 digits of hex",
                         text);
    text_store(chain->digest.text, sizeof(chain->digest.text), text + colon + 1);
    return 0;
}
