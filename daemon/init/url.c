#include "daemon/init/url.h"

#include <ctype.h>
#include <string.h>

#include "common/buffer.h"
#include "common/text.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define NAME_CHARACTERS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS ".-_"

enum {
    USUAL_WORD = 4,
    LONGEST_WORD = 14,
    LONGEST_NUMBER = 9,
};

static uint16_t usual_port(const char *scheme)
{
    static const struct {
        const char *scheme;
        uint16_t port;
    } schemes[] = {{"https", 443}, {"http", 80}, {"ssh", 22}, {"git", 9418}};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (text_equal(scheme, schemes[i].scheme))
            return schemes[i].port;
    return 0;
}

static bool is_among(char character, const char *characters)
{
    return character && strchr(characters, character);
}

/* It ends at the next URL too, so that no text is read twice. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    while ((unsigned char)text[length] > ' ' && !text_starts(text + length, "://"))
        length++;
    return length;
}

/* Gives what follows the host, or NULL. */
static const char *read_host(const char *text, struct url *url)
{
    const bool bracketed = *text == '[';
    text += bracketed;
    const size_t length = strspn(text, bracketed ? DIGITS "abcdefABCDEF:." : NAME_CHARACTERS);
    if (length >= HOST_NAME_SIZE || (bracketed && text[length] != ']'))
        return NULL;
    AUTO_FREE char *host = text_slice(text, length);
    return endpoint_clean_host(host, url->host) ? text + length + bracketed : NULL;
}

/* Gives what follows the port, or NULL. After git@HOST, a colon may begin the path instead. */
static const char *read_port(const char *text, struct url *url)
{
    if (*text != ':')
        return text;
    AUTO_FREE char *digits = text_slice(text + 1, strspn(text + 1, DIGITS));
    const char *rest = text + 1 + strlen(digits);
    if (text_equal(url->scheme, "ssh") && url->had_login && (!*digits || (*rest && *rest != '/')))
        return "";
    uint64_t port;
    if (!text_to_number(digits, UINT16_MAX, &port) || port == 0)
        return NULL;
    url->port = (uint16_t)port;
    return rest;
}

/* In https://name:123/456@host, the password has a slash that nobody escaped. */
static bool may_be_login(const struct url *url, const char *rest)
{
    if (strpbrk(url->host, ".:") && url->port == usual_port(url->scheme))
        return false;
    if (url->had_login && text_equal(url->scheme, "ssh"))
        return false;
    for (const char *at = strchr(rest, '@'); at; at = strchr(at + 1, '@'))
        if (at == rest || !is_among(at[-1], "/\"'"))
            return true;
    return false;
}

static void read_path(const char *text, struct url *url)
{
    const size_t length = strcspn(text, "?#,|;)]}\"'<>`\\${");
    url->was_cut = length >= sizeof(url->path) || is_among(text[length], "?;${");
    if (length < sizeof(url->path))
        memcpy(url->path, text, length);
}

/* `word` is all that follows "://". */
static bool read_location(const char *word, struct url *url)
{
    const char *host = word;
    for (const char *at = word; *at && !is_among(*at, "/\"<>"); at++)
        if (*at == '@')
            host = at + 1;
    url->had_login = host != word;
    url->port = usual_port(url->scheme);
    const char *rest = read_host(host, url);
    if (rest)
        rest = read_port(rest, url);
    if (!rest || (*rest && !is_among(*rest, "/?#,|;)]}\"'<>`\\")) || may_be_login(url, rest))
        return false;
    read_path(rest, url);
    return true;
}

static bool read_scheme(const char *start, const char *end, struct url *url)
{
    AUTO_FREE char *whole = text_slice(start, (size_t)(end - start));
    for (char *at = whole; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    char *scheme = strrchr(whole, '+') ? strrchr(whole, '+') + 1 : whole;
    if (!usual_port(scheme))
        return false;
    text_store(url->scheme, sizeof(url->scheme), scheme);
    *scheme = '\0';
    text_store(url->prefix, sizeof(url->prefix), whole);
    return true;
}

const char *url_next(const char **text, struct url *url)
{
    const char *const begin = *text;
    for (const char *at = begin; *at; at++) {
        const bool is_scp =
            *at == 'g' && text_starts(at, "git@") && (at == begin || is_among(at[-1], " \t\"'"));
        if (!is_scp && (*at != ':' || !text_starts(at, "://")))
            continue;
        *url = (struct url){.scheme = "ssh"};
        const char *start = at;
        while (!is_scp && start > begin && (isalpha((unsigned char)start[-1]) || start[-1] == '+'))
            start--;
        if (!is_scp && !read_scheme(start, at, url))
            continue;
        const char *location = is_scp ? at : at + strlen("://");
        const size_t length = is_scp ? 4 + strcspn(at + 4, " \t\n\"'") : word_length(location);
        AUTO_FREE char *word = text_slice(location, length);
        if (read_location(word, url)) {
            *text = location + 1;
            return start;
        }
    }
    return NULL;
}

bool url_first(const char *text, struct url *url)
{
    return url_next(&text, url);
}

bool url_is_unreadable(const char *text)
{
    struct url url;
    return (strchr(text, '$') || strcasestr(text, "http:") || strcasestr(text, "https:")) &&
           !url_first(text, &url);
}

bool url_of_host(const char *host, struct url *url)
{
    *url = (struct url){.scheme = "https"};
    return read_location(host, url);
}

bool url_is_web(const struct url *url)
{
    return text_starts(url->scheme, "http");
}

bool url_is_loopback(const struct url *url)
{
    struct address address;
    if (address_parse(url->host, &address))
        return address_classify(&address, NULL) == ADDRESS_LOOPBACK;
    return text_equal(url->host, "localhost") || text_ends(url->host, ".localhost");
}

/* Gives what follows the letters of "maven" or "MyCompany", or NULL if they look random. */
static const char *skip_letters(const char *word)
{
    const char *at = word;
    size_t parts = 0;
    for (; isalpha((unsigned char)*at); parts++) {
        const size_t length = 1 + strspn(at + 1, LOWER_CASE);
        if (length > LONGEST_WORD || (length == 1 && isalpha((unsigned char)at[1])))
            return NULL;
        at += length;
    }
    return parts < 2 || (size_t)(at - word) >= parts * USUAL_WORD ? at : NULL;
}

/* Letters, perhaps with a version or a year behind them as in "maven2"; or a number. */
static bool is_ordinary_word(const char *word)
{
    const char *number = skip_letters(word);
    if (!number || number[strspn(number, DIGITS)])
        return false;
    const size_t digits = strlen(number);
    if (number == word)
        return digits <= LONGEST_NUMBER;
    return digits <= 2 || (digits == 4 && text_starts(number, "20"));
}

bool url_may_hold_secret(const struct url *url)
{
    AUTO_FREE char *path = text_copy(url->path);
    for (char *rest = path, *word; (word = strsep(&rest, "/-_.+@"));)
        if (!is_ordinary_word(word))
            return true;
    return url->was_cut;
}

static char *host_text(const struct url *url, bool with_port)
{
    struct buffer text = {0};
    if (strchr(url->host, ':'))
        buffer_printf(&text, "[%s]", url->host);
    else
        buffer_add_text(&text, url->host);
    if (with_port)
        buffer_printf(&text, ":%u", url->port);
    return buffer_take(&text);
}

char *url_text(const struct url *url)
{
    AUTO_FREE char *host = host_text(url, url->port != usual_port(url->scheme));
    return text_format("%s://%s%s", url->scheme, host, url->path);
}

/* Without a port, a name stands for 80 and 443, but an address for all ports. */
char *url_rule(const struct url *url)
{
    struct address address;
    const bool is_name = !address_parse(url->host, &address);
    return host_text(url, !is_name || (url->port != 80 && url->port != 443));
}
