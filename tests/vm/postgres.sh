# shellcheck shell=bash
# A real PostgreSQL behind a published port.

AS_POSTGRES=(--user 999 -e PATH=/usr/lib/postgresql/17/bin:/bin -e PGDATA=/data/pg)

# Leaves an empty database in the folder pgdata.
set_up() {
    project app
    up
    docker import "$FIXTURES/postgres.tar" localhost/postgres
    mkdir pgdata
    box 'podman unshare chown 999:999 pgdata'
    docker run --rm "${AS_POSTGRES[@]}" -v "$PWD/pgdata:/data" localhost/postgres sh -ec \
        'initdb --no-sync --no-locale -A trust; echo "host all all all trust" >/data/pg/pg_hba.conf'
}

# start_postgres FOLDER_OR_VOLUME
start_postgres() {
    docker run -d --name db --restart unless-stopped "${AS_POSTGRES[@]}" -p 5432:5432 -v "$1:/data" localhost/postgres postgres -h 0.0.0.0
    defer docker rm db
    defer docker stop db
    PATIENCE=300 eventually sql 'select 1'
}

sql() {
    local root=$FIXTURES/postgres
    "$root/lib64/ld-linux-x86-64.so.2" --library-path "$root/lib/x86_64-linux-gnu:$root/usr/lib/x86_64-linux-gnu" \
        "$root/usr/lib/postgresql/17/bin/psql" -h 127.0.0.1 -U postgres -XAtqc "$1"
}

test_rows_on_a_bind_mount_survive_down_and_up() {
    attach app
    start_postgres "$PWD/pgdata"
    sql "create table kept (word text); insert into kept values ('still here')"
    yard down
    up
    eventually gives 'still here' sql 'select word from kept'
}

test_committed_rows_on_a_volume_survive_a_killed_qemu() {
    attach app
    docker run --rm -v "$PWD/pgdata:/from" -v rows:/to localhost/busybox cp -a /from/pg /to
    start_postgres rows
    box sync
    sql "create table late (word text); insert into late values ('committed')"
    local pid
    pid=$(part_pid hypervisor)
    kill -9 "$pid"
    eventually is_gone "$pid"
    eventually gives committed sql 'select word from late'
}
