# shellcheck shell=bash
# The keys of a service that shape its process, packed into three services.

write vars.env <<'END'
FROM_FILE="two words"
OVERRIDDEN=file
END
echo 'TAG=dotenv' >.env
write base.yaml <<'END'
services:
  base: {image: localhost/busybox, environment: {INHERITED: base}}
END
write compose.yaml <<'END'
version: "3.8"
name: svc
x-shared: &shared {stop_grace_period: 1s}
services:
  packed:
    <<: *shared
    extends: {file: base.yaml, service: base}
    container_name: packed
    annotations: {test.note: noted}
    attach: false
    cap_add: [NET_ADMIN, CAP_SYS_PTRACE]
    cap_drop: [CHOWN]
    cgroup: private
    entrypoint: [sh, -c]
    command: ["exec sleep 900", "two words", ""]
    cpu_period: 50000
    cpu_quota: 40000
    cpu_shares: 512
    devices: ["/dev/zero:/dev/nothing:rw"]
    dns_opt: ["ndots:3"]
    dns_search: [one.test, two.test]
    env_file: [vars.env, {path: absent.env, required: false}]
    environment: {OVERRIDDEN: inline, EMPTY: "", UNSET: null, LINES: "a\nb", DOLLAR: "$$x", TAG: "${TAG}", STAR*: star}
    expose: ["7000", "7001/udp"]
    extra_hosts: ["buddy:192.0.2.9", "six=2001:db8::1", "twice:192.0.2.1", "twice:192.0.2.2", "gate:host-gateway"]
    group_add: ["4242"]
    hostname: named
    init: true
    ipc: shareable
    isolation: default
    labels: {test.label: "a=b, c", test.empty: ""}
    logging: {driver: json-file, options: {max-size: 1m, max-file: "3"}}
    mem_limit: 64m
    mem_reservation: 32m
    memswap_limit: 128m
    oom_score_adj: 500
    pids_limit: 77
    pull_policy: never
    read_only: true
    restart: on-failure:3
    security_opt: ["no-new-privileges:true"]
    shm_size: 32m
    stdin_open: true
    stop_signal: SIGINT
    sysctls: {net.core.somaxconn: 777, kernel.msgmax: 9000}
    tmpfs: [/scratch, "/sized:size=4m,mode=700,uid=1234,exec"]
    tty: true
    ulimits: {nofile: {soft: 4321, hard: 5432}, nproc: 999, core: 0}
    user: "1234:2345"
    working_dir: /tmp
  plain:
    <<: *shared
    image: localhost/busybox
    command: sh -c 'trap exit TERM; sleep 900 & wait'
  deployed:
    <<: *shared
    image: localhost/busybox
    command: sleep 900
    init: true
    network_mode: none
    working_dir: /not/there
    user: nobody
    security_opt: ["seccomp:unconfined", "apparmor:unconfined", "label:disable"]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    deploy:
      mode: replicated
      replicas: 1
      endpoint_mode: vip
      labels: {test.deploy: "yes"}
      placement: {constraints: [node.role==manager], preferences: [{spread: node.id}], max_replicas_per_node: 1}
      update_config: &policy {parallelism: 1, delay: 1s, failure_action: pause, monitor: 1s, max_failure_ratio: 0.5, order: stop-first}
      rollback_config: *policy
      restart_policy: {condition: on-failure, max_attempts: 2, delay: 1s, window: 9s}
      resources:
        limits: {cpus: "0.9", memory: 48M, pids: 55}
        reservations: {memory: 16M, cpus: "0.1", generic_resources: [{discrete_resource_spec: {kind: any, value: 1}}]}
  optional: {image: localhost/busybox, profiles: [extra]}
END
prepare docker compose up -d

in_container packed <<'END'
service.extends                 echo $INHERITED
service.cap_add                 has_capability 12; has_capability 19
service.cap_drop                has_capability 0
service.cgroup                  cut -d: -f3 /proc/self/cgroup | sort -u
service.cpu_period              cpu_period
service.cpu_quota               cpu_quota
service.devices                 head -c 3 /dev/nothing | wc -c
service.dns_opt                 grep -o 'ndots:[0-9]*' /etc/resolv.conf
service.dns_search              grep ^search /etc/resolv.conf
service.env_file                echo $FROM_FILE
service.environment             echo $OVERRIDDEN "<${EMPTY-unset}>" "<${UNSET-unset}>" $DOLLAR $TAG
service.environment:lines       echo "$LINES" | wc -l
service.extra_hosts             awk '$2 ~ /^(buddy|six|twice)$/ { print $1, $2 }' /etc/hosts | sort
service.extra_hosts:gateway     grep -cw gate /etc/hosts
service.group_add               id -G
service.hostname                hostname; cat /etc/hostname; echo $HOSTNAME
service.init                    process_status Name 1 | grep -c init
service.mem_limit               memory_limit
service.oom_score_adj           cat /proc/1/oom_score_adj
service.pids_limit              cgroup pids.max pids/pids.max
service.read_only               mount_options / 'r[ow]'
service.read_only:tmp           writable /tmp
service.security_opt            process_status NoNewPrivs
service.shm_size                kilobytes /dev/shm
service.sysctls                 cat /proc/sys/net/core/somaxconn /proc/sys/kernel/msgmax
service.tmpfs                   mount_type /scratch; stat -c %a /scratch
service.tmpfs:flags             mount_options /scratch 'noexec|nosuid|nodev'
service.tmpfs:options           kilobytes /sized; stat -c '%a %u' /sized; mount_options /sized noexec
service.tty                     readlink /proc/1/fd/0 | cut -d/ -f3
service.ulimits                 awk '/open files|processes/ { print $(NF-2), $(NF-1) }' /proc/1/limits
service.ulimits:exec            ulimit -Sn; ulimit -Hn; ulimit -Hc
service.user                    id -u; id -g
service.user:home               echo $HOME
service.user:passwd             grep -c 1234 /etc/passwd || true
service.working_dir             pwd
END

in_inspect packed <<'END'
name                            .Config.Labels["com.docker.compose.project"]
service.container_name          .Name
service.image                   .Config.Image
service.annotations             .HostConfig.Annotations["test.note"]
service.command                 .Config.Cmd
service.entrypoint              .Config.Entrypoint
service.cpu_shares              .HostConfig.CpuShares
service.environment:star        .Config.Env | map(select(startswith("STAR")))
service.expose                  .Config.ExposedPorts | keys | map(rtrimstr("/tcp"))
service.ipc                     .HostConfig.IpcMode
service.isolation               .State.Status
service.labels                  .Config.Labels | [.["test.label"], .["test.empty"]]
service.logging                 .HostConfig.LogConfig.Type
service.mem_reservation         .HostConfig.MemoryReservation
service.memswap_limit           .HostConfig.MemorySwap
service.pull_policy             .State.Running
service.restart                 .HostConfig.RestartPolicy
service.stdin_open              .Config.OpenStdin
service.stop_signal             .Config.StopSignal
service.stop_grace_period       .Config.StopTimeout
END

in_container svc-plain-1 <<'END'
defaults:capabilities           process_status CapEff
defaults:ping                   ping -c 1 127.0.0.1 | grep -c 'bytes from'
defaults:seccomp                process_status Seccomp
defaults:umask                  umask
defaults:variables              tr '\0' '\n' </proc/1/environ | cut -d= -f1 | sort
defaults:dockerenv              ls /.dockerenv
defaults:shm                    kilobytes /dev/shm
defaults:pids                   cgroup pids.max pids/pids.max | awk '{ print ($1 == "max" || $1 > 4096) ? "many" : $1 }'
defaults:hostname               hostname | grep -cE '^[0-9a-f]{12}$'
defaults:own-address            [ "$(hostname -i)" = "$(ip -4 -o addr show eth0 | awk '{ print $4 }' | cut -d/ -f1)" ] && echo same
defaults:localhost              awk '/localhost/ { print $1 }' /etc/hosts
defaults:low-ports              cat /proc/sys/net/ipv4/ip_unprivileged_port_start
defaults:resolver               grep -x 'nameserver 127.0.0.11' /etc/resolv.conf || echo nameserver elsewhere
defaults:chown                  touch /tmp/f; chown 60000:60000 /tmp/f; stat -c %u:%g /tmp/f
defaults:chown-high             touch /tmp/g; chown 1000000:1000000 /tmp/g && stat -c %u /tmp/g
defaults:mknod                  mknod /tmp/null c 1 3 && echo made
defaults:mtab                   readlink /etc/mtab
END

in_container svc-deployed-1 <<'END'
service.deploy.resources.limits        cpu_quota; memory_limit; cgroup pids.max pids/pids.max
service.cap_drop:all            process_status CapBnd
service.security_opt:seccomp    process_status Seccomp
service.user:name               id -u; process_status CapEff 1
service.working_dir:absent      pwd; stat -c %u .
service.network_mode:none       ls /sys/class/net | grep -c eth || true
END

in_inspect svc-deployed-1 <<'END'
service.deploy.restart_policy   .HostConfig.RestartPolicy
service.deploy.resources.reservations  .HostConfig.MemoryReservation
service.deploy.mode             .State.Status
service.deploy.endpoint_mode    .State.Status
service.deploy.placement        .State.Status
service.deploy.update_config    .State.Status
service.deploy.rollback_config  .State.Status
service.deploy.labels           .Config.Labels["test.deploy"]
END

on_host <<'END'
version                         docker compose config --services | sort
service.profiles                docker compose ps -a --services | sort
service.attach                  docker compose config --format json | jq .services.packed.attach
compose.up:unchanged            docker compose up -d 2>&1 | grep -ci recreate || true
compose.top                     docker compose top plain | grep -c -m 1 'sleep 900'
compose.ls                      docker compose ls --format json | jq -r '.[] | .Name, .Status'
compose.images                  docker compose images --format json | jq -r '.[].Repository' | sort -u
compose.down                    docker compose down && docker ps -aq | wc -l
END
