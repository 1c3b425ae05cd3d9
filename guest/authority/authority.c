#include "guest/authority/authority.h"

#include <pthread.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/authority/box_trust.h"
#include "guest/authority/container_trust.h"
#include "guest/authority/registries.h"
#include "guest/authority/runtime_front.h"
#include "guest/authority/trust_files.h"
#include "guest/authority/trust_paths.h"

/* Of podman's places for these, the last. So the links hide no folder that the user has made. */
#define DOCKER_SETTINGS "/etc/docker"
#define REGISTRY_CERTIFICATES DOCKER_SETTINGS "/certs.d"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_final;
/* A call has failed half way, so the next does everything again. */
static bool is_incomplete;

static char *read_present(void)
{
    struct buffer text = {0};
    trust_files_read(TRUST_AUTHORITY, &text);
    return buffer_take(&text);
}

static int renew_container(void *authority, const char *states, const char *id)
{
    if (id[0] != '.')
        container_trust_install(states, id, authority);
    return 0;
}

static int install(const char *authority, struct error *error)
{
    if (file_make_folders(TRUST_FOLDER, 0755, error) < 0)
        return -1;
    if (trust_files_put_bundle(TRUST_AUTHORITY, authority, "", error) < 0)
        return -1;
    if (box_trust_install(authority, error) < 0)
        return -1;
    return runtime_front_install(error);
}

static int withdraw(struct error *error)
{
    if (runtime_front_remove(error) < 0)
        return -1;
    unlink(TRUST_AUTHORITY);
    rmdir(REGISTRY_CERTIFICATES);
    rmdir(DOCKER_SETTINGS);
    return box_trust_install("", error);
}

static int change(const char *authority, const struct text_list *registries, struct error *error)
{
    AUTO_FREE char *present = read_present();
    if (registries_link(REGISTRY_CERTIFICATES, registries, error) < 0)
        return -1;
    if (text_equal(present, authority) && !is_incomplete)
        return 0;
    const int result = *authority ? install(authority, error) : withdraw(error);
    is_incomplete = result < 0;
    if (result < 0)
        return -1;
    file_each(GUEST_RUNTIME "/crun", renew_container, (void *)authority);
    return 1;
}

int authority_change(const struct authority_request *request, struct error *error)
{
    pthread_mutex_lock(&lock);
    const int result = is_final ? 0 : change(request->authority, request->registries, error);
    is_final |= request->is_final;
    pthread_mutex_unlock(&lock);
    return result;
}

void authority_add_variables(const char *folder, struct text_list *variables)
{
    if (!file_exists(TRUST_AUTHORITY))
        return;
    pthread_mutex_lock(&lock);
    AUTO_FREE char *authority = read_present();
    if (*authority)
        box_trust_join(authority, folder, variables);
    pthread_mutex_unlock(&lock);
}
