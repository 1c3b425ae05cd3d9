# shellcheck shell=bash
# Networks, names and ports.

prepare docker network create outside
write compose.yaml <<'END'
name: net
x-server: &server
  image: localhost/busybox
  command: sh -c 'echo $$WORD >/tmp/index.html; exec httpd -f -h /tmp'
  stop_grace_period: 0s
services:
  web:
    <<: *server
    environment: {WORD: web}
    hostname: webhost
    expose: ["99"]
    ports:
      - "18601:80"
      - "127.0.0.1:18602:80"
      - "18603-18604:81-82"
      - "18605:53/udp"
      - "83"
      - {name: long, target: 80, published: "18606", host_ip: 127.0.0.1, protocol: tcp, app_protocol: http, mode: host}
    networks:
      front: {aliases: [nick, dotted.name.test], ipv4_address: 10.77.0.50, ipv6_address: "fd00:77::50", mac_address: "02:42:0a:4d:00:32", priority: 9}
      outside:
  hidden:
    <<: *server
    environment: {WORD: hidden}
    networks: [back]
  client:
    <<: *server
    networks: [front, back]
  sidecar:
    image: localhost/busybox
    command: sleep 900
    stop_grace_period: 0s
    network_mode: service:web
    pid: service:web
networks:
  front:
    driver: bridge
    enable_ipv6: true
    attachable: true
    labels: {test.label: kept}
    driver_opts: {com.docker.network.driver.mtu: "1400"}
    ipam:
      driver: default
      config: [{subnet: 10.77.0.0/24, ip_range: 10.77.0.128/25, gateway: 10.77.0.254}, {subnet: "fd00:77::/64"}]
  back: {internal: true, name: chosen}
  outside: {external: true}
END
prepare docker compose up -d

in_container net-client-1 <<'END'
service.networks                page web; page hidden
service.networks:container      page net-web-1
service.networks:qualified      resolves web.net_front
service.networks:case           page WEB
service.networks.aliases        page nick; page dotted.name.test
service.hostname:resolves       page webhost
service.networks.ipv4_address   page 10.77.0.50
network.ipam.config.ip_range    ip -4 -o addr | grep -c ' 10\.77\.0\.1[2-9][0-9]/'
network.ipam.config.gateway     ip route | awk '/^default/ { print $3 }'
network.enable_ipv6             ip -6 -o addr | grep -c fd00:77:
END

in_container net-sidecar-1 <<'END'
service.network_mode:service    page 127.0.0.1
service.network_mode:hostname   hostname
service.pid                     process_status Name 1
service.networks:apart          resolves hidden
service.networks.ipv6_address   ip -6 -o addr | grep -o 'fd00:77::50/64'
service.networks.mac_address    ip -o link | grep -o 02:42:0a:4d:00:32
service.networks.priority       ip -4 -o addr | grep -c 10.77.0.50
network.driver_opts             ip -o link | grep -c 'mtu 1400'
END

in_container net-hidden-1 <<'END'
network.internal                ip route | grep -c ^default || true
END

in_inspect net_front <<'END'
network.driver                  [.Driver, .Scope]
network.labels                  .Labels["test.label"]
network.attachable              .Containers | map(.Name) | sort
network.ipam.driver             .IPAM.Driver
network.ipam.config.subnet      [.IPAM.Config[].Subnet] | sort
network.inspect:options         .Options["com.docker.network.driver.mtu"]
network.inspect:range           [.IPAM.Config[].IPRange | values]
END

in_inspect net-web-1 <<'END'
network.external                .NetworkSettings.Networks | keys
inspect:address                 .NetworkSettings.Networks.net_front | [.IPAddress, .IPPrefixLen, .Gateway]
inspect:static-address          .NetworkSettings.Networks.net_front.IPAMConfig.IPv4Address
inspect:ports                   .NetworkSettings.Ports | [.["81/tcp"][0], .["99/tcp"]]
END

on_host <<'END'
network.name                    docker network ls --format '{{.Name}}' --filter name=chosen
service.ports                   soon get 127.0.0.1:18601
service.ports.host_ip           soon get 127.0.0.1:18602
service.ports.published         soon get 127.0.0.1:18606
service.ports.protocol          docker compose port --protocol udp web 53
service.ports:range             docker port net-web-1 82 | head -n 1
service.ports:random            docker compose port web 83 | grep -cE '^0.0.0.0:[0-9]{5}$'
compose.port                    docker compose port web 81
compose.ps:ports                docker compose ps web | grep -oE '[0-9.]+:1860[125]->[0-9]+/[a-z]+' | sort
ps:ports                        docker ps --filter name=web --format '{{.Ports}}' | grep -oE '[0-9.]+:1860[125]->[0-9]+/[a-z]+' | sort
ps:filter-publish               docker ps --format '{{.Names}}' --filter publish=18601
ps:filter-expose                docker ps --format '{{.Names}}' --filter expose=99
ps:filter-network               docker ps --format '{{.Names}}' --filter network=chosen | sort
compose.up:same-networks        docker compose up -d 2>&1 | grep -ci recreate || true
END
