# shellcheck shell=bash
# Slow: the keys under a service's `build`.

echo more | write more/extra
echo sesame >word.txt
write app/Other.dockerfile <<'END'
FROM localhost/busybox AS wanted
ARG WORD
RUN --mount=type=secret,id=renamed --mount=from=more,target=/more mkdir /out && cd /out && echo $WORD >args && \
    cp /run/secrets/renamed /more/extra /etc/hosts . && ulimit -n >ulimit && df -k /dev/shm >shm && ls /sys/class/net >net
FROM wanted
RUN false
END
write compose.yaml <<'END'
name: made
services:
  app:
    build:
      context: app
      dockerfile: Other.dockerfile
      target: wanted
      args: {WORD: "two words"}
      additional_contexts: {more: ./more}
      secrets: [{source: word, target: renamed, uid: "0", gid: "0", mode: 0400}]
      extra_hosts: ["buddy:192.0.2.9"]
      labels: {test.label: kept}
      tags: ["sweep-tagged:1"]
      network: none
      no_cache: true
      pull: false
      isolation: default
      privileged: false
      shm_size: 32m
      ulimits: {nofile: {soft: 3456, hard: 3456}}
      cache_to: [type=inline]
  inline:
    image: sweep-inline
    build:
      dockerfile_inline: "FROM scratch\nCOPY word.txt /\nLABEL from=inline"
      platforms: [linux/arm64]
      cache_from: [localhost/busybox]
secrets:
  word: {file: word.txt}
END
prepare docker compose build

in_image made-app <<'END'
service.build.context           ls -d /out
service.build.dockerfile        ls /out/args
service.build.target            ls /out/net
service.build.args              cat /out/args
service.build.additional_contexts  cat /out/extra
service.build.secrets           cat /out/renamed
service.build.extra_hosts       awk '/buddy/ { print $1 }' /out/hosts
service.build.network           grep -c eth /out/net || true
service.build.shm_size          awk 'END { print ($2 >= 32768) }' /out/shm
service.build.ulimits           cat /out/ulimit
END

in_inspect made-app <<'END'
service.build.labels            .Config.Labels["test.label"]
service.build.tags              .RepoTags | sort
service.build.no_cache          .Os
service.build.pull              .Os
service.build.isolation         .Os
service.build.privileged        .Os
service.build.cache_to          .Os
END

in_inspect sweep-inline <<'END'
service.build.dockerfile_inline .Config.Labels.from
service.build.platforms         .Architecture
service.build.cache_from        .Os
END
