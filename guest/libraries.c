#include "guest/libraries.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

static int print_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size, (void)context;
    if (library->dlpi_name[0] == '/')
        printf("%s %s\n", library->dlpi_addr == getauxval(AT_BASE) ? "loader" : "library",
               library->dlpi_name);
    return 0;
}

int libraries_print(void)
{
    return dl_iterate_phdr(print_library, NULL);
}
