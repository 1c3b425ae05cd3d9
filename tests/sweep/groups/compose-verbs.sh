# shellcheck shell=bash
# Slow: the verbs of compose, and the keys that only they show.

echo first | write source/note
ssh-keygen -q -t ed25519 -N '' -f key 2>/dev/null || openssl genrsa -out key 2048 2>/dev/null
write compose.yaml <<'END'
name: verbs
services:
  app:
    build:
      dockerfile_inline: |
        FROM localhost/busybox
        COPY source /source
        RUN --mount=type=ssh stat -c %F $$SSH_AUTH_SOCK >/agent
      ssh: [default=key]
    command: sh -c 'echo ready; exec sleep 900'
    environment: [WORD]
    stop_grace_period: 0s
    volumes: [/anonymous]
    develop: {watch: [{action: sync, path: source, target: /source, ignore: [skipped]}]}
  worker: {image: localhost/busybox, command: sleep 900, stop_grace_period: 0s, scale: 2}
  job: {image: localhost/busybox, command: sh -c 'echo done; exit 4', network_mode: none, profiles: [job]}
END
export STATES='docker compose ps -a --format {{.State}} app'

on_host <<'END'
compose.create                  docker compose create >&2 && $STATES
compose.start                   docker compose start && $STATES
service.build.ssh               docker compose exec -T app cat /agent
service.scale                   docker compose exec -T app nslookup -type=a worker. | grep -c ^Name
compose.logs                    docker compose logs --no-color app | grep -o "app-1.*"
compose.pause                   docker compose pause app && $STATES
compose.unpause                 docker compose unpause app && $STATES
compose.restart                 docker compose restart app && $STATES
compose.up:rebuilt-same         docker compose up -d --build 2>&1 | grep -c Recreate || true
compose.up:changed              docker compose exec -T app touch /anonymous/kept; WORD=new docker compose up -d --wait && docker compose exec -T app sh -c 'echo $WORD; ls /anonymous'
compose.up:edited               echo second >source/note; docker compose up -d --build >&2 && docker compose exec -T app cat /source/note
service.deploy.replicas         docker compose up -d --scale worker=1 && docker compose ps -q worker | wc -l
compose.up:exit-code            docker compose up --exit-code-from job job >/dev/null
compose.run                     echo typed | docker compose run --rm -T -e A=b --entrypoint sh worker -c 'cat; echo $A; exit 2'
service.develop                 docker compose watch --no-up >&2 & trap "kill $!" EXIT; soon sh -c 'date +%N >source/new; sleep 2; docker compose exec -T app ls /source/new'
compose.kill                    docker compose kill worker && soon sh -c 'docker compose ps --status exited --services | grep -q worker' && echo 1
compose.stop                    docker compose stop && $STATES
compose.rm                      docker compose rm -f app >&2 && $STATES | wc -w
compose.down:images             docker compose --profile job down --rmi local --remove-orphans && docker images -q verbs-app | wc -l
END
