/* `yard net --suggest`: the allow list that the VM's traffic would need. */
#pragma once

#include "common/json.h"

/* Asks yardd for it, and prints it as a part of yard.yaml, or as JSON. */
int suggested_list_print(bool json, struct error *error);
