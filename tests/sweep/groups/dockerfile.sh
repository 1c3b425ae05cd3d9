# shellcheck shell=bash
# Slow: every Dockerfile instruction, and the usual flags, in one build.

echo note >note
echo deep | write tree/sub/deep.txt
echo skipped >tree/skipped.log
echo kept >tree/kept.log
ln -s sub/deep.txt tree/link
printf '**/*.log\n!tree/kept.log\n' >.dockerignore
echo more | write more/extra
echo sesame >word.txt
tar -czf packed.tgz -C tree sub
write Dockerfile <<'END'
ARG BASE=localhost/busybox
FROM $BASE AS never
RUN false
FROM --platform=$BUILDPLATFORM $BASE AS first
ARG GIVEN DEFAULT=default TARGETOS BASE
ENV ONE=1 SPACED="a  b" DERIVED=${DEFAULT:+set}-${ABSENT:-fallback}
WORKDIR /work
WORKDIR below
COPY <<TEXT /out/heredoc
hello $GIVEN
TEXT
RUN --mount=type=secret,id=word --mount=type=cache,target=/cache --mount=type=tmpfs,target=/fast \
    --mount=type=bind,source=tree,target=/bound --mount=from=more,target=/more <<SCRIPT
echo "$GIVEN $DEFAULT $TARGETOS $BASE" >/out/args
cat /run/secrets/word >/out/secret
touch /cache/file && echo cached >/out/cache
grep -c ' /fast tmpfs' /proc/mounts >/out/tmpfs
cat /bound/sub/deep.txt /more/extra >/out/bind
awk '/buddy/ { print $1 }' /etc/hosts >/out/hosts
SCRIPT
FROM first AS last
MAINTAINER someone
COPY --link --chown=12:34 --chmod=640 note /out/linked
COPY tree /out/tree
ADD packed.tgz /out/added/
COPY --from=more extra /out/
SHELL ["/bin/sh", "-eu", "-c"]
USER 12:34
RUN --network=none echo $- $(id -u) $(ls /sys/class/net | grep -c eth) >/tmp/run
LABEL plain=1 "with space"="a \"b\""
EXPOSE 80 53/udp
VOLUME ["/data"]
STOPSIGNAL SIGQUIT
HEALTHCHECK --interval=7s --timeout=8s --start-period=9s --start-interval=2s --retries=5 CMD ["test", "a b", "=", "a b"]
ONBUILD RUN echo triggered >/tmp/trigger
ENTRYPOINT ["echo", "a b"]
CMD in a shell
FROM never
END
prepare docker build -t sweep-all -t sweep-all:second --target last --build-arg GIVEN=given --label added=flag --iidfile id \
    --secret id=word,src=word.txt --build-context more=more --add-host buddy:192.0.2.9 --progress plain .

in_image sweep-all <<'END'
FROM                            ls /bin/busybox
FROM:platform                   ls /out/args
ARG                             cat /out/args; echo ${GIVEN-gone}
ENV                             echo $ONE ${#SPACED} $DERIVED
WORKDIR                         pwd
USER                            id -u
SHELL                           cut -d' ' -f1 /tmp/run | grep -c u
RUN                             cut -d' ' -f2 /tmp/run
RUN:network                     cut -d' ' -f3 /tmp/run
RUN:heredoc                     wc -l </out/args
RUN:mount-secret                cat /out/secret; ls /run/secrets/word || echo gone
RUN:mount-cache                 cat /out/cache; ls /cache/file || echo gone
RUN:mount-tmpfs                 cat /out/tmpfs
RUN:mount-bind                  cat /out/bind; ls -d /bound || echo gone
COPY                            cat /out/tree/sub/deep.txt; readlink /out/tree/link; stat -c %u /out/tree/sub
COPY:heredoc                    cat /out/heredoc
COPY:link                       stat -c %s /out/linked
COPY:chown                      stat -c %u:%g /out/linked
COPY:chmod                      stat -c %a /out/linked
COPY:from                       cat /out/extra
ADD                             cat /out/added/sub/deep.txt
build:dockerignore              ls /out/tree
build:add-host                  cat /out/hosts
VOLUME:mounted                  grep -c ' /data ' /proc/mounts
END

in_inspect sweep-all <<'END'
MAINTAINER                      .Author
LABEL                           .Config.Labels
EXPOSE                          .Config.ExposedPorts
VOLUME                          .Config.Volumes
STOPSIGNAL                      .Config.StopSignal
HEALTHCHECK                     .Config.Healthcheck
ONBUILD                         .Config.OnBuild
ENTRYPOINT                      .Config.Entrypoint
CMD                             .Config.Cmd
build:tag                       .RepoTags | sort
END

on_host <<'END'
build:iidfile                   [ "$(cat id)" = "$(field sweep-all .Id)" ] && echo same
RUN:heredoc-first               built 'ARG FLAVOUR=plain\nRUN <<E\necho first >/out\nE'
RUN:heredoc-edited              built 'ARG FLAVOUR=plain\nRUN <<E\necho second >/out\nE'
END
