/* Names of images, read as Docker reads them. The caller frees each result. */
#pragma once

/* "app" becomes "docker.io/library/app:latest". An image's ID stays as it is. */
char *reference_complete(const char *name);
/* Such as "docker.io" or "localhost:5000". NULL for an ID. */
char *reference_registry(const char *name);
