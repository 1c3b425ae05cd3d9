# shellcheck shell=bash
# Registries that a test fills and bends, as any name below wild.test on port 5443.
# tests/support/registry.js says what they can do. A repository is written as HOST/REPOSITORY.

REGISTRIES=$WORK/registries
REQUESTS=$WORK/requests

registry_start() {
    mkdir -p "$REGISTRIES/logins"
    rm -f "$WORLD/sockets/5443"
    node "$ROOT/tests/support/registry.js" "$REGISTRIES" "$WORLD/sockets/5443" >>"$REQUESTS" 2>&1 </dev/null &
    echo $! >"$WORK/registry.pid"
    disown $!
    until [ -S "$WORLD/sockets/5443" ]; do
        kill -0 $! || return
        sleep 0.05
    done
}

# The next file may run as another user, who could not remove the socket.
registry_stop() {
    kill "$(<"$WORK/registry.pid")"
    rm -f "$WORLD/sockets/5443"
}

digest_of() { echo "sha256:$(sha256sum <"$1" | cut -c1-64)"; }

# put_blob REPOSITORY FILE: prints the digest.
put_blob() {
    local digest
    digest=$(digest_of "$2")
    install -D -m 644 "$2" "$REGISTRIES/$1/blobs/$digest"
    echo "$digest"
}

# put_descriptor REPOSITORY FILE TYPE: the same, but prints what a manifest says of the blob.
put_descriptor() {
    jq -nc --arg digest "$(put_blob "$1" "$2")" --argjson size "$(stat -c %s "$2")" --arg type "$3" \
        '{mediaType: "application/vnd.oci.image.\($type)", $digest, $size}'
}

# put_image REPOSITORY TAG FOLDER…: an image with a layer for each folder.
put_image() {
    local folder layers=() contents=() scratch config
    scratch=$(mktemp -d "$WORK/image.XXX")
    for folder in "${@:3}"; do
        tar -C "$folder" --owner 0 --group 0 -cf "$scratch/layer" .
        contents+=("$(digest_of "$scratch/layer")")
        gzip -1 "$scratch/layer"
        layers+=("$(put_descriptor "$1" "$scratch/layer.gz" layer.v1.tar+gzip)")
        rm "$scratch/layer.gz"
    done
    jq -nc --arg architecture "$(dpkg --print-architecture)" \
        '{$architecture, os: "linux", config: {}, rootfs: {type: "layers", diff_ids: $ARGS.positional}}' --args "${contents[@]}" >"$scratch/config"
    config=$(put_descriptor "$1" "$scratch/config" config.v1+json)
    mkdir -p "$REGISTRIES/$1/manifests"
    jq -ncj --argjson config "$config" \
        '{schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json", $config, layers: $ARGS.positional}' \
        --jsonargs "${layers[@]}" >"$REGISTRIES/$1/manifests/$2"
    rm -r "$scratch"
}

# bend REPOSITORY WAY [VALUE], and its end.
bend() { install -D -m 644 /dev/stdin "$REGISTRIES/$1/$2" <<<"${3:-}"; }
unbend() { rm "$REGISTRIES/$1/$2"; }

# requests PATTERN: how many lines of the log match.
requests() { grep -cE -e "$1" "$REQUESTS" || true; }
# fetches REPOSITORY: how often a blob of it was asked for with GET.
fetches() { requests "^GET ${1%%/*}/v2/${1#*/}/blobs/"; }
