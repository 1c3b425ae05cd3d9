#include "guest/engine/repairs/functions.h"

void builder_announce(struct transaction *transaction)
{
    http_message_set_field(&transaction->reply, "Builder-Version", "2");
}
