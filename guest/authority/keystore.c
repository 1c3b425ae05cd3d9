#include "guest/authority/keystore.h"

#include <nettle/sha1.h>
#include <string.h>

#include "common/text.h"
#include "guest/authority/pem.h"

#define AUTHORITY_ALIAS "yard-authority"
#define JKS_MAGIC 0xfeedfeedU

enum {
    JKS_VERSION = 2,
    JKS_TRUSTED_CERTIFICATE = 2,
    JKS_DATE_BYTES = 8,
    DER_SEQUENCE = 0x30,
    DER_OCTETS = 0x04,
    DER_EXPLICIT = 0xa0,
    DER_LONG_LENGTH = 0x80,
};

/* Once it has run past the end, it stays `broken` and gives nothing. */
struct reader {
    const char *at;
    size_t left;
    bool broken;
};

static const char *take(struct reader *reader, size_t length)
{
    reader->broken |= length > reader->left;
    if (reader->broken)
        return NULL;
    const char *bytes = reader->at;
    reader->at += length;
    reader->left -= length;
    return bytes;
}

static uint32_t take_number(struct reader *reader, size_t width)
{
    const char *bytes = take(reader, width);
    uint32_t number = 0;
    for (size_t i = 0; bytes && i < width; i++)
        number = number << 8 | (uint8_t)bytes[i];
    return number;
}

static void put_number(struct buffer *into, uint64_t number, size_t width)
{
    while (width--)
        buffer_add(into, &(uint8_t){(uint8_t)(number >> (8 * width))}, 1);
}

static void put_text(struct buffer *into, const char *text)
{
    put_number(into, strlen(text), sizeof(uint16_t));
    buffer_add_text(into, text);
}

static void put_entry(struct buffer *into, const char *alias, const char *der, size_t length)
{
    put_number(into, JKS_TRUSTED_CERTIFICATE, sizeof(uint32_t));
    put_text(into, alias);
    put_number(into, 0, JKS_DATE_BYTES);
    put_text(into, "X.509");
    put_number(into, length, sizeof(uint32_t));
    buffer_add(into, der, length);
}

static void add_certificate(struct keystore *store, const char *der, size_t length)
{
    AUTO_FREE char *alias = text_format("root-%u", store->count++);
    put_entry(&store->entries, alias, der, length);
}

static bool read_entry(struct reader *reader, struct keystore *store)
{
    const char *start = reader->at;
    if (take_number(reader, sizeof(uint32_t)) != JKS_TRUSTED_CERTIFICATE)
        return false;
    const size_t alias_length = take_number(reader, sizeof(uint16_t));
    const char *alias = take(reader, alias_length);
    take(reader, JKS_DATE_BYTES);
    take(reader, take_number(reader, sizeof(uint16_t)));
    take(reader, take_number(reader, sizeof(uint32_t)));
    if (reader->broken)
        return false;
    if (alias_length == strlen(AUTHORITY_ALIAS) && !memcmp(alias, AUTHORITY_ALIAS, alias_length))
        return true;
    buffer_add(&store->entries, start, (size_t)(reader->at - start));
    store->count++;
    return true;
}

static void compute_seal(const char *content, size_t length, uint8_t seal[SHA1_DIGEST_SIZE])
{
    /* The password in UTF-16, and the format's fixed words. */
    static const char prefix[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
    struct sha1_ctx hash;
    sha1_init(&hash);
    sha1_update(&hash, sizeof(prefix) - 1, (const uint8_t *)prefix);
    sha1_update(&hash, length, (const uint8_t *)content);
    sha1_digest(&hash, SHA1_DIGEST_SIZE, seal);
}

/* A store with another password is refused, since its users could not open what is written. */
static bool is_sealed(const struct buffer *file)
{
    uint8_t seal[SHA1_DIGEST_SIZE];
    const size_t length = file->length - sizeof(seal);
    compute_seal(file->data, length, seal);
    return memcmp(seal, file->data + length, sizeof(seal)) == 0;
}

bool keystore_read_jks(struct keystore *store, const struct buffer *file)
{
    struct reader reader = {file->data, file->length, false};
    if (take_number(&reader, sizeof(uint32_t)) != JKS_MAGIC)
        return false;
    if (take_number(&reader, sizeof(uint32_t)) != JKS_VERSION)
        return false;
    AUTO_KEYSTORE struct keystore found = {0};
    for (uint32_t count = take_number(&reader, sizeof(uint32_t)); count > 0; count--)
        if (!read_entry(&reader, &found))
            return false;
    if (reader.left != SHA1_DIGEST_SIZE || !is_sealed(file))
        return false;
    buffer_add(&store->entries, buffer_text(&found.entries), found.entries.length);
    store->count += found.count;
    return true;
}

static size_t take_der_header(struct reader *reader, uint32_t tag)
{
    const uint32_t found = take_number(reader, 1);
    reader->broken |= found != tag;
    const uint32_t first = take_number(reader, 1);
    return first < DER_LONG_LENGTH ? first : take_number(reader, first - DER_LONG_LENGTH);
}

bool keystore_read_pkcs12(struct keystore *store, const struct buffer *file)
{
    /* The object identifier x509Certificate, which stands before each certificate. */
    static const char kind[] = "\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01";
    struct reader reader = {buffer_text(file), file->length, false};
    take_der_header(&reader, DER_SEQUENCE);
    const uint32_t before = store->count;
    while (!reader.broken) {
        const char *rest = buffer_text(file) + file->length - reader.left;
        const char *found = memmem(rest, reader.left, kind, sizeof(kind) - 1);
        if (!found)
            break;
        take(&reader, (size_t)(found - rest) + sizeof(kind) - 1);
        take_der_header(&reader, DER_EXPLICIT);
        const size_t length = take_der_header(&reader, DER_OCTETS);
        const char *der = take(&reader, length);
        if (der)
            add_certificate(store, der, length);
    }
    return store->count > before;
}

void keystore_read_pem(struct keystore *store, const char *text)
{
    AUTO_FREE char *others = pem_without_marked(text);
    const char *rest = others;
    for (struct buffer der = {0}; pem_next_certificate(&rest, &der); buffer_free(&der))
        add_certificate(store, der.data, der.length);
}

void keystore_write(const struct keystore *store, const char *authority, struct buffer *file)
{
    AUTO_BUFFER struct buffer der = {0};
    const bool has_authority = pem_next_certificate(&authority, &der);
    put_number(file, JKS_MAGIC, sizeof(uint32_t));
    put_number(file, JKS_VERSION, sizeof(uint32_t));
    put_number(file, store->count + has_authority, sizeof(uint32_t));
    buffer_add(file, buffer_text(&store->entries), store->entries.length);
    if (has_authority)
        put_entry(file, AUTHORITY_ALIAS, der.data, der.length);
    uint8_t seal[SHA1_DIGEST_SIZE];
    compute_seal(file->data, file->length, seal);
    buffer_add(file, seal, sizeof(seal));
}

void keystore_free(struct keystore *store)
{
    buffer_free(&store->entries);
    store->count = 0;
}
