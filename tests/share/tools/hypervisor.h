/* Plays QEMU and the guest's driver towards the file server, with this kernel's FUSE behind it. */
#pragma once

/* Passes requests from /dev/fuse to the server on `socket`, until the file system is unmounted. */
void hypervisor_run(int fuse, int socket);
