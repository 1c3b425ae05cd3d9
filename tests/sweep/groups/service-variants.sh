# shellcheck shell=bash
# Slow: keys that need a container each, because they clash with others or an engine may refuse them.

prepare docker create --name seed "$IMAGE" true
prepare docker commit -c 'ENTRYPOINT ["echo", "wrapped"]' -c 'CMD ["default"]' seed sweep-wrapped
prepare docker run -d --name other --network none --ipc shareable --hostname other "$IMAGE" sh -c 'echo shared >/dev/shm/note; sleep 900'
echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["mkdir", "mkdirat"], "action": "SCMP_ACT_ERRNO"}]}' >seccomp.json

on_host <<'END'
service.blkio_config            service 'blkio_config: {weight: 300}' 'echo ran'
service.blkio_config:weights    service 'blkio_config: {weight_device: [{path: /dev/absent, weight: 300}]}' 'echo ran'
service.blkio_config:rates      service 'blkio_config: {device_read_bps: &limit [{path: /dev/absent, rate: 99}], device_write_bps: *limit, device_read_iops: *limit, device_write_iops: *limit}' 'echo ran'
service.cgroup:host             service 'cgroup: host' 'grep -qv ":/$" /proc/self/cgroup && echo outside'
service.cgroup_parent           service 'cgroup: host, cgroup_parent: sweep.slice' 'grep -q sweep.slice /proc/self/cgroup && echo under'
service.cpu_count               service 'cpu_count: 1' 'echo ran'
service.cpu_percent             service 'cpu_percent: 50' 'echo ran'
service.cpu_rt_period           service 'cpu_rt_period: 100000' 'echo ran'
service.cpu_rt_runtime          service 'cpu_rt_runtime: 1000' 'echo ran'
service.cpus                    service 'cpus: 0.75' 'cpu_quota; cpu_period'
service.cpuset                  service 'cpuset: "0"' 'cgroup cpuset.cpus cpuset/cpuset.cpus'
service.credential_spec         service 'credential_spec: {file: absent.json, config: absent, registry: absent}' 'echo ran'
service.device_cgroup_rules     service 'device_cgroup_rules: ["c 1:3 mr"]' 'echo ran'
service.devices:tun             service 'devices: [/dev/net/tun]' 'stat -c %t:%T /dev/net/tun'
service.devices:absent          service 'devices: [/dev/absent]' 'echo ran'
service.deploy.resources.reservations.devices  service 'deploy: {resources: {reservations: {devices: [{driver: nvidia, count: 1, capabilities: [gpu]}, {device_ids: [a], options: {a: b}, capabilities: [gpu]}]}}}' 'echo ran'
service.ipc:container           service 'ipc: "container:other"' 'cat /dev/shm/note'
service.ipc:host                service 'ipc: host' 'echo ran'
service.ipc:host-with-shm       service 'ipc: host, shm_size: 1g' 'echo ran'
service.ipc:none                service 'ipc: none' 'mount_type /dev/shm'
service.logging:none            service 'logging: {driver: none}' 'echo ran'
service.logging:options         service 'logging: {options: {max-size: 10k, max-file: "2", tag: "{{.Name}}", compress: "true", mode: non-blocking}}' 'echo ran'
service.logging:unknown         service 'logging: {driver: absent}' 'echo ran'
service.logging:syslog          service 'logging: {driver: syslog, options: {syslog-address: "udp://127.0.0.1:18614"}}' 'echo ran'
service.mem_swappiness          service 'mem_limit: 64m, mem_swappiness: 10' 'memory_limit'
service.memswap_limit:unlimited service 'mem_limit: 64m, memswap_limit: -1' 'memory_limit'
service.oom_kill_disable        alone -m 64m --oom-kill-disable -- 'echo ran'
service.domainname              alone --hostname named --domainname example.test -- 'cat /proc/sys/kernel/domainname'
service.oom_score_adj:negative  docker create --name favoured --oom-score-adj -500 $IMAGE true >/dev/null && field favoured .HostConfig.OomScoreAdj
service.pid:host                service 'pid: host' '[ $$ != 1 ] && echo shared'
service.pids_limit:unlimited    service 'pids_limit: -1' 'echo ran'
service.platform                service "platform: linux/$(docker version -f '{{.Server.Arch}}')" 'echo ran'
service.platform:absent         service 'platform: linux/s390x, pull_policy: never' 'echo ran'
service.privileged              service 'privileged: true' 'has_capability 21; process_status Seccomp; mount -t tmpfs x /tmp && echo mounted'
service.cap_add:all             service 'cap_add: [ALL], cap_drop: [NET_RAW]' 'has_capability 21; has_capability 13'
service.cap_add:lower-case      service 'cap_add: [sys_nice, ipc_lock]' 'has_capability 23; has_capability 14'
service.runtime                 service 'runtime: runc' 'echo ran'
service.runtime:absent          service 'runtime: absent' 'echo ran'
service.security_opt:profile    service 'security_opt: ["seccomp=seccomp.json"]' 'mkdir /tmp/d 2>/dev/null || echo denied'
service.security_opt:bare       service 'security_opt: [no-new-privileges]' 'process_status NoNewPrivs'
service.storage_opt             service 'storage_opt: {size: 1G}' 'echo ran'
service.sysctls:global          service 'sysctls: {vm.max_map_count: 262144}' 'echo ran'
service.tmpfs:hides             service 'tmpfs: /etc' 'ls /etc/passwd 2>/dev/null || echo hidden'
service.ulimits:single          service 'ulimits: {nofile: 2345}' 'ulimit -Sn; ulimit -Hn'
service.user:unknown            service 'user: stranger' 'echo ran'
service.user:number             service 'user: "4321"' 'id -u; id -G'
service.user:high               service 'user: "1000000"' 'id -u'
service.userns_mode             service 'userns_mode: host' 'id -u'
service.uts                     service 'uts: host' 'hostname | grep -cE "^[0-9a-f]{12}$" || true'
service.volumes.volume.nocopy   alone --mount src=uncopied,dst=/etc,volume-nocopy -- 'ls /etc/passwd 2>/dev/null || echo empty'
service.volumes.tmpfs:size-only alone -u 7 --mount type=tmpfs,dst=/t,tmpfs-size=1m -- 'writable /t'
service.volumes:absent-source   alone --mount "type=bind,src=$PWD/absent,dst=/a" -- 'echo ran'
service.volumes:localtime       service 'volumes: ["/etc/localtime:/etc/localtime:ro"]' 'date +%z' | grep -cxe "$(date +%z)"
service.volumes:socket          service 'volumes: ["/var/run/docker.sock:/var/run/docker.sock"]' 'stat -c %F /var/run/docker.sock'
service.entrypoint:string       echo 'services: {one: {image: sweep-wrapped, network_mode: none, entrypoint: "", command: echo bare}}' | docker compose -f - run --rm -T one
service.entrypoint:drops-cmd    echo 'services: {one: {image: sweep-wrapped, network_mode: none, entrypoint: [echo, new]}}' | docker compose -f - run --rm -T one
service.command:empty           echo 'services: {one: {image: sweep-wrapped, network_mode: none, command: []}}' | docker compose -f - run --rm -T one
run:empty-entrypoint            docker run --rm --network none --entrypoint '' sweep-wrapped echo bare
run:no-command                  docker run --rm --network none --entrypoint '' sweep-wrapped
secret.external                 echo 'services: {one: {image: localhost/busybox, secrets: [s]}}'$'\n''secrets: {s: {external: true}}' | docker compose -f - run --rm -T one true
secret.driver                   echo 'services: {one: {image: localhost/busybox, secrets: [s]}}'$'\n''secrets: {s: {driver: vault, template_driver: golang, driver_opts: {a: b}, file: seccomp.json}}' | docker compose -f - run --rm -T one true
config.external                 echo 'services: {one: {image: localhost/busybox, configs: [c]}}'$'\n''configs: {c: {external: true}}' | docker compose -f - run --rm -T one true
config.template_driver          echo 'services: {one: {image: localhost/busybox, configs: [c]}}'$'\n''configs: {c: {template_driver: golang, file: seccomp.json}}' | docker compose -f - run --rm -T one true
END
