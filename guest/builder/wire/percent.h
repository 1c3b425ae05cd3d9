/* The %XX encoding, in which gRPC's headers carry arbitrary text. The caller frees each result. */
#pragma once

char *percent_encode(const char *text);
char *percent_decode(const char *text);
