#include "common/signing/signature.h"

#include <nettle/base16.h>
#include <nettle/eddsa.h>
#include <string.h>

#include "common/text.h"

bool signature_is_hex(const char *text, size_t length)
{
    return strlen(text) == length && strspn(text, "0123456789abcdef") == length;
}

static bool decode(const char *text, uint8_t *bytes, size_t size)
{
    struct base16_decode_ctx state;
    base16_decode_init(&state);
    return signature_is_hex(text, 2 * size) &&
           base16_decode_update(&state, &size, bytes, strlen(text), text);
}

bool signature_key_from(const char *secret, struct signature_key *key)
{
    uint8_t secret_bytes[ED25519_KEY_SIZE], public_bytes[ED25519_KEY_SIZE];
    *key = (struct signature_key){0};
    if (!decode(secret, secret_bytes, sizeof(secret_bytes)))
        return false;
    ed25519_sha512_public_key(public_bytes, secret_bytes);
    text_store(key->secret, sizeof(key->secret), secret);
    base16_encode_update(key->public, sizeof(public_bytes), public_bytes);
    return true;
}

int signature_check_public(const char *text, struct error *error)
{
    if (signature_is_hex(text, SIGNATURE_KEY_LENGTH))
        return 0;
    error_set(error, ERROR_USAGE, "\"%.100s\" is not a key, which is 64 digits of lower-case hex",
              text);
    return error_hint(error, "`yard audit verify` prints the key of the machine that it runs on");
}

struct signature signature_make(const struct signature_key *key, const char *purpose,
                                struct digest_text digest)
{
    uint8_t secret[ED25519_KEY_SIZE] = {0}, public[ED25519_KEY_SIZE] = {0};
    uint8_t bytes[ED25519_SIGNATURE_SIZE];
    decode(key->secret, secret, sizeof(secret));
    decode(key->public, public, sizeof(public));
    AUTO_FREE char *message = text_format("%s %s", purpose, digest.text);
    ed25519_sha512_sign(public, secret, strlen(message), (const uint8_t *)message, bytes);
    struct signature signature = {0};
    base16_encode_update(signature.text, sizeof(bytes), bytes);
    return signature;
}

bool signature_holds(const char *signature, const char *public, const char *purpose,
                     struct digest_text digest)
{
    uint8_t key[ED25519_KEY_SIZE], bytes[ED25519_SIGNATURE_SIZE];
    if (!decode(public, key, sizeof(key)) || !decode(signature, bytes, sizeof(bytes)))
        return false;
    AUTO_FREE char *message = text_format("%s %s", purpose, digest.text);
    return ed25519_sha512_verify(key, strlen(message), (const uint8_t *)message, bytes);
}
