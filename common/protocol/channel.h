/*
 * What yardd and the agent agree on. docs/architecture.md has the whole picture.
 *
 * The channel is two virtio-serial ports, each an HTTP/2 connection used only for its streams.
 * yardd opens streams on the first and the agent on the second. A port is a bare byte pipe that
 * may hold leftovers of an earlier peer, so a connection begins with a greeting: yardd sends
 * "yard-hello VERSION NONCE" and drops all it reads until "yard-ready VERSION NONCE".
 */
#pragma once

enum {
    CHANNEL_VERSION = 1,
    CHANNEL_TARGET_LIMIT = 512,
    GUEST_REDIRECT_PORT = 65053, /* where the firewall sends outgoing TCP */
    GUEST_UID = 1000,
    GUEST_SUBORDINATE_START = 100000,
    GUEST_SUBORDINATE_COUNT = 65535,
};

enum channel_port {
    CHANNEL_CONTROL,
    CHANNEL_EGRESS,
    CHANNEL_PORT_COUNT,
};

#define CHANNEL_HELLO "yard-hello"
#define CHANNEL_READY "yard-ready"
/* The target with which the agent says that it is about to power the guest off. */
#define CHANNEL_POWER_OFF "power-off"
/* Before "tcp HOST PORT": the host's first byte on the stream is an enum connect_outcome. */
#define CHANNEL_CONNECT "connect "
/* The same, but the stream leads to the image cache as a mirror of that registry. */
#define CHANNEL_IMAGE_CACHE "image-cache "
/* Before "TYPE NAME". See lookup.h. */
#define CHANNEL_LOOKUP "lookup "
/*
 * The target that keeps the data disk frozen. The agent writes a line of JSON once it is, and thaws
 * it when yardd's side of the stream ends. A second line then says that it was frozen all the
 * while. Either line may have `error` instead, and is then the last.
 */
#define CHANNEL_FREEZE "freeze"
/* A call. An agent that has this, or the target above, lists it in the `features` of "activity". */
#define CHANNEL_STORAGE_CHECK "storage-check"
/* Among those features too, if the engine's socket leads to a BuildKit endpoint. */
#define CHANNEL_BUILDER "builder"
/* And this, if the file server tells it of the host's changes. Any other has the call "touch". */
#define CHANNEL_REPLAY "replay"
/* A call and a feature: the guest trusts the project's certificate authority. */
#define CHANNEL_AUTHORITY "authority"

#define GUEST_USER "yard"
#define GUEST_HOME "/home/yard"
#define GUEST_RUNTIME "/run/user/1000"
#define GUEST_ENGINE_SOCKET GUEST_RUNTIME "/podman/podman.sock"
/* The same engine by way of the agent, which makes it behave as Docker's does. */
#define GUEST_DOCKER_SOCKET "/run/yard/docker/docker.sock"
#define GUEST_BUILDER_SOCKET GUEST_RUNTIME "/yard-builder.sock"
#define GUEST_SSH_AGENT "/run/yard/ssh/agent.sock"
#define GUEST_SCRIPTS "/usr/lib/yard"
#define GUEST_RESULTS "/results"
#define GUEST_SHARE_TAG "yard"
/* The addresses that stand for names in the guest. See guest/net/standin.h. */
#define GUEST_PUBLIC_STANDINS "29.0.0.0/8"
#define GUEST_PRIVATE_STANDINS "198.18.0.0/15"
/* The guest's name for the host's loopback. */
#define GUEST_HOST_NAME "host.yard.internal"
/* The box finds containers as NAME under this. */
#define GUEST_SERVICE_DOMAIN "services.yard.internal"
