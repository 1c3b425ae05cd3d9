#include "guest/authority/pem.h"

#include <nettle/base64.h>
#include <string.h>

#include "common/text.h"

#define BEGIN "-----BEGIN "
#define DASHES "-----"
#define CERTIFICATE_BEGIN BEGIN "CERTIFICATE" DASHES
#define CERTIFICATE_END "-----END CERTIFICATE" DASHES

struct block {
    const char *start, *body, *body_end, *end;
};

/* A block that is cut off is passed over, so that it cannot swallow the one after it. */
static bool next_block(const char **rest, const char *label, struct block *block)
{
    AUTO_FREE char *first = text_format(BEGIN "%s" DASHES, label);
    AUTO_FREE char *last = text_format("-----END %s" DASHES, label);
    while ((block->start = strstr(*rest, first))) {
        block->body = block->start + strlen(first);
        block->body_end = block->body + strcspn(block->body, "-");
        *rest = block->body_end;
        if (text_starts(block->body_end, last)) {
            block->end = block->body_end + strlen(last);
            *rest = block->end;
            return true;
        }
    }
    return false;
}

static bool decode(const struct block *block, struct buffer *der)
{
    const size_t text_length = (size_t)(block->body_end - block->body);
    size_t length = BASE64_DECODE_LENGTH(text_length);
    AUTO_FREE uint8_t *bytes = memory_new(length + 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &length, bytes, text_length, block->body))
        return false;
    if (!base64_decode_final(&decoder) || length == 0)
        return false;
    buffer_add(der, bytes, length);
    return true;
}

bool pem_next_certificate(const char **rest, struct buffer *der)
{
    struct block block;
    while (next_block(rest, "CERTIFICATE", &block))
        if (decode(&block, der))
            return true;
    return false;
}

char *pem_marked(const char *text)
{
    AUTO_BUFFER struct buffer der = {0};
    struct block block, second;
    if (!next_block(&text, "CERTIFICATE", &block) || !decode(&block, &der))
        return NULL;
    if (next_block(&text, "CERTIFICATE", &second))
        return NULL;
    return text_format(PEM_MARK "%.*s\n", (int)(block.end - block.start), block.start);
}

char *pem_without_marked(const char *text)
{
    struct buffer kept = {0};
    for (const char *mark; (mark = strstr(text, PEM_MARK CERTIFICATE_BEGIN));) {
        const char *end = strstr(mark, CERTIFICATE_END);
        if (!end)
            break;
        buffer_add(&kept, text, (size_t)(mark - text));
        text = end + strlen(CERTIFICATE_END);
        if (*text == '\n')
            text++;
    }
    buffer_add_text(&kept, text);
    return buffer_take(&kept);
}

void pem_add_public(struct buffer *into, const char *text)
{
    static const char *const labels[] = {"CERTIFICATE", "TRUSTED CERTIFICATE", "X509 CRL"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        struct block block;
        for (const char *rest = text; next_block(&rest, labels[i], &block);) {
            buffer_add(into, block.start, (size_t)(block.end - block.start));
            buffer_add_text(into, "\n");
        }
    }
}
