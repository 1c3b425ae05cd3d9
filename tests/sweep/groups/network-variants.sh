# shellcheck shell=bash
# Slow: networks and ports that need a container each.

export SERVE='echo served >/tmp/index.html; exec httpd -f -h /tmp'
prepare docker network create one
prepare docker run -d --name web --network one -p 18611:80 "$IMAGE" sh -c "$SERVE"
prepare docker run -d --name old -e WORD=linked --expose 80 "$IMAGE" sh -c "$SERVE"

write compose.yaml <<'END'
name: pair
services:
  main: {image: localhost/busybox, command: [sh, -c, "${SERVE}"], environment: [WORD], stop_grace_period: 0s, restart: always}
  sidecar: {image: localhost/busybox, command: sleep 900, network_mode: "service:main", stop_grace_period: 0s}
END

on_host <<'END'
service.dns                     docker run --rm --dns 192.0.2.53 $IMAGE grep ^nameserver /etc/resolv.conf
service.dns:own-network         docker run --rm --network one --dns 192.0.2.53 $IMAGE wget -qO- web
service.network_mode:host       docker run --rm --network host $IMAGE wget -qO- 127.0.0.1:18611
service.network_mode:bridge     docker run --rm --network bridge $IMAGE wget -qO- "$(field old .NetworkSettings.Networks.bridge.IPAddress)"
service.network_mode:host-ports docker run --rm --network host -p 18612:80 $IMAGE echo ran
service.mac_address             docker run --rm --network one --mac-address 02:42:0a:4d:00:99 $IMAGE cat /sys/class/net/eth0/address
service.networks.link_local_ips docker run --rm --network one --link-local-ip 169.254.77.7 $IMAGE ip -o addr | grep -c 169.254.77.7
service.networks.driver_opts    docker run --rm --network name=one,driver-opt=a=b $IMAGE echo ran
service.extra_hosts:published   docker run --rm --network one --add-host host.docker.internal:host-gateway $IMAGE wget -T 9 -qO- host.docker.internal:18611
service.ports:taken             docker run --rm -p 18611:80 $IMAGE true
service.ports:host-range        docker run -d --name ranged -p 18620-18625:80 $IMAGE sh -c "$SERVE" >/dev/null && docker port ranged | grep -c '0.0.0.0:1862[0-5]'
service.ports:ipv6              docker run -d -p '[::1]:18626:80' $IMAGE sh -c "$SERVE" >/dev/null && soon get '[::1]:18626'
service.network_mode:replaced   docker compose up -d && WORD=new docker compose up -d && docker compose exec -T sidecar wget -qO- 127.0.0.1 && docker compose ps -aq | wc -l
service.network_mode:removed    docker rm -f pair-main-1 && docker compose down && docker network ls -q --filter name=pair | wc -l
run:publish-all                 docker run -d --name all -P --expose 80 $IMAGE sh -c "$SERVE" >/dev/null && soon get "127.0.0.1:$(docker port all 80 | sed -n '1s/.*://p')"
run:link                        docker run --rm --link old:nick $IMAGE wget -qO- nick
run:link-own-network            docker run --rm --network one --link web:nick $IMAGE wget -qO- nick
run:network-absent              docker run --rm --network absent $IMAGE true
inspect:default-network         field old '[.HostConfig.NetworkMode, (.NetworkSettings.Networks | keys), (.NetworkSettings.IPAddress != "")]'
inspect:network-mode            field web .HostConfig.NetworkMode
network.ipam.config.aux_addresses  docker network create --subnet 10.78.0.0/24 --aux-address kept=10.78.0.2 aux >/dev/null && docker run --rm --network aux $IMAGE hostname -i
network.ipam.options            docker network create --ipam-opt a=b options >/dev/null && echo made
network.driver_opts:name        docker network create -o com.docker.network.bridge.name=sweep0 named >/dev/null && echo made
network.driver_opts:usual       docker network create -o com.docker.network.bridge.enable_icc=true -o com.docker.network.bridge.enable_ip_masquerade=true -o com.docker.network.bridge.host_binding_ipv4=0.0.0.0 usual >/dev/null && echo made
network.driver_opts:no-icc      docker network create -o com.docker.network.bridge.enable_icc=false apart >/dev/null && echo made
network.driver:overlay          docker network create -d overlay wide
network.create:twice            docker network create one
network.create:overlap          docker network create --subnet 10.79.0.0/24 wide >/dev/null && docker network create --subnet 10.79.0.0/25 overlap
network.ls                      docker network ls --format '{{.Name}}' | grep -xE 'bridge|host|none|one' | sort
network.inspect:bridge          docker network inspect -f '{{.Name}} {{.Driver}}' bridge
network.inspect:host            docker network inspect -f '{{.Name}} {{.Driver}}' host
network.connect                 docker network connect --alias late one old && docker exec web wget -qO- late
network.connect:twice           docker network connect one old
network.disconnect              docker network disconnect one old && field old '.NetworkSettings.Networks | keys'
network.rm:in-use               docker network rm one
network.rm                      docker network create brief >/dev/null && docker network rm brief
network.prune                   docker network prune -f | grep -x named
END
