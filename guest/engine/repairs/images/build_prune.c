#include "guest/engine/repairs/functions.h"

/* Cached layers are images without a name, which the same command has just pruned as images. */
void build_prune_answer(struct transaction *transaction)
{
    transaction_answer(transaction, STATUS_OK,
                       json_pack("{s[] si}", "CachesDeleted", "SpaceReclaimed", 0));
}
