# shellcheck shell=bash
# Slow: the keys that need compose 2.40.

echo test.label=from-file >labels
write compose.yaml <<'END'
name: recent
services:
  app:
    image: localhost/busybox
    command: sleep 900
    stop_grace_period: 0s
    label_file: labels
    pull_policy: missing
    pull_refresh_after: 1w
    volumes: [{type: volume, source: data, target: /data, volume: {labels: {a: b}}}, {type: bind, source: ., target: /here, bind: {recursive: enabled}}]
    post_start: [{command: sh -c 'echo $$WORD $$PWD $$(id -u) >/tmp/started', user: "7", working_dir: /tmp, environment: {WORD: hook}}]
    pre_stop: [{command: touch /here/stopped}]
volumes: {data: {}}
END

on_host <<'END'
service.post_start              docker compose up -d && docker compose exec -T app cat /tmp/started
service.label_file              field recent-app-1 '.Config.Labels["test.label"]'
service.pull_refresh_after      field recent-app-1 .State.Status
service.volumes.volume.labels   field recent-app-1 '.Mounts[] | select(.Destination == "/data") | .Name'
service.volumes.bind.recursive  docker compose exec -T app cat /here/labels
service.pre_stop                docker compose stop && ls stopped
service.gpus                    service 'gpus: all' 'echo ran'
service.use_api_socket          service 'use_api_socket: true' 'stat -c %F /var/run/docker.sock'
service.provider                echo 'services: {one: {provider: {type: absent}}}' | docker compose -f - up -d
service.models                  echo 'services: {one: {image: localhost/busybox, models: [m]}}'$'\n''models: {m: {model: absent}}' | docker compose -f - up -d
END
