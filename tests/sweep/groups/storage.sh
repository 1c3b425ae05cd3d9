# shellcheck shell=bash
# Volumes, binds, secrets and configs.

echo bound | write folder/note
echo single >single.txt
echo sesame >word.txt
chmod 644 word.txt
echo device | write device/note
export SWEEP_WORD=from-variable
prepare docker volume create outside
write compose.yaml <<'END'
name: sto
services:
  filler:
    image: localhost/busybox
    network_mode: none
    command: sh -c 'mkdir /data/part; echo part >/data/part/note; echo filled >/data/note'
    volumes: ["data:/data", "/anonymous"]
  user:
    image: localhost/busybox
    network_mode: none
    command: sleep 900
    stop_grace_period: 0s
    volumes_from: ["filler"]
    volumes:
      - ./folder:/short
      - ./folder:/short-ro:ro
      - ./folder:/cached:cached
      - ./folder:/labelled:z
      - ./single.txt:/single.txt:ro
      - ./made:/made
      - /short/covered
      - named:/named
      - outside:/outside
      - copied:/etc
      - memory:/memory
      - device:/device
      - {type: bind, source: ./folder, target: /long, read_only: true, consistency: delegated, bind: {propagation: rprivate}}
      - {type: bind, source: ./made-long, target: /made-long, bind: {create_host_path: true}}
      - {type: volume, source: data, target: /part, volume: {subpath: part}}
      - {type: tmpfs, target: /fast, tmpfs: {size: 2097152, mode: 0750}}
    secrets: [word, {source: variable, target: renamed, uid: "12", gid: "34", mode: 0440}]
    configs: [file, {source: inline, target: /conf/inline.txt, mode: 0400}, {source: variable, target: /conf/variable}]
volumes:
  data: {driver: local, labels: {test.label: kept}}
  named: {name: chosen}
  outside: {external: true}
  copied:
  memory: {driver_opts: {type: tmpfs, device: tmpfs, o: "size=3m,uid=77"}}
  device: {driver_opts: {type: none, o: bind, device: "${PWD}/device"}}
secrets:
  word: {file: word.txt, name: word, labels: {a: b}}
  variable: {environment: SWEEP_WORD}
configs:
  file: {file: single.txt, name: file, labels: {a: b}}
  inline: {content: "inline ${SWEEP_WORD}"}
  variable: {environment: SWEEP_WORD}
END
prepare docker compose up filler
prepare docker compose up -d --no-deps user

in_container sto-user-1 <<'END'
service.volumes                        cat /short/note; writable /short
service.volumes:ro                     writable /short-ro
service.volumes:cached                 cat /cached/note
service.volumes:file                   cat /single.txt
service.volumes:absent                 writable /made
service.volumes:nested                 touch /short/covered/f; ls /long/covered | wc -l
service.volumes:copy                   grep -c ^root /etc/passwd
service.volumes.read_only              cat /long/note; writable /long
service.volumes.consistency            cat /long/note
service.volumes.bind.propagation       grep ' /long ' /proc/self/mountinfo | grep -c shared: || true
service.volumes.bind.selinux           cat /labelled/note
service.volumes.bind.create_host_path  writable /made-long
service.volumes.volume.subpath         cat /part/note
service.volumes.tmpfs.size             kilobytes /fast
service.volumes.tmpfs.mode             stat -c %a /fast
service.volumes_from                   cat /data/note; writable /anonymous
service.secrets                        stat -c '%u %g %a' /run/secrets/renamed
service.configs                        stat -c %a /conf/inline.txt
secret.file                            cat /run/secrets/word; { echo x >>/run/secrets/word; } 2>/dev/null || echo read-only
secret.name                            ls /run/secrets
secret.labels                          cat /run/secrets/word
secret.environment                     cat /run/secrets/renamed
config.file                            cat /file
config.name                            ls /file
config.labels                          cat /file
config.content                         cat /conf/inline.txt
config.environment                     cat /conf/variable
volume.driver_opts:tmpfs               kilobytes /memory; stat -c %u /memory
volume.driver_opts:bind                cat /device/note
END

in_inspect sto-user-1 <<'END'
volume.name                     .Mounts[] | select(.Destination == "/named") | [.Type, .Name, .RW]
volume.external                 .Mounts[] | select(.Destination == "/outside") | .Name
inspect:bind                    .Mounts[] | select(.Destination == "/short-ro") | [.Type, .RW, (.Source | endswith("/folder"))]
inspect:tmpfs                   [.Mounts[] | select(.Destination == "/fast") | .Type]
END

in_inspect sto_data <<'END'
volume.driver                   [.Driver, .Scope]
volume.labels                   .Labels["test.label"]
END

on_host <<'END'
compose.cp                      docker compose cp single.txt user:/named/copy && docker compose cp user:/named/copy back && cat back
compose.down:volumes            docker compose down -v && docker volume ls -q
END
