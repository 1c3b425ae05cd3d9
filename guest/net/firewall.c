#include "guest/net/firewall.h"

#include <nftables/libnftables.h>
#include <pthread.h>

#include "common/os/file.h"
#include "common/protocol/channel.h"
#include "common/text.h"

/* The user's systemd manager, and so podman, does not start without this file. */
#define LOADED_MARK "/run/yard/firewall-loaded"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int run(const char *commands, json_t **output, struct error *error)
{
    pthread_mutex_lock(&lock);
    struct nft_ctx *nft = nft_ctx_new(NFT_CTX_DEFAULT);
    nft_ctx_buffer_output(nft);
    nft_ctx_buffer_error(nft);
    /* Names would be looked up through the host's C library, in the guest's files. */
    nft_ctx_output_set_flags(nft, NFT_CTX_OUTPUT_NUMERIC_PROTO);
    int result = 0;
    if (nft_run_cmd_from_buffer(nft, commands) != 0)
        result = error_fail(error, "nftables: %s", nft_ctx_get_error_buffer(nft));
    else if (output)
        *output = json_printable(nft_ctx_get_output_buffer(nft));
    nft_ctx_free(nft);
    pthread_mutex_unlock(&lock);
    return result;
}

int firewall_start(struct error *error)
{
    AUTO_BUFFER struct buffer base = {0};
    if (file_exists(LOADED_MARK))
        return 0;
    if (file_read(GUEST_SCRIPTS "/base.nft", 65536, &base, error) < 0)
        return -1;
    if (run(base.data, NULL, error) < 0)
        return -1;
    return file_write(LOADED_MARK, "", 0644, error);
}

/* In one transaction, so that no connection slips by between the two. */
static int load_with_hold(const char *ruleset, struct error *error)
{
    AUTO_FREE char *hold = file_text(GUEST_SCRIPTS "/hold.nft");
    AUTO_FREE char *commands = text_format("%s\n%s\n", ruleset, hold);
    return run(commands, NULL, error);
}

int firewall_load(const json_t *request, json_t *result, struct error *error)
{
    json_t *loaded = NULL;
    if (json_at(request, "ruleset") && load_with_hold(json_text(request, "ruleset"), error) < 0)
        return -1;
    if (run("list table inet yard", &loaded, error) < 0)
        return -1;
    return json_object_set_new(result, "loaded", loaded);
}
