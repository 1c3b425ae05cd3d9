/* podman's Docker API describes an image in the OCI's terms, which lack some of Docker's fields. */
#include "guest/engine/repairs/functions.h"

void image_config_add_healthcheck(struct transaction *transaction)
{
    json_t *config = json_at(transaction->result, "Config");
    if (!transaction_succeeded(transaction) || !config)
        return;
    AUTO_FREE char *subject = transaction_subject(transaction);
    AUTO_FREE char *name = engine_url_encode(subject);
    json_auto_t *image = NULL;
    transaction_ask(transaction, "GET", NULL, &image, LIBPOD_API "/images/%s/json", name);
    if (json_is_object(json_at(image, "Healthcheck")))
        json_object_set(config, "Healthcheck", json_at(image, "Healthcheck"));
}
