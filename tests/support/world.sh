# shellcheck shell=bash
# Two network namespaces joined by a veth pair, with no route out. The tests run in the first, as
# "the host". The second has the test hosts:
#
#   203.0.113.10   site.test other.test *.wild.test registry.test proxy.test, and the resolver
#   203.0.113.11   elsewhere.test
#   2001:db8::10   six.test
#   10.99.0.10     intranet.test inner.wild.test
#   198.18.7.10    no name; it stands for an address that a VPN client makes up
#
# Each serves HTTP on 80, the registry over TLS on 443, and echoes on TCP 22 and 7000 and UDP 7000.
# A test can add names with a file in the format of /etc/hosts, in the folder $WORLD/names.
# Port 5443 takes TLS off, and leads to whatever a test has listening on $WORLD/sockets/5443.
# Ports 6080 and 6443 lead to $WORLD/sockets/PORT as they are. A test's own TLS can use $WORLD/site.crt and site.key.
#
# Ports 7600 to 7603 have the server of tests/net_probe. These hosts cannot be reached:
#
#   203.0.113.12   silent.test, which drops every packet
#   203.0.113.13   no-host.test, whose route says that the host is unreachable
#   203.0.113.14   no-network.test, to which there is no route
#
# records.test has a DNS record of each type. Names below slow.test take 300 ms to resolve, except
# for servfail.slow.test and refused.slow.test, which get that reply, and mute.*.slow.test, which get none.
# The usual resolver drops queries in a large burst. One at 203.0.113.15 does not, but it gives every
# name the address of site.test.

WORLD_PIDS=()

in_world() { nsenter --net="/proc/${WORLD_PIDS[0]}/ns/net" env -u{http,https,all,no}_proxy -u{HTTP,HTTPS,ALL,NO}_PROXY "$@"; }
in_hosts() { nsenter --net="/proc/${WORLD_PIDS[1]}/ns/net" "$@"; }

serve() {
    nsenter --net="/proc/${WORLD_PIDS[1]}/ns/net" "$@" >>"$WORLD/log" 2>&1 </dev/null &
    WORLD_PIDS+=($!)
}

make_namespaces() {
    local address
    for _ in host hosts; do
        unshare --net sleep infinity </dev/null >/dev/null 2>&1 &
        WORLD_PIDS+=($!)
        while [ "$(readlink /proc/$!/ns/net)" = "$(readlink /proc/self/ns/net)" ]; do sleep 0.01; done
    done
    in_world ip link add wire type veth peer name wire netns "${WORLD_PIDS[1]}"
    for address in 203.0.113.1/24 10.99.0.1/24; do in_world ip address add "$address" dev wire; done
    for address in 203.0.113.{10,11,15}/24 10.99.0.10/24; do in_hosts ip address add "$address" dev wire; done
    in_world ip address add 2001:db8::1/64 dev wire nodad
    in_hosts ip address add 2001:db8::10/64 dev wire nodad
    for address in lo wire; do
        in_world ip link set "$address" up
        in_hosts ip link set "$address" up
    done
    in_hosts ip address add 198.18.7.10/32 dev wire
    in_world ip route add 198.18.7.10 dev wire
    in_world sysctl -q net.ipv4.ip_local_port_range='40000 48999' net.ipv4.ping_group_range="$TESTER_ID $TESTER_ID"
    # No card has this hardware address.
    in_world ip neighbour add 203.0.113.12 lladdr 02:00:00:00:00:12 dev wire
    in_world ip route add unreachable 203.0.113.13
    in_world ip route add throw 203.0.113.14
}

# Prints a name as DNS encodes it, in hexadecimal.
encoded_name() {
    local label
    for label in ${1//./ }; do
        printf '%02x%s' ${#label} "$(printf %s "$label" | od -An -tx1 | tr -d ' \n')"
    done
    echo 00
}

# Prints the part of dnsmasq's configuration that is there for tests/net_probe.
probe_records() {
    local i
    cat <<END
host-record=silent.test,203.0.113.12
host-record=no-host.test,203.0.113.13
host-record=no-network.test,203.0.113.14
host-record=records.test,203.0.113.20,2001:db8::20
cname=alias.records.test,records.test
cname=alias.site.test,site.test
mx-host=records.test,site.test,10
txt-record=records.test,some-text
txt-record=text.records.test,no-address
srv-host=_sip._tcp.records.test,site.test,5060,1,2
caa-record=records.test,0,issue,authority.test
# NS, SOA, SVCB and HTTPS.
dns-rr=records.test,2,$(encoded_name ns.records.test)
dns-rr=records.test,6,$(encoded_name ns.records.test)$(encoded_name admin.records.test)$(printf %08x 7 60 60 60 60)
dns-rr=records.test,64,0001$(encoded_name site.test)
dns-rr=records.test,65,0001$(encoded_name site.test)
server=/slow.test/127.0.0.1#5300
dns-forward-max=4096
END
    for i in {1..20}; do printf 'txt-record=large.records.test,%0199d\n' "$i"; done
}

make_certificate() {
    local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
    openssl req -x509 "${key[@]}" -subj '/CN=yard test authority' -keyout ca.key -out ca.crt
    openssl req -x509 "${key[@]}" -subj /CN=site.test -CA ca.crt -CAkey ca.key -keyout site.key -out site.crt \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:site.test,DNS:other.test,DNS:registry.test,'DNS:*.wild.test'
    chmod a+r site.key
}

start_services() {
    local folder=$WORLD mirror port
    mirror=$(cut -d/ -f3 "$YARD_CACHE"/images/*/mirror | head -n 1)
    mkdir -p "$FIXTURES/www"
    echo 'hello from the world' >"$FIXTURES/www/index.html"
    install -m 644 /dev/null "$folder/queries"
    install -d -m 1777 "$folder/names" "$folder/sockets"
    probe_records >"$folder/records.conf"
    serve "$ROOT/build/net-probe" serve 7600 ::
    serve "$ROOT/build/net-probe" resolve 5300 127.0.0.1 203.0.113.10
    serve "$ROOT/build/net-probe" resolve 53 203.0.113.15 203.0.113.10
    serve dnsmasq --keep-in-foreground --conf-file="$folder/records.conf" --pid-file= --no-resolv --no-hosts --user=root --local=/#/ \
        --hostsdir="$folder/names" \
        --log-queries --log-facility="$folder/queries" --address=/wild.test/203.0.113.10 \
        --host-record={site.test,other.test,registry.test,proxy.test,"$mirror"},203.0.113.10 \
        --host-record=elsewhere.test,203.0.113.11 --host-record=six.test,2001:db8::10 \
        --host-record={intranet.test,inner.wild.test},10.99.0.10 --host-record=self.test,203.0.113.1 \
        --host-record=loop.test,127.0.0.1 --host-record=mapped.test,::ffff:127.0.0.1 \
        --srv-host=_mongodb._tcp.site.test,other.test,27017 --txt-record=site.test,some-text
    serve busybox httpd -f -p 80 -h "$FIXTURES/www"
    for port in 22 7000; do serve socat "TCP6-LISTEN:$port,fork,reuseaddr,ipv6only=0" PIPE; done
    serve socat UDP4-RECVFROM:7000,fork,bind=203.0.113.10 PIPE

    printf '%s\n' 'version: 0.1' "storage: {filesystem: {rootdirectory: $folder/registry}}" \
        "http: {addr: ':443', tls: {certificate: $folder/site.crt, key: $folder/site.key}}" >"$folder/registry.yml"
    serve docker-registry serve "$folder/registry.yml"
    serve socat -b 262144 "OPENSSL-LISTEN:5443,fork,reuseaddr,backlog=128,nodelay,verify=0,cert=$folder/site.crt,key=$folder/site.key" \
        "UNIX-CONNECT:$folder/sockets/5443"
    for port in 6080 6443; do serve socat -b 262144 "TCP-LISTEN:$port,fork,reuseaddr,backlog=128,nodelay" "UNIX-CONNECT:$folder/sockets/$port"; done
    printf '%s\n' 'Port 3128' 'Listen 203.0.113.10' 'ConnectPort '{80,443,6443} 'BasicAuth worker secret' 'LogLevel Connect' >"$folder/proxy.conf"
    serve stdbuf -oL tinyproxy -d -c "$folder/proxy.conf"
    for port in 53 80 443 3128 7600; do
        until in_world bash -c ": </dev/tcp/203.0.113.10/$port" 2>/dev/null; do
            [ "$SECONDS" -lt "$deadline" ] || { cat "$folder/log" && return 1; }
            sleep 0.1
        done
    done
}

world_start() {
    local deadline=$((SECONDS + 60))
    WORLD=$SCRATCH/world.$BASHPID
    export WORLD
    mkdir "$WORLD"
    make_namespaces
    (cd "$WORLD" && make_certificate 2>/dev/null)
    export SSL_CERT_FILE=$WORLD/ca.crt
    start_services
}

world_stop() {
    [ ${#WORLD_PIDS[@]} = 0 ] || kill "${WORLD_PIDS[@]}" 2>/dev/null || true
}
