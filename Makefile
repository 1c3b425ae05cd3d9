# `make` configures on first use and leaves the programs in build/.
# `make OUT=build/asan SANITIZE=1` builds the same under ASan and UBSan,
# and `make OUT=build/tsan THREAD_SANITIZE=1` under ThreadSanitizer.
# For other options, run ./configure first; `make configure` writes that script.
OUT ?= build
CONFIGURED ?= build

all:

ifneq ($(filter-out clean distclean configure,$(or $(MAKECMDGOALS),all)),)
include $(CONFIGURED)/config.mk
endif

configure: configure.ac
	mkdir -p build
	aclocal --output=build/aclocal.m4
	autoheader -I build --force
	autoconf -I build --force

$(CONFIGURED)/config.mk: configure config.mk.in
	mkdir -p $(@D)
	cd $(@D) && "$(CURDIR)/configure" --quiet $(CONFIGURE_FLAGS)
	touch $@

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(OUT)/obj/%.o,$(1))

COMMON := $(filter-out common/os/system/%,$(call sources,common)) common/os/system/$(SYSTEM).c
JAIL := $(call sources,backends/libvirt/jail)
# Of egress/, yardd has only the messages that it exchanges with yard-egress.
EGRESS_PROTOCOL := egress/supervisor/protocol.c
EGRESS := $(filter-out egress/main.c $(EGRESS_PROTOCOL),$(call sources,egress))
SHARE := $(filter-out share/main.c,$(call sources,share))
MODEL := $(call sources,model)
HOST := $(filter-out $(JAIL) daemon/main.c,$(call sources,daemon backends config store provision)) \
	$(MODEL) $(EGRESS_PROTOCOL)
TAR := $(call sources,cli/copy)
UNITS := $(call sources,tests/unit)
# The parts of the agent that need no guest.
AGENT_UNITS := $(addprefix guest/net/,compose.c dns_answer.c dns_message.c standin.c) guest/system/freeze_hold.c \
	guest/share/mounted.c guest/mirrors/mirror_config.c \
	$(addprefix guest/authority/,keystore.c pem.c registries.c runtime_call.c runtime_spec.c trust_variables.c) \
	$(call sources,guest/engine)
BUILDER := $(call sources,guest/builder)
BUILDER_UNITS := $(call sources,$(addprefix guest/builder/,client dockerfile wire)) \
	$(addprefix guest/builder/solve/,options.c progress.c steps.c)
KEEPER := $(call sources,cli/keeper)
UI := $(call sources,cli/ui)
GIT_REMOTE := $(call sources,cli/git_remote)
# With these, a program asks yardd as yard's verbs do.
CLIENT := $(call sources,cli/client cli/progress) $(addprefix cli/,output.c secrets.c trace.c yardd.c)
HELPERS := yard-tar $(if $(filter linux,$(SYSTEM)),yard-keeper yard-review yard-ui)
ifeq ($(WITH_LIBVIRT),no)
HOST := $(filter-out backends/libvirt/%,$(HOST))
else
HELPERS += yard-agent yard-builder yard-egress yard-jail yard-share
# Each of these starts the yard-egress that lies beside it.
$(OUT)/yardd $(OUT)/unit-tests $(OUT)/mirror-port $(OUT)/broker-port: | $(OUT)/yard-egress
endif

all: $(addprefix $(OUT)/,yard yardd git-remote-yard $(HELPERS))
# All that a system without libvirt compiles, for where it cannot be linked.
portable-objects: $(call objects,$(COMMON) $(HOST) daemon/main.c $(filter-out $(KEEPER) $(UI),$(call sources,cli)))

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wundef -Wvla $(if $(WERROR),-Werror)
COMPILE_FLAGS := -std=gnu11 -D_GNU_SOURCE -I$(CONFIGURED) -I. -pthread $(LIBRARY_CFLAGS:-I%=-isystem %)
ifdef FUZZ
MODE_FLAGS := -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
else ifdef THREAD_SANITIZE
MODE_FLAGS := -O1 -fsanitize=thread
else ifdef SANITIZE
MODE_FLAGS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
MODE_FLAGS := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong
endif
LINK_FLAGS_linux := -Wl,--as-needed,-z,relro
LINK = $(CC) $(CFLAGS) $(MODE_FLAGS) $(LDFLAGS) -pthread $(LINK_FLAGS_$(SYSTEM)) -o $@ $^
HOST_LIBS = $(DAEMON_LIBS) $(ARCHIVE_LIBS) $(LOOP_LIBS) $(COMMON_LIBS)

$(OUT)/obj/%.o: %.c $(CONFIGURED)/config.mk
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) "-ffile-prefix-map=$(CURDIR)=." $(CFLAGS) $(MODE_FLAGS) $(WARNINGS) -MMD -MP -c -o $@ $<

$(OUT)/obj/tests/%.o: WARNINGS := -Wall $(if $(WERROR),-Werror)

$(OUT)/obj/common/places.o: COMPILE_FLAGS += '-DHELPERS_FOLDER="$(helpers)"' '-DTEMPLATES_FOLDER="$(templates)"'

# A sanitizer reserves terabytes of address space.
$(OUT)/obj/egress/confinement.o: COMPILE_FLAGS += $(if $(FUZZ)$(SANITIZE)$(THREAD_SANITIZE),-DSANITIZED)

$(OUT)/common.a: $(call objects,$(COMMON))
$(OUT)/host.a: $(call objects,$(HOST))
$(OUT)/egress.a: $(call objects,$(EGRESS) $(EGRESS_PROTOCOL))
$(OUT)/share.a: $(call objects,$(SHARE))
$(OUT)/model.a: $(call objects,$(MODEL))
$(OUT)/common.a $(OUT)/host.a $(OUT)/egress.a $(OUT)/share.a $(OUT)/model.a:
	rm -f $@
	$(AR) qcs $@ $^

$(OUT)/yard: $(call objects,$(filter-out $(TAR) $(KEEPER) $(GIT_REMOTE) $(UI),$(call sources,cli))) $(OUT)/model.a \
		$(OUT)/common.a
	$(LINK) $(COMMON_LIBS)

$(OUT)/yard-tar: $(call objects,$(TAR) cli/output.c $(call sources,cli/progress)) $(OUT)/common.a
	$(LINK) $(ARCHIVE_LIBS) $(COMMON_LIBS)

$(OUT)/git-remote-yard: $(call objects,$(GIT_REMOTE) $(CLIENT) cli/session/session.c) $(OUT)/model.a $(OUT)/common.a
	$(LINK) $(COMMON_LIBS)

$(OUT)/yard-ui: $(call objects,$(UI) $(CLIENT)) $(OUT)/model.a $(OUT)/common.a
	$(LINK) $(UI_LIBS) $(COMMON_LIBS)

$(OUT)/yard-keeper: $(call objects,$(KEEPER)) $(OUT)/common.a
	$(LINK) $(COMMON_LIBS)

$(OUT)/yardd: $(call objects,daemon/main.c) $(OUT)/host.a $(OUT)/common.a
	$(LINK) $(HOST_LIBS)

$(OUT)/yard-agent: $(call objects,$(filter-out $(BUILDER),$(call sources,guest))) $(OUT)/common.a
	$(LINK) $(AGENT_LIBS) $(LOOP_LIBS) $(COMMON_LIBS)

$(OUT)/yard-builder: $(call objects,$(BUILDER) guest/libraries.c guest/mirrors/mirror_config.c) \
		$(OUT)/common.a
	$(LINK) $(LOOP_LIBS) $(COMMON_LIBS)

$(OUT)/yard-egress: $(call objects,egress/main.c $(call sources,store/blobs)) $(OUT)/egress.a \
		$(OUT)/model.a $(OUT)/common.a
	$(LINK) $(EGRESS_LIBS) $(LOOP_LIBS) $(COMMON_LIBS)

$(OUT)/yard-share: $(call objects,share/main.c) $(OUT)/share.a $(OUT)/model.a $(OUT)/common.a
	$(LINK) $(SHARE_LIBS) $(COMMON_LIBS)

$(OUT)/yard-review: $(call objects,$(call sources,review)) $(OUT)/model.a $(OUT)/common.a
	$(LINK) $(REVIEW_LIBS) $(COMMON_LIBS)

$(OUT)/yard-jail: $(call objects,$(JAIL) backends/libvirt/sparse.c) $(OUT)/common.a
	$(LINK) $(SECCOMP_LIBS) $(COMMON_LIBS)

$(OUT)/unit-tests: $(call objects,$(UNITS) $(AGENT_UNITS) $(BUILDER_UNITS) $(call sources,cli/client) \
		cli/progress/pace.c $(call sources,review/journal) review/risks.c) \
		$(OUT)/egress.a $(OUT)/share.a $(OUT)/host.a $(OUT)/common.a
	$(LINK) $(EGRESS_LIBS) $(SHARE_LIBS) $(HOST_LIBS) $(CHECK_LIBS)

$(OUT)/fuzzer: $(call objects,tests/fuzz/targets.c tests/unit/properties.c tests/unit/filter_bench.c \
		tests/unit/broker_properties.c tests/unit/share_properties.c tests/unit/share_bench.c \
		guest/net/dns_message.c) \
		$(OUT)/egress.a $(OUT)/share.a $(OUT)/host.a $(OUT)/common.a
	$(LINK) -fsanitize=fuzzer $(EGRESS_LIBS) $(SHARE_LIBS) $(HOST_LIBS)

$(OUT)/bench-load: $(call objects,bench/load.c)
	$(LINK) -static

$(OUT)/watch-events: $(call objects,tests/share/tools/watch_events.c)
	$(LINK) -static

$(OUT)/file-dice: $(call objects,tests/share/tools/file_dice.c tests/share/tools/file_moves.c)
	$(LINK) -static

$(OUT)/share-mount: $(call objects,$(addprefix tests/share/tools/,share_mount.c hypervisor.c) \
		guest/share/mounted.c guest/share/replay.c) $(OUT)/share.a $(OUT)/model.a $(OUT)/common.a
	$(LINK) $(SHARE_LIBS) $(COMMON_LIBS)

$(OUT)/mirror-port: $(call objects,tests/cache/mirror_port.c tests/support/played_agent.c) \
		$(OUT)/host.a $(OUT)/common.a
	$(LINK) $(HOST_LIBS)

$(OUT)/broker-port: $(call objects,tests/broker/broker_port.c tests/support/played_agent.c) \
		$(OUT)/host.a $(OUT)/common.a
	$(LINK) $(HOST_LIBS)

# Not static, since its look-ups are to be those of the C library where it runs.
$(OUT)/net-probe: $(call objects,$(call sources,tests/net_probe))
	$(LINK) -lresolv

check:
	scripts/check

bench: all $(OUT)/bench-load
	bench/run

bench-hook: all
	bench/hook

bench-share: all $(OUT)/bench-load
	bench/share

bench-network:
	bench/network

bench-pull:
	bench/pull

bench-workspace:
	bench/workspace

bench-broker:
	bench/broker

bench-ui:
	bench/ui

fuzz:
	$(MAKE) OUT=build/fuzz FUZZ=1 CC=clang build/fuzz/fuzzer
	tests/fuzz/run

include packaging/rules.mk

print-compile-flags:
	@echo $(COMPILE_FLAGS) '-DHELPERS_FOLDER=""' '-DTEMPLATES_FOLDER=""'

# It keeps what configure was told. Only build/ is known to hold nothing of the user's.
clean:
	rm -rf $(OUT)/obj $(if $(filter build,$(OUT)),$(addprefix build/,asan tsan fuzz plain macos deb dist))
	rm -f $(addprefix $(OUT)/,common.a egress.a host.a model.a share.a yard yardd yard-agent yard-egress yard-jail \
		yard-builder yard-keeper yard-share yard-tar unit-tests watch-events file-dice share-mount net-probe bench-load \
		mirror-port broker-port yard-review yard-ui git-remote-yard)

distclean: clean
	rm -f $(addprefix $(CONFIGURED)/,config.mk config.h config.log config.status Makefile)
	rm -rf $(if $(filter build,$(CONFIGURED)),build config.log autom4te.cache)

-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)

.PHONY: all portable-objects check bench bench-hook bench-share bench-network bench-pull bench-broker bench-workspace bench-ui \
	fuzz clean distclean print-compile-flags
