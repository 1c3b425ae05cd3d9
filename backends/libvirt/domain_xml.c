#include "backends/libvirt/domain_xml.h"

#include <libxml/parser.h>
#include <libxml/xmlwriter.h>
#include <pthread.h>

#include "backends/libvirt/jail/spec.h"
#include "backends/libvirt/vm_folder.h"
#include "common/os/host.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/units.h"

struct xml {
    xmlBufferPtr buffer;
    xmlTextWriterPtr writer;
};

/* The element's name, then attributes as pairs of name and value. */
#define OPEN(xml, ...) open_element(xml, PROGRAM_ARGUMENTS(__VA_ARGS__))
#define EMPTY(xml, ...) (OPEN(xml, __VA_ARGS__), close_element(xml))
#define TEXT(xml, text, ...) (OPEN(xml, __VA_ARGS__), close_with_text(xml, text))

/* Small free blocks go back to the host too, and pages are not touched before they are needed. */
#define KERNEL_OPTIONS                                                                             \
    "quiet panic=-1 audit=0 cryptomgr.notests transparent_hugepage=madvise "                       \
    "page_reporting.page_reporting_order=2 systemd.show_status=error "                             \
    "systemd.unit=multi-user.target lsm=landlock,yama cgroup_favordynmods=true "                   \
    "rcupdate.rcu_expedited=1 nowatchdog"
/*
 * An emulated CPU does not speculate, and its time stamp counter is the host's.
 *
 * A booting kernel patches its own code. If another CPU runs that code meanwhile, QEMU 7.2 can keep
 * the half-patched form, and the guest panics. So the other CPUs wait for the initramfs.
 *
 * QEMU forgets the code that it translated from a page when the guest writes there, but does not
 * see the file server write. Unless the guest first clears each page, a program that is read from a
 * share runs what its pages held before.
 */
#define EMULATED_OPTIONS " mitigations=off tsc=reliable no_timer_check init_on_alloc=1 maxcpus=1"

static struct xml begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    struct xml xml = {.buffer = xmlBufferCreate()};
    xml.writer = xmlNewTextWriterMemory(xml.buffer, 0);
    xmlTextWriterSetIndent(xml.writer, 1);
    return xml;
}

static char *finish(const struct xml *xml)
{
    xmlTextWriterEndDocument(xml->writer);
    xmlFreeTextWriter(xml->writer);
    char *text = text_copy((const char *)xmlBufferContent(xml->buffer));
    xmlBufferFree(xml->buffer);
    return text;
}

static void open_element(const struct xml *xml, const char *const *words)
{
    xmlTextWriterStartElement(xml->writer, BAD_CAST words[0]);
    for (words++; words[0]; words += 2)
        xmlTextWriterWriteAttribute(xml->writer, BAD_CAST words[0], BAD_CAST words[1]);
}

static void close_element(const struct xml *xml)
{
    xmlTextWriterEndElement(xml->writer);
}

static void close_with_text(const struct xml *xml, const char *text)
{
    xmlTextWriterWriteString(xml->writer, BAD_CAST text);
    close_element(xml);
}

static void add_features(const struct xml *xml, const struct backend_spec *spec)
{
    const bool kvm = spec->boot->accelerator == ACCELERATOR_KVM;
    OPEN(xml, "features");
    /* With no firmware, an Arm guest learns of its devices from a device tree. */
    if (spec->boot->architecture->x86)
        EMPTY(xml, "acpi");
    else
        EMPTY(xml, "gic", "version", kvm ? "host" : "3");
    if (!kvm) {
        OPEN(xml, "tcg");
        TEXT(xml, "128", "tb-cache", "unit", "MiB");
        close_element(xml);
    }
    close_element(xml);
}

/* Five-level paging is slow to emulate, and the "fast" string instructions go a byte at a time. */
static void disable_slow_features(const struct xml *xml)
{
    EMPTY(xml, "feature", "policy", "disable", "name", "la57");
    EMPTY(xml, "feature", "policy", "disable", "name", "erms");
    EMPTY(xml, "feature", "policy", "disable", "name", "fsrm");
}

static void add_processor(const struct xml *xml, const struct backend_spec *spec)
{
    const bool kvm = spec->boot->accelerator == ACCELERATOR_KVM;
    AUTO_FREE char *cpus = text_format("%u", spec->plan->cpus);
    TEXT(xml, cpus, "vcpu");
    add_features(xml, spec);
    if (!kvm && spec->boot->architecture->emulated_cpu) {
        OPEN(xml, "cpu", "mode", "custom");
        TEXT(xml, spec->boot->architecture->emulated_cpu, "model");
    } else if (!spec->boot->architecture->x86) {
        OPEN(xml, "cpu", "mode", "host-passthrough");
    } else {
        OPEN(xml, "cpu", "mode", kvm ? "host-passthrough" : "maximum", "migratable", "on");
        /* A guest needs no nested virtualisation. */
        EMPTY(xml, "feature", "policy", "disable", "name", "vmx");
        EMPTY(xml, "feature", "policy", "disable", "name", "svm");
        if (!kvm)
            disable_slow_features(xml);
    }
    close_element(xml);
}

/* QEMU keeps an HPET ticking hundreds of times a second after the guest has stopped using it. */
static void add_clock(const struct xml *xml, const struct backend_spec *spec)
{
    if (!spec->boot->architecture->x86)
        return;
    OPEN(xml, "clock", "offset", "utc");
    EMPTY(xml, "timer", "name", "hpet", "present", "no");
    close_element(xml);
}

static void add_memory(const struct xml *xml, const struct backend_spec *spec)
{
    AUTO_FREE char *mebibytes = text_format("%ju", (uintmax_t)(spec->plan->memory / MIB));
    TEXT(xml, mebibytes, "memory", "unit", "MiB");
    OPEN(xml, "memoryBacking");
    EMPTY(xml, "source", "type", "memfd");
    EMPTY(xml, "access", "mode", "shared");
    close_element(xml);
}

static void add_boot(const struct xml *xml, const struct backend_spec *spec)
{
    const struct host_architecture *architecture = spec->boot->architecture;
    AUTO_FREE char *options =
        text_format("console=%s " KERNEL_OPTIONS "%s", architecture->console,
                    spec->boot->accelerator == ACCELERATOR_KVM ? "" : EMULATED_OPTIONS);
    OPEN(xml, "os");
    TEXT(xml, "hvm", "type", "arch", architecture->name, "machine", architecture->machine);
    if (spec->boot->kernel) {
        TEXT(xml, spec->boot->kernel, "kernel");
        TEXT(xml, spec->boot->initrd, "initrd");
        TEXT(xml, options, "cmdline");
    }
    close_element(xml);
    TEXT(xml, "destroy", "on_reboot");
}

/* Unless a chain is spelled out to its end, libvirt's daemon follows the names in the headers. */
static void add_backing(const struct xml *xml, const struct text_list *backing)
{
    const size_t count = backing ? backing->count : 0;
    for (size_t i = 0; i < count; i++) {
        OPEN(xml, "backingStore", "type", "file");
        EMPTY(xml, "format", "type", "qcow2");
        EMPTY(xml, "source", "file", backing->items[i]);
    }
    EMPTY(xml, "backingStore");
    for (size_t i = 0; i < count; i++)
        close_element(xml);
}

static void add_disk(const struct xml *xml, const char *path, const struct text_list *backing,
                     const char *device, const char *cache)
{
    OPEN(xml, "disk", "type", "file", "device", "disk");
    EMPTY(xml, "driver", "name", "qemu", "type", "qcow2", "cache", cache, "discard", "unmap",
          "error_policy", "report");
    EMPTY(xml, "source", "file", path);
    add_backing(xml, backing);
    EMPTY(xml, "target", "dev", device, "bus", "virtio");
    close_element(xml);
}

static void add_port(const struct xml *xml, unsigned index, const char *socket)
{
    AUTO_FREE char *name = text_format("yard.%u", index);
    OPEN(xml, "channel", "type", "unix");
    EMPTY(xml, "source", "mode", "bind", "path", socket);
    EMPTY(xml, "target", "type", "virtio", "name", name);
    close_element(xml);
}

static void add_sockets(const struct xml *xml, const char *folder)
{
    AUTO_FREE char *console = vm_folder_console_socket(folder);
    OPEN(xml, "serial", "type", "unix");
    EMPTY(xml, "source", "mode", "bind", "path", console);
    close_element(xml);
    for (enum channel_port port = 0; port < CHANNEL_PORT_COUNT; port++) {
        AUTO_FREE char *socket = vm_folder_channel_socket(folder, port);
        add_port(xml, port, socket);
    }
    AUTO_FREE char *replay = vm_folder_replay_socket(folder);
    add_port(xml, CHANNEL_PORT_COUNT, replay);
}

/*
 * With this capability, libvirt asks a new QEMU for each of the CPU's hundreds of flags in turn.
 * Without it, libvirt gets them all in one answer.
 */
static void add_shortcuts(const struct xml *xml, const struct backend_spec *spec)
{
    if (!spec->boot->architecture->x86)
        return;
    OPEN(xml, "qemu:capabilities");
    EMPTY(xml, "qemu:del", "capability", "cpu-unavailable-features");
    close_element(xml);
}

char *domain_xml(const struct backend_spec *spec, const char *name, const char *emulator)
{
    const struct xml document = begin(), *xml = &document;
    OPEN(xml, "domain", "type", spec->boot->accelerator == ACCELERATOR_KVM ? "kvm" : "qemu",
         "xmlns:qemu", "http://libvirt.org/schemas/domain/qemu/1.0");
    TEXT(xml, name, "name");
    add_memory(xml, spec);
    add_processor(xml, spec);
    add_boot(xml, spec);
    add_clock(xml, spec);

    /* There is no network card: the channel is the only way out. */
    OPEN(xml, "devices");
    TEXT(xml, emulator, "emulator");
    add_disk(xml, spec->boot->system_disk, spec->boot->system_backing, "vda", "unsafe");
    add_disk(xml, spec->boot->data_disk, spec->boot->data_backing, "vdb", "writeback");
    EMPTY(xml, "controller", "type", "usb", "model", "none");
    EMPTY(xml, "controller", "type", "virtio-serial", "ports", "4");
    AUTO_FREE char *own_folder = text_format("%s/%s", spec->vm.run_folder, name);
    add_sockets(xml, own_folder);
    EMPTY(xml, "memballoon", "model", "virtio", "freePageReporting", "on");
    close_element(xml);

    AUTO_FREE char *jail_spec = vm_folder_part_file(spec->vm.run_folder, PART_HYPERVISOR, "json");
    OPEN(xml, "qemu:commandline");
    if (spec->boot->template) {
        EMPTY(xml, "qemu:arg", "value", "-incoming");
        EMPTY(xml, "qemu:arg", "value", "defer");
    }
    EMPTY(xml, "qemu:env", "name", SPEC_VARIABLE, "value", jail_spec);
    close_element(xml);
    add_shortcuts(xml, spec);
    return finish(xml);
}

char *domain_xml_overlay(const char *overlay)
{
    const struct xml document = begin(), *xml = &document;
    OPEN(xml, "domainsnapshot");
    OPEN(xml, "disks");
    EMPTY(xml, "disk", "name", "vda", "snapshot", "no");
    OPEN(xml, "disk", "name", "vdb", "snapshot", "external");
    EMPTY(xml, "driver", "type", "qcow2");
    EMPTY(xml, "source", "file", overlay);
    return finish(xml);
}

char *domain_xml_shares(const char *socket)
{
    const struct xml document = begin(), *xml = &document;
    OPEN(xml, "filesystem", "type", "mount");
    EMPTY(xml, "driver", "type", "virtiofs", "queue", "1024");
    EMPTY(xml, "source", "socket", socket);
    EMPTY(xml, "target", "dir", GUEST_SHARE_TAG);
    return finish(xml);
}
