# shellcheck shell=bash
# The verbs for images.

echo imported >note
tar -cf note.tar note
prepare docker create --name seed -e WORD=kept "$IMAGE" echo seeded

on_host <<'END'
import                          docker import -c 'CMD ["/note"]' -c 'ENV A=b' -m told note.tar sweep-small:1 | cut -c1-7
import:output                   docker import note.tar sweep-once | wc -w; docker rmi sweep-once >/dev/null
images                          docker images --format '{{.Repository}}:{{.Tag}}' sweep-small
images:filter-reference         docker images --format '{{.Repository}}:{{.Tag}}' --filter 'reference=sweep-sm*'
image.inspect                   field sweep-small:1 '[.RepoTags, .Config.Cmd, .Config.Env, .Os]'
image.inspect:digests           field sweep-small:1 '.RepoDigests | length'
history                         docker history --format '{{.Comment}}' sweep-small:1
tag                             docker tag sweep-small:1 team/sweep-small:2 && field team/sweep-small:2 '.RepoTags | sort'
tag:ending-of-another           docker tag "$IMAGE" a.test/sweep-twin && docker tag sweep-small:1 sweep-twin && field a.test/sweep-twin '.Config.Cmd == ["/note"]' && field sweep-twin .Config.Cmd && docker rmi sweep-twin
rmi:ending-of-another           docker rmi sweep-twin; docker rmi a.test/sweep-twin
save                            docker save -o saved.tar sweep-small:1 && tar -xOf saved.tar manifest.json | jq '.[0].RepoTags | map(select(. == "sweep-small:1")) | length'
rmi:tag                         docker rmi team/sweep-small:2
rmi                             docker rmi sweep-small:1 | cut -d: -f1 | uniq
rmi:absent                      docker rmi sweep-small:1
load                            docker load -qi saved.tar | grep -cx 'Loaded image: sweep-small:1' || true
commit                          docker commit -a writer -m why -c 'LABEL a="b c"' -c 'EXPOSE 81' seed sweep-committed >/dev/null && field sweep-committed '[.Author, .Comment, .Config.Cmd, .Config.Labels.a, .Config.ExposedPorts, (.Config.Env | index("WORD=kept") != null)]'
images:filter-label             docker images --format '{{.Repository}}' --filter 'label=a=b c'
rmi:in-use                      docker create --name user sweep-committed >/dev/null; docker rmi sweep-committed
inspect:short-image             field user .Config.Image; docker ps -a --filter name=user --format '{{.Image}}'
rmi:force                       docker rmi -f sweep-committed >/dev/null; docker ps -a --filter name=user --format '{{.Names}}'
image.prune                     docker image prune -f >/dev/null; docker rmi sweep-small:1 >/dev/null && echo kept
pull:unreachable                docker pull -q localhost:18619/absent
END
