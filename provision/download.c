#include "provision/download.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/io.h"
#include "common/text.h"
#include "common/units.h"
#include "provision/curl_setup.h"

#define SIZE_LIMIT (16 * GIB)

enum {
    ATTEMPTS = 4,
    FIRST_PAUSE_MS = 250,
    STALL_SECONDS = 30
};

struct transfer {
    const struct task *task;
    struct meter *meter; /* may be NULL */
    int fd;              /* takes the bytes, unless `text` does */
    struct buffer *text;
    uint64_t limit;
    struct digest digest;
    uint64_t kept; /* before this attempt */
    uint64_t written;
    int problem; /* an errno */
};

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const size_t length = size * count;
    transfer->written += length;
    if (transfer->written > transfer->limit)
        transfer->problem = EFBIG;
    else if (transfer->text)
        buffer_add(transfer->text, data, length);
    else if (io_write(transfer->fd, data, length) < 0)
        transfer->problem = errno;
    if (transfer->problem)
        return 0;
    digest_add(&transfer->digest, data, length);
    return length;
}

static int start_over(struct transfer *transfer, struct error *error)
{
    transfer->written = 0;
    digest_start(&transfer->digest);
    if (transfer->text)
        buffer_free(transfer->text);
    else if (ftruncate(transfer->fd, 0) < 0)
        return error_errno(error, "cannot store it");
    return 0;
}

static void report_progress(const struct transfer *transfer, uint64_t total)
{
    if (!transfer->meter)
        return;
    transfer->meter->total = total;
    meter_set(transfer->meter, transfer->written);
}

static int on_progress(void *context, curl_off_t expected, curl_off_t received, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_send, (void)sent;
    struct transfer *transfer = context;
    struct error ignored;
    if (received > 0)
        report_progress(transfer, expected > 0 ? transfer->kept + (uint64_t)expected : 0);
    return task_sleep(transfer->task, 0, &ignored) < 0;
}

static void configure(CURL *curl, const char *url, struct transfer *transfer)
{
    curl_setup(curl, url, transfer->task);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    if (transfer->text && text_starts(url, "https:"))
        curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "https");
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static bool may_pass(CURL *curl, CURLcode code)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return status >= 500 || status == 408 || status == 429;
    return code != CURLE_UNSUPPORTED_PROTOCOL && code != CURLE_URL_MALFORMAT &&
           code != CURLE_TOO_MANY_REDIRECTS && code != CURLE_PEER_FAILED_VERIFICATION;
}

/* An attempt that got further than any before it is not counted. */
static int keep_trying(CURL *curl, struct transfer *transfer, struct error *error)
{
    char said[CURL_ERROR_SIZE] = "";
    uint64_t furthest = 0;
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, said);
    for (int failures = 0;;) {
        transfer->kept = transfer->written;
        curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)transfer->kept);
        const CURLcode code = curl_easy_perform(curl);
        if (code == CURLE_OK)
            return 0;
        if (transfer->problem)
            return error_fail(error, "cannot store it: %s", strerror(transfer->problem));
        if (code == CURLE_RANGE_ERROR && transfer->kept) {
            /* The server cannot resume. */
            if (start_over(transfer, error) < 0)
                return -1;
            continue;
        }
        failures = transfer->written > furthest ? 1 : failures + 1;
        furthest = MAX(furthest, transfer->written);
        if (failures == ATTEMPTS || !may_pass(curl, code))
            return error_fail(error, "%s", *said ? said : curl_easy_strerror(code));
        if (task_sleep(transfer->task, FIRST_PAUSE_MS << failures, error) < 0)
            return -1;
        task_report(transfer->task, TASK_DETAIL, "trying again: %s", said);
    }
}

static int fetch_url(const char *url, struct transfer *transfer, struct error *error)
{
    CURL *curl = curl_easy_init();
    if (!curl)
        return error_fail(error, "libcurl does not start");
    configure(curl, url, transfer);
    const int result = keep_trying(curl, transfer, error);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    curl_easy_cleanup(curl);
    return result;
}

/* A copy, since the file may lie where a guest could change it after the check. */
static int fetch_path(const char *path, struct transfer *transfer, struct error *error)
{
    struct stat facts;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &facts) < 0)
        return error_errno(error, "cannot read it");
    if (!S_ISREG(facts.st_mode))
        return error_fail(error, "it is not a regular file");
    char block[65536];
    ssize_t count;
    while ((count = read(fd, block, sizeof(block))) > 0) {
        if (!on_data(block, 1, (size_t)count, transfer))
            return error_fail(error, "cannot store it: %s", strerror(transfer->problem));
        report_progress(transfer, (uint64_t)facts.st_size);
    }
    return count < 0 ? error_errno(error, "cannot read it") : 0;
}

static int fetch(const char *location, struct transfer *transfer, struct error *error)
{
    digest_start(&transfer->digest);
    return location[0] == '/' ? fetch_path(location, transfer, error)
                              : fetch_url(location, transfer, error);
}

int download_file(const char *location, const char *digest, const char *target, struct meter *meter,
                  struct error *error)
{
    AUTO_CLOSE int fd = open(target, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(error, "cannot write %s", target);
    struct transfer transfer = {.task = meter->task, .meter = meter, .fd = fd, .limit = SIZE_LIMIT};
    if (fetch(location, &transfer, error) < 0)
        return -1;
    AUTO_FREE char *spelled = text_format("sha256:%s", digest_finish(&transfer.digest, 64).text);
    return text_equal(spelled, digest)
               ? 0
               : error_fail(error, "its digest is %s, and not %s", spelled, digest);
}

int download_text(const char *location, size_t limit, struct buffer *text, const struct task *task,
                  struct error *error)
{
    struct transfer transfer = {.task = task, .fd = -1, .text = text, .limit = limit};
    return fetch(location, &transfer, error);
}
