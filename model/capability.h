/* What a backend can do beyond running a VM with an engine. A config key may need one of these. */
#pragma once

enum capability {
    CAPABILITY_NONE = 0,
    CAPABILITY_CONCURRENT = 1 << 0,      /* several VMs run at once */
    CAPABILITY_FIREWALL = 1 << 1,        /* the guest loads yard's rules */
    CAPABILITY_HOST_EGRESS = 1 << 2,     /* its only way out is through the egress process */
    CAPABILITY_READONLY_SHARES = 1 << 3, /* the host holds a whole share read-only */
    CAPABILITY_GUARDED_FOLDERS = 1 << 4, /* and also a folder inside a writable one */
    CAPABILITY_GUEST_ROOT = 1 << 5,      /* the user may be the guest's root */
    CAPABILITY_WARM_START = 1 << 6,      /* it can save a VM, and start others from that */
    CAPABILITY_SNAPSHOTS = 1 << 7,       /* and throwaway VMs, which rest on the same disks */
    CAPABILITY_AGENT = 1 << 8,           /* yard's agent answers: sessions, ports, sleep */
    CAPABILITY_OWN_IMAGE = 1 << 9,       /* it boots an image that yard builds or fetches */
    CAPABILITY_SHARE_FILTER = 1 << 10,   /* the host judges each request for a shared file */
};
