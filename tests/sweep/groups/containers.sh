# shellcheck shell=bash
# The verbs for containers, on as few containers as will do.

echo copied | write folder/note
prepare docker run -d --name main --network none --label kind=main -e WORD=set "$IMAGE" \
    sh -c 'trap "echo hup" HUP; trap "exit 7" TERM; echo one; echo two; echo err >&2; printf open; while :; do sleep 900 & wait; done'

on_host <<'END'
run                             echo typed | docker run -i --name ended --network none $IMAGE sh -c 'cat; echo hidden >&2; exit 5'
run:not-found                   docker run --rm --network none $IMAGE absent
run:name-taken                  docker run --name main $IMAGE true
run:no-image                    docker run --pull never absent true
create                          docker create --name fresh --network none $IMAGE echo started | wc -c
ps                              docker ps -a --format '{{.Names}} {{.State}} {{.Image}}' | sort
ps:status                       docker ps -a --filter exited=5 --format '{{.Status}}' | cut -d' ' -f1-2
ps:filter-label                 docker ps -a --filter label=kind=main --format '{{.Names}} {{.Label "kind"}}'
ps:filter-name                  docker ps -a --filter 'name=^/main$' --format '{{.Names}}'
ps:filter-ancestor              docker ps --filter ancestor=$IMAGE --format '{{.Names}}'
ps:last                         docker ps -l --format '{{.Names}} {{.Command}}'
logs                            docker logs ended 2>/dev/null
logs:stderr                     docker logs ended 2>&1 >/dev/null
logs:timestamps                 docker logs -t ended 2>/dev/null | grep -cE '^[0-9-]{10}T[0-9:]{8}\.[0-9]{9}Z typed'
logs:follow                     docker logs -f ended 2>/dev/null
logs:tail                       docker logs --tail 0 ended 2>&1 | wc -c
wait                            docker wait ended
exec                            echo in | docker exec -i -e MORE=more -u 12:34 -w /tmp main sh -c 'cat; echo $WORD $MORE $PWD $(id -u) $(id -g); exit 4'
exec:not-found                  docker exec main absent >/dev/null
exec:stopped                    docker exec ended true
cp                              docker cp folder main:/tmp/in && docker cp main:/tmp/in/note - | tar -xO
cp:absent                       docker cp main:/absent .
diff                            docker diff main | grep /tmp | sort
top                             docker top main | awk 'NR == 1'
stats                           docker stats --no-stream --format '{{.Name}} {{.PIDs}}' main
pause                           docker pause main && field main .State.Status
unpause                         docker unpause main && field main .State.Status
rename                          docker rename fresh renamed && field renamed .Name
update                          docker update --memory 96m --memory-swap 96m --restart unless-stopped main && field main '.HostConfig | [.Memory, .RestartPolicy.Name]'
kill:signal                     docker kill -s HUP main && soon sh -c 'docker logs main 2>/dev/null | grep -o hup'
rm:running                      docker rm main
stop                            docker stop main && field main '.State | [.Status, .ExitCode]'
kill:stopped                    docker kill main
start                           docker start -a renamed
export                          docker export renamed | tar -t | grep -cx bin/busybox
events                          docker events --since 1 --until "$(($(date +%s) + 1))" --filter container=ended --format '{{.Action}} {{index .Actor.Attributes "exitCode"}}' | tail -n 4
rm                              docker rm ended
rm:absent                       docker rm ended
rm:force-absent                 docker rm -f ended
container.prune                 docker container prune -f | grep -cE '^[0-9a-f]{64}$'
version:api                     docker version -f '{{.Server.APIVersion}}' | awk -F. '{ print ($2 >= 44) ? "recent" : $0 }'
info                            docker info -f '{{.OSType}} {{.Swarm.LocalNodeState}} {{.Containers}}'
END
