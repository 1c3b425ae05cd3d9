#include "daemon/boot/isolation.h"

#include "common/text.h"

bool isolation_is_by_hardware(const struct host_architecture *architecture,
                              const char *process_accelerator, const char *cpu_signature)
{
    if (!text_equal(process_accelerator, "kvm"))
        return false;
    /* Only an x86 CPU tells a process what runs it. */
    return !architecture->x86 || text_starts(cpu_signature, "KVM");
}
