# shellcheck shell=bash
# Health, order, links, and what an empty value means.

prepare docker create --name seed "$IMAGE" true
prepare docker commit -c 'ENTRYPOINT ["echo", "wrapped"]' -c 'CMD ["default"]' seed sweep-wrapped
write part/compose.yaml <<'END'
services:
  included: {image: localhost/busybox, network_mode: none, command: "echo ${WORD}", logging: {driver: local, options: {max-size: 1m}}}
END
echo WORD=included >part/words.env
write compose.yaml <<'END'
name: life
include: [{path: part/compose.yaml, env_file: part/words.env, project_directory: part}]
services:
  store:
    image: localhost/busybox
    command: sh -c 'echo linked >/tmp/index.html; exec httpd -f -h /tmp'
    stop_grace_period: 0s
    healthcheck:
      test: [CMD, sh, -c, 'test "$$0" = "two  words" && test -z "$$1" && echo fine', "two  words", ""]
      interval: 5s
      timeout: 20s
      retries: 4
      start_period: 30s
      start_interval: 1s
  app:
    image: localhost/busybox
    command: sleep 900
    stop_grace_period: 0s
    links: ["store:nickname"]
    external_links: ["life-store-1:stranger"]
    depends_on: {store: {condition: service_healthy, restart: true, required: true}, included: {condition: service_completed_successfully}}
    healthcheck: {test: 'test "a  b" != "a b" && echo $$((1 + 2))', interval: 5s}
    ulimits: {memlock: 131072, stack: 16777216}
  cleared: {image: sweep-wrapped, network_mode: none, entrypoint: [], command: [echo, bare], healthcheck: {disable: true}}
END
prepare docker compose up -d

in_container life-app-1 <<'END'
service.links                   page nickname
service.external_links          page stranger
service.ulimits:memlock         awk '/locked|stack/ { print $(NF-2), $(NF-1) }' /proc/1/limits
END

in_inspect life-store-1 <<'END'
service.depends_on              .State.Health.Status
service.healthcheck.test        .Config.Healthcheck.Test
service.healthcheck:log         .State.Health.Log[-1] | [.ExitCode, (.Output | rtrimstr("\n"))]
service.healthcheck.interval    .Config.Healthcheck.Interval
service.healthcheck.timeout     .Config.Healthcheck.Timeout
service.healthcheck.retries     .Config.Healthcheck.Retries
service.healthcheck.start_period    .Config.Healthcheck.StartPeriod
service.healthcheck.start_interval  .Config.Healthcheck.StartInterval
END

on_host <<'END'
service.healthcheck.test:shell  becomes life-app-1 .State.Health.Status healthy
service.healthcheck.disable     field life-cleared-1 '[.Config.Healthcheck.Test, .State.Health]'
service.entrypoint:empty        docker logs life-cleared-1
include                         docker logs life-included-1
service.depends_on:completed    field life-included-1 .State.Status
service.logging:local           field life-included-1 .State.ExitCode
ps:health                       docker ps --filter name=store --format '{{.Status}}' | grep -o '(.*)'
compose.ps:health               docker compose ps --format '{{.Service}} {{.State}} {{.Health}}' store
compose.exec                    docker compose exec -T -e A=b -w /tmp -u 7 app sh -c 'echo $A $PWD $(id -u); exit 3'
END
