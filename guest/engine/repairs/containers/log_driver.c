#include "common/text.h"
#include "guest/engine/repairs/functions.h"

void log_driver_choose(struct transaction *transaction)
{
    static const char *const known[] = {"", "json-file", "k8s-file", "journald", "none"};
    json_t *config = json_at(transaction->body, "HostConfig.LogConfig");
    const char *driver = json_text(config, "Type");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_equal(driver, known[i]))
            return;
    /* The two differ only in how Docker stores the lines. */
    if (text_equal(driver, "local"))
        json_object_set_new(config, "Type", json_string("json-file"));
    else
        transaction_refuse(transaction, STATUS_BAD_REQUEST,
                           "yard: the engine cannot send logs to \"%s\"; use the log driver local, "
                           "json-file, journald or none",
                           driver);
}
