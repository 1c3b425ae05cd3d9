#include "tests/unit/repair_bench.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/text.h"
#include "guest/engine/repair.h"
#include "tests/unit/suites.h"

/* Check runs each test in a process of its own. */
static char folder[] = "/tmp/yu-XXXXXX";
static char *socket_path;
static int listening;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *script, *received, *kept;
static struct buffer log_text;

const char *bench_podman_server = "bench";

static char *with_double_quotes(const char *text)
{
    char *copy = text_copy(text ? text : "");
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

/* Each entry is [pattern or line, …]. */
static json_t *find_last(const json_t *entries, const char *pattern, const char *line)
{
    for (size_t i = json_array_size(entries); i-- > 0;) {
        json_t *entry = json_array_get(entries, i);
        const char *text = json_text_item(entry, 0);
        if (fnmatch(pattern ? pattern : text, line ? line : text, 0) == 0)
            return entry;
    }
    return NULL;
}

static void answer(int fd, const struct http_reader *reader)
{
    AUTO_FREE char *line = text_format("%s %s", reader->method, buffer_text(&reader->url));
    AUTO_BUFFER struct buffer reply = {0};
    pthread_mutex_lock(&lock);
    buffer_printf(&log_text, "%s\n", line);
    json_array_append_new(
        received, json_pack("[s o?]", line, json_loads(buffer_text(&reader->body), 0, NULL)));
    const json_t *entry = find_last(script, NULL, line);
    const char *body = json_text_item(entry, 2);
    buffer_printf(&reply, "HTTP/1.1 %d X\r\nServer: %s\r\nContent-Length: %zu\r\n\r\n%s",
                  entry ? (int)json_integer_value(json_array_get(entry, 1)) : 404,
                  bench_podman_server, strlen(body), body);
    pthread_mutex_unlock(&lock);
    io_write(fd, reply.data, reply.length);
}

static void *serve_connection(void *context)
{
    AUTO_CLOSE int fd = (int)(intptr_t)context;
    struct http_reader reader = {.keep_body = true};
    size_t used;
    for (char byte; read(fd, &byte, 1) == 1;) {
        if (http_reader_feed(&reader, &byte, 1, &used) == HTTP_NOT_HTTP)
            break;
        if (!reader.complete)
            continue;
        answer(fd, &reader);
        if (!reader.keeps_alive)
            break;
        http_reader_free(&reader);
        reader.keep_body = true;
    }
    http_reader_free(&reader);
    return NULL;
}

static void start_thread(void *(*function)(void *), void *context)
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, context);
    pthread_detach(thread);
}

static void *serve(void *unused)
{
    for (int fd; (fd = accept(listening, NULL, NULL)) >= 0;)
        start_thread(serve_connection, (void *)(intptr_t)fd); // NOLINT(performance-no-int-to-ptr)
    return NULL;
}

static void remove_socket(void)
{
    unlink(socket_path);
    rmdir(folder);
}

const char *bench_podman_socket(void)
{
    if (socket_path)
        return socket_path;
    ck_assert_ptr_nonnull(mkdtemp(folder));
    socket_path = text_format("%s/podman.sock", folder);
    atexit(remove_socket);
    script = json_array();
    received = json_array();
    kept = json_array();
    listening = io_listen(socket_path, 0600);
    ck_assert_int_ge(listening, 0);
    io_set_blocking(listening, true);
    start_thread(serve, NULL);
    return socket_path;
}

void bench_podman_answers(const char *pattern, unsigned status, const char *body)
{
    bench_podman_socket();
    AUTO_FREE char *text = with_double_quotes(body);
    pthread_mutex_lock(&lock);
    json_array_append_new(script, json_pack("[s i s]", pattern, (int)status, text));
    pthread_mutex_unlock(&lock);
}

static json_t *keep(json_t *value)
{
    json_array_append_new(kept, value);
    return value;
}

static const char *keep_text(const char *text, size_t length)
{
    return json_string_value(keep(json_stringn_nocheck(text, length)));
}

struct bench_outcome bench_request(const char *line, const char *body)
{
    AUTO_HTTP_MESSAGE struct http_message request = {0};
    AUTO_HTTP_MESSAGE struct http_message reply = {0};
    const int first_length = (int)strcspn(line, "\r");
    http_message_set_first_line(&request, "%.*s HTTP/1.1", first_length, line);
    if (line[first_length])
        text_list_add(&request.fields, line + first_length + strlen("\r\n"));
    AUTO_FREE char *text = with_double_quotes(body);
    ck_assert_msg(!*text || (bench_podman_socket() && keep(json_loads(text, 0, NULL))),
                  "the test's body is not JSON: %s", text);
    buffer_add_text(&request.body, text);

    struct bench_outcome outcome = {0};
    if (repair_request(bench_podman_socket(), &request, &reply))
        outcome.status = (unsigned)strtoul(strchr(reply.first_line, ' '), NULL, 10);
    outcome.result = keep(json_loads(buffer_text(&reply.body), 0, NULL));
    AUTO_BUFFER struct buffer head = {0};
    for (size_t i = 0; i < reply.fields.count; i++)
        buffer_printf(&head, "%s\n", reply.fields.items[i]);
    outcome.head = keep_text(buffer_text(&head), head.length);
    const char *url = strchr(request.first_line, ' ') + 1;
    outcome.url = keep_text(url, strcspn(url, " "));
    outcome.body = keep(json_loads(buffer_text(&request.body), 0, NULL));
    return outcome;
}

const char *bench_podman_log(void)
{
    return buffer_text(&log_text);
}

const json_t *bench_podman_received(const char *pattern)
{
    return json_array_get(find_last(received, pattern, NULL), 1);
}

void bench_assert_json(const json_t *value, const char *path, const char *expected,
                       const char *file, int line)
{
    AUTO_FREE char *text = with_double_quotes(expected);
    json_auto_t *wanted = json_loads(text, JSON_DECODE_ANY, NULL);
    const json_t *found = *path ? json_at(value, path) : value;
    AUTO_FREE char *shown = json_dumps(found, JSON_COMPACT | JSON_ENCODE_ANY);
    ck_assert_msg(json_equal(found, wanted), "%s:%d: \"%s\" is %s, not %s", file, line, path,
                  shown ? shown : "missing", text);
}
