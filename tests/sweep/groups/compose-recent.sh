# shellcheck shell=bash
# Only by name: the keys that need compose 2.40. The box has that and lacks jq, so no row uses jq.

echo test.label=from-file >labels
write raw.env <<'END'
RAW="$kept"
END
write compose.yaml <<'END'
name: recent
services:
  app:
    image: localhost/busybox
    command: sleep 900
    stop_grace_period: 0s
    label_file: labels
    env_file: [{path: raw.env, format: raw}]
    devices: [{source: /dev/zero, target: /dev/nothing, permissions: r}]
    develop:
      watch: [{action: sync+exec, path: ., target: /tmp, include: [labels], initial_sync: true, exec: {command: touch synced, user: "7", privileged: false, working_dir: /tmp, environment: {A: b}}}]
    pull_policy: missing
    pull_refresh_after: 1w
    volumes: [{type: volume, source: data, target: /data, volume: {labels: {a: b}}}, {type: bind, source: ., target: /here, bind: {recursive: enabled}}]
    post_start: [{command: sh -c 'echo $$WORD $$PWD $$(id -u) >/tmp/started', user: "7", working_dir: /tmp, environment: {WORD: hook}}]
    pre_stop: [{command: touch stopped, working_dir: /here, privileged: true}]
volumes: {data: {}}
END

on_host <<'END'
service.post_start              docker compose up -d && docker compose exec -T app cat /tmp/started
service.label_file              docker inspect -f '{{index .Config.Labels "test.label"}}' recent-app-1
service.env_file.format         docker compose exec -T app sh -c 'echo $RAW'
service.devices:long            docker compose exec -T app head -c 3 /dev/nothing | wc -c
service.develop:exec            docker compose watch --no-up >&2 & trap "kill $!" EXIT; soon sh -c 'touch labels; sleep 2; docker compose exec -T app ls /tmp/synced'
service.pull_refresh_after      docker inspect -f '{{.State.Status}}' recent-app-1
service.volumes.volume.labels   docker volume ls -q
service.volumes.bind.recursive  docker compose exec -T app cat /here/labels
service.pre_stop                docker compose stop && ls stopped
service.gpus                    service 'gpus: [{driver: nvidia, count: 1, capabilities: [gpu], options: {a: b}}, {device_ids: [a]}]' 'echo ran'
service.use_api_socket          service 'use_api_socket: true' 'stat -c %F /var/run/docker.sock'
service.volumes.image           service 'volumes: [{type: image, source: localhost/busybox, target: /i, image: {subpath: bin}}]' 'ls /i/sh'
service.networks.interface_name echo 'services: {one: {image: localhost/busybox, networks: {default: {interface_name: own0}}}}' | docker compose -f - run --rm -T one ls /sys/class/net/own0/mtu
service.networks.gw_priority    echo 'services: {one: {image: localhost/busybox, networks: {default: {gw_priority: 5}}}}' | docker compose -f - run --rm -T one echo ran
network.enable_ipv4             echo 'services: {one: {image: localhost/busybox}}'$'\n''networks: {default: {name: four, enable_ipv4: true}}' | docker compose -f - run --rm -T one ip -4 -o addr | grep -c eth0
service.build.provenance        echo 'services: {one: {build: {dockerfile_inline: FROM localhost/busybox, provenance: false, sbom: false}}}' | docker compose -f - build >&2 && echo built
service.build.entitlements      echo 'services: {one: {build: {dockerfile_inline: "FROM localhost/busybox\nRUN --network=host true", entitlements: [network.host]}}}' | docker compose -f - build >&2 && echo built
service.provider                echo 'services: {one: {provider: {type: absent, options: {a: b}}}}' | docker compose -f - up -d
model.model                     echo 'services: {one: {image: localhost/busybox, models: {m: {endpoint_var: A, model_var: B}}}}'$'\n''models: {m: {model: absent, name: m, context_size: 1, runtime_flags: [a]}}' | docker compose -f - up -d
service.models                  echo 'services: {one: {image: localhost/busybox, models: [undeclared]}}' | docker compose -f - up -d
END
