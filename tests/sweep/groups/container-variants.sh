# shellcheck shell=bash
# Slow: the verbs and flags for containers that need a container each.

echo copied | write folder/note
ln -s note folder/link
printf 'A=1\n# note\nB="quoted" x\n' >vars.env
prepare docker run -d --name main --network none "$IMAGE" sh -c 'seq 5; sleep 900'

on_host <<'END'
run:tty                         docker run --rm -t --network none $IMAGE sh -c 'tty; echo $TERM'
run:not-executable              docker run --rm --network none $IMAGE /etc/passwd
run:env-file                    alone --env-file vars.env -- 'echo $A $B'
run:env-unset                   alone -e HOME -e ABSENT -e 'WIDE=é ü' -- 'echo ${ABSENT-unset} $WIDE'
run:cidfile                     alone --cidfile id -- true && wc -c <id
run:mount                       alone --mount "type=bind,src=$PWD/folder,dst=/a,readonly" --mount type=tmpfs,dst=/b --mount type=volume,dst=/c -- 'cat /a/note; writable /a; mount_type /b; writable /c'
run:mount-comma                 mkdir 'a,b c' && alone -v "$PWD/a,b c:/a,b c" -- 'writable "/a,b c"'
run:volume-owner                alone -u 1234 -v owned:/owned -- 'stat -c "%u %a" /owned'
run:rm-volumes                  docker volume ls -q
run:gpus                        alone --gpus all -- 'echo ran'
run:large-output                docker run --rm --network none $IMAGE head -c 3000000 /dev/zero | wc -c
run:large-input                 head -c 3000000 /dev/zero | docker run --rm -i --network none $IMAGE wc -c
run:oom                         docker run --name greedy --network none -m 16m --memory-swap 16m $IMAGE dd if=/dev/zero of=/dev/null bs=64M count=1; echo $?
run:restart                     docker run -d --name flaky --network none --restart on-failure:2 $IMAGE false >/dev/null; becomes flaky '[.RestartCount, .State.Status]' '[2,"exited"]'
run:health-cmd                  docker run -d --name sick --network none --health-cmd 'echo "a  b"; exit 1' --health-interval 1s --health-retries 1 $IMAGE sleep 900 >/dev/null; becomes sick .State.Health.Status unhealthy
ps:filter-health                docker ps --filter health=unhealthy --format '{{.Names}}'
run:health-first-check          docker run -d --name early --network none --health-cmd false --health-interval 1h --health-retries 1 $IMAGE sleep 900 >/dev/null; docker exec early sleep 5; field early .State.Health.Status
run:health-start-interval       docker run -d --name slow --network none --health-cmd 'test -e /tmp/seen || ! touch /tmp/seen' --health-interval 1h --health-start-period 1h --health-start-interval 1s $IMAGE sleep 900 >/dev/null; becomes slow .State.Health.Status healthy
logs:last-lines                 docker logs --tail 2 main
logs:since                      docker logs --since "$(($(date +%s) + 100))" main | wc -l
logs:long-line                  docker run --name long --network none $IMAGE sh -c 'head -c 40000 /dev/zero | tr "\0" x; echo' >/dev/null; docker logs long | wc -lc
logs:tty                        docker run -t --name typed --network none $IMAGE echo text >/dev/null; docker logs typed | od -An -c
exec:tty                        docker exec -t main tty | cut -d/ -f3
exec:detach                     docker exec -d main touch /tmp/detached && soon docker exec main ls /tmp/detached
exec:privileged                 docker exec --privileged main sh -c 'echo $((0x$(sed -n "s/^CapEff:.//p" /proc/self/status) >> 21 & 1))'
exec:absent-folder              docker exec -w /absent main true >/dev/null
cp:contents                     docker cp folder/. main:/tmp && docker exec main sh -c 'readlink /tmp/link'
cp:follow-link                  docker cp -L main:/tmp/link followed && cat followed
cp:stopped                      docker cp folder/note long:/new && docker cp long:/new - | tar -t
cp:absent-parent                docker cp folder/note main:/absent/deep/note
cp:owner                        docker run -d --name owner --network none -u 1234 $IMAGE sleep 900 >/dev/null; tar -c --owner 77 --group 88 folder/note | docker cp - owner:/tmp && docker exec owner stat -c %u:%g /tmp/folder/note
attach                          docker run -di --name reader --network none $IMAGE sh -c 'read -r a; echo got $a; exit 6' >/dev/null; echo line | docker attach reader >/dev/null; docker wait reader; docker logs reader
top:options                     docker top main -o pid,comm | awk '{ print $2 }'
ps:size                         docker ps -s --filter name=main --format '{{.Size}}' | grep -c virtual
ps:mounts                       docker create --name mounted -v kept:/kept $IMAGE true >/dev/null; docker ps -a --filter volume=kept --format '{{.Names}} {{.Mounts}}'
inspect:created                 field mounted '[.State.Status, .Path, .Args, .Config.Entrypoint, .Config.WorkingDir, .HostConfig.RestartPolicy.Name]'
inspect:absent                  docker inspect absent
restart                         docker restart -t 0 main && soon sh -c 'docker logs main | wc -l | grep -x 10'
stop:timeout                    docker stop -t 1 main && field main .State.ExitCode
stop:twice                      docker stop main
kill                            docker kill sick && docker wait sick
rm:force                        docker run -d --name patient --network none --stop-timeout 60 $IMAGE sleep 900 >/dev/null; timeout 40 docker rm -f patient
volume.create                   docker volume create --label a=b made && docker volume create made
volume.ls                       docker volume ls -q --filter label=a=b; docker volume ls -q --filter dangling=true | sort
volume.inspect                  docker volume inspect -f '{{.Name}} {{.Driver}} {{json .Labels}}' made
volume.rm:in-use                docker volume rm kept
volume.prune                    docker volume create >/dev/null; docker volume prune -f >/dev/null; docker volume ls -q | sort
volume.prune:all                docker volume prune -af >/dev/null; docker volume ls -q
volume.rm                       docker rm mounted && docker volume rm kept
volume.driver:absent            docker volume create -d absent odd
system.df                       docker system df --format '{{.Type}}'
system.prune                    docker volume create precious >/dev/null; docker system prune -f --volumes >/dev/null && docker volume ls -q; docker ps -aq --filter status=exited | wc -l
END
