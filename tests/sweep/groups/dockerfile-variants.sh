# shellcheck shell=bash
# Slow: the flags of instructions and of `docker build` that need a build each.

echo note >note
echo deep | write tree/sub/deep.txt
echo other >tree/other.md
export SWEEP_WORD=variable
ssh-keygen -q -t ed25519 -N '' -f key 2>/dev/null || openssl genrsa -out key 2048 2>/dev/null
prepare docker run -d --name web -p 18631:80 "$IMAGE" sh -c 'echo served >/tmp/index.html; exec httpd -f -h /tmp'
export UNIQUE='RUN cat /proc/sys/kernel/random/uuid >/out'

on_host <<'END'
build:cache                     [ "$(built "$UNIQUE")" = "$(built "$UNIQUE")" ] && echo reused
build:no-cache                  built "$UNIQUE" >before && built "$UNIQUE" --no-cache >after && ! cmp -s before after && echo fresh
build:no-cache-filter           built "$UNIQUE" >before && built "$UNIQUE" --no-cache-filter work >after && ! cmp -s before after && echo fresh
build:edited-file               for word in one three; do echo $word >edited; built 'COPY edited /out'; done
build:changed-arg               for word in one two; do built 'ARG WORD\nRUN echo $WORD >/out' --build-arg WORD=$word; done
build:proxy-arg                 built 'RUN echo $http_proxy >/out' --build-arg http_proxy=http://proxy.test
build:fails                     complaint 'RUN exit 3' 'exit (code|status):? 3'
build:unknown-instruction       complaint 'FROBNICATE x' 'unknown instruction'
build:quiet                     echo "FROM $IMAGE"$'\nLABEL a=quiet' | docker build -q - | grep -cE '^sha256:[0-9a-f]{64}$'
build:stdin-context             printf 'FROM scratch\nCOPY note /out\n' >Dockerfile; tar -cz Dockerfile note | docker build -o - - | tar -xO out
build:stdin-file                printf 'FROM scratch\nCOPY sub/deep.txt /out\n' | docker build -f - -o - tree | tar -xO out
build:own-ignore-file           echo '*.md' >own.dockerignore; printf 'FROM scratch\nCOPY . /\n' >own; docker build -f own -o - tree | tar -t | sort
build:output-local              docker build -o type=local,dest=result . && cat result/out
build:load                      docker buildx build --load -t sweep-loaded . && field sweep-loaded .RepoTags
build:metadata-file             docker buildx build --load --metadata-file facts.json . && jq 'has("containerimage.config.digest")' facts.json
build:platform                  docker build --platform linux/arm64 -t sweep-foreign . && field sweep-foreign .Architecture
build:local-base                printf 'FROM sweep-loaded\n' | docker build -o - - | tar -xO out
build:context-image             built 'COPY --from=named /out /out' --build-context named=docker-image://sweep-loaded
build:cache-from                docker build --cache-from sweep-loaded --cache-to type=inline -t sweep-cached . && echo built
build:network-host              built 'RUN wget -qO /out 127.0.0.1:18631' --network host
build:host-gateway              built 'RUN grep -c gate /etc/hosts >/out' --add-host gate:host-gateway
build:shm-size                  built 'RUN df -k /dev/shm | grep -o 32768 | head -n 1 >/out' --shm-size 32m
build:ulimit                    built 'RUN ulimit -n >/out' --ulimit nofile=3456:3456
build:bake                      echo 'target "default" { tags = ["sweep-baked"] }' >docker-bake.hcl; docker buildx bake -f docker-bake.hcl --load && docker images --format '{{.Repository}}' sweep-baked
builder.prune                   docker builder prune -f >/dev/null && echo pruned
system.prune:cache              built 'RUN --mount=type=cache,target=/p echo kept | tee /p/f >/out' >/dev/null; docker system prune -f >/dev/null; built 'RUN --mount=type=cache,target=/p (cat /p/f || echo gone) >/out'
directive.escape                printf '# escape=`\nFROM scratch\nCOPY note `\n /out\n' | docker build -f - -o - . | tar -xO out
ARG:patterns                    built 'ARG A=one.two\nENV B=${A%%.*}-${A#*.}\nRUN echo $B >/out'
ARG:required                    complaint 'ENV B=${ABSENT:?needed}' 'ABSENT: needed'
ARG:target                      built 'ARG TARGETPLATFORM TARGETARCH\nCOPY <<E /out\n$TARGETARCH\nE' --platform "linux/$(docker version -f '{{.Server.Arch}}')" | grep -cE 'amd64|arm64'
ENV:old-form                    built 'ENV WORDS two words\nRUN echo $WORDS >/out'
RUN:exec-form                   built 'RUN ["cp", "/proc/self/comm", "/out"]'
RUN:heredoc-interpreter         built 'RUN <<E\n#!/bin/awk -f\nBEGIN { print "awk" >"/out" }\nE'
RUN:heredoc-twice               built 'RUN cat <<A >/out && cat <<-"B" >>/out\none\nA\n\t$two\nB'
COPY:heredoc-edited             for word in one two; do built "ARG A=b\nCOPY <<E /out\n$word\nE"; done
RUN:mount-bind-edited           for word in one three; do echo $word >bound; built 'RUN --mount=source=bound,target=/b cp /b /out'; done
RUN:mount-bind-rw               built 'RUN --mount=target=/b,rw echo changed >/b/note && cp /b/note /out'; cat note
RUN:mount-cache-kept            built 'RUN --mount=type=cache,id=k,target=/c,sharing=locked echo kept >/c/f' 2>/dev/null; built 'RUN --mount=type=cache,id=k,target=/d cp /d/f /out'
RUN:mount-cache-owner           built 'RUN --mount=type=cache,target=/o,uid=12,gid=34,mode=0700 stat -c "%u %g %a" /o >/out'
RUN:mount-secret-variable       built 'RUN --mount=type=secret,id=w,target=/w,uid=7,mode=0440 (cat /w; stat -c " %u %a" /w) >/out' --secret id=w,env=SWEEP_WORD
RUN:mount-secret-required       complaint 'RUN --mount=type=secret,id=absent,required=true echo >/out' 'secret.*absent'
RUN:mount-ssh                   built 'RUN --mount=type=ssh stat -c %F $SSH_AUTH_SOCK >/out' --ssh default=key
RUN:security                    complaint 'RUN --security=insecure echo >/out' security
COPY:wildcard                   built 'COPY tree/*.md absent* /in/\nRUN ls /in >/out'
COPY:chown-name                 built 'COPY --chown=nobody note /in\nRUN stat -c %u /in >/out'
COPY:from-image                 built 'COPY --from=sweep-loaded /out /out'
COPY:absent                     complaint 'COPY absent /out' 'absent.*(not found|no such file)'
ADD:keep-git-dir                built 'ADD --keep-git-dir=true note /out'
ADD:url                         built 'ADD --chmod=644 --chown=1:2 --link http://127.0.0.1:18631/index.html /out'
ADD:checksum                    built "ADD --checksum=sha256:$(echo served | sha256sum | cut -c1-64) http://127.0.0.1:18631/index.html /out"
ADD:checksum-wrong              complaint "ADD --checksum=sha256:$(echo other | sha256sum | cut -c1-64) http://127.0.0.1:18631/index.html /out" 'digest|checksum'
VOLUME:written-later            built 'VOLUME /v\nRUN mkdir -p /v; echo kept >/v/f\nRUN cp /v/f /out'
WORKDIR:owner                   built 'USER 12:34\nWORKDIR /new\nUSER 0:0\nRUN stat -c %u /new >/out'
ONBUILD:triggered               printf 'FROM %s\nONBUILD COPY note /out\n' $IMAGE | docker build -t sweep-parent - && echo 'FROM sweep-parent' | docker build -f - -o - . | tar -xO out
HEALTHCHECK:inherited           printf 'FROM %s\nHEALTHCHECK --interval=1s CMD ["test", "a b", "=", "a b"]\n' $IMAGE | docker build -t sweep-checked - && docker run -d --name checked --network none sweep-checked sleep 900 >/dev/null && becomes checked .State.Health.Status healthy
HEALTHCHECK:timing-only         docker create --name timed --health-interval 9s sweep-checked true >/dev/null && field timed '.Config.Healthcheck | [.Test, .Interval]'
HEALTHCHECK:none                printf 'FROM sweep-checked\nHEALTHCHECK NONE\n' | docker build -t sweep-unchecked - && field sweep-unchecked .Config.Healthcheck.Test
END
