#include "provision/curl_setup.h"

#include "common/os/program.h"
#include "common/text.h"

static const char *first_set(const struct task *task, const char *const *names)
{
    for (; *names; names++)
        if (task_getenv(task, *names) && *task_getenv(task, *names))
            return task_getenv(task, *names);
    return "";
}

void curl_setup(CURL *curl, const char *url, const struct task *task)
{
    const char *const *proxies =
        text_starts(url, "https:")
            ? PROGRAM_ARGUMENTS("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
            : PROGRAM_ARGUMENTS("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY");
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "yard");
    /* Set even when empty, or curl would take yardd's own variables for the caller's. */
    curl_easy_setopt(curl, CURLOPT_PROXY, first_set(task, proxies));
    curl_easy_setopt(curl, CURLOPT_NOPROXY,
                     first_set(task, PROGRAM_ARGUMENTS("no_proxy", "NO_PROXY")));
    if (task_getenv(task, "SSL_CERT_FILE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, task_getenv(task, "SSL_CERT_FILE"));
}
