# Installing and packaging. The folders are configure's; `make install` also takes `prefix`.
helpers = $(libexecdir)/yard
templates = $(datadir)/yard
manual = $(mandir)/man$(subst .,,$(suffix $(1)))/$(1)
completion_bash = $(datadir)/bash-completion/completions/yard
completion_zsh = $(datadir)/zsh/$(if $(filter /usr,$(prefix)),vendor-completions,site-functions)/_yard
completion_fish = $(datadir)/fish/vendor_completions.d/yard.fish
unit = $(prefix)/lib/systemd/user/yardd.service
MANUALS := $(notdir $(wildcard man/*))
SHELLS := bash zsh fish

staged = "$(DESTDIR)$(1)"
FILES = $(call staged,$(bindir)/yard) $(call staged,$(bindir)/yardd) $(call staged,$(unit)) \
	$(call staged,$(bindir)/git-remote-yard) \
	$(foreach page,$(MANUALS),$(call staged,$(call manual,$(page)))) \
	$(foreach shell,$(SHELLS),$(call staged,$(completion_$(shell)))) \
	$(foreach document,$(DOCUMENTS),$(call staged,$(docdir)/$(document)))
FOLDERS = $(call staged,$(helpers)) $(call staged,$(templates))
DOCUMENTS := README.md LICENSE docs examples

# A step that changes the running system, and so is neither for a staged install nor for a user's own.
on_this_system = $(if $(DESTDIR)$(filter-out linux,$(SYSTEM)),,[ "$$(id -u)" != 0 ] || templates/host/$(1))

# With IMAGE_ADDRESS, yard fetches its guest image from there. IMAGE_CHECKSUMS names a file from
# sha256sum that the image must match; without it, the address's own SHA256SUMS is used.
define add_image_address
	$(if $(IMAGE_ADDRESS),rm -rf $(1)/prebuilt && mkdir $(1)/prebuilt && echo '$(IMAGE_ADDRESS)' >$(1)/prebuilt/address)
	$(if $(IMAGE_CHECKSUMS),$(if $(IMAGE_ADDRESS),,$(error IMAGE_CHECKSUMS needs IMAGE_ADDRESS)))
	$(if $(IMAGE_CHECKSUMS),cp "$(IMAGE_CHECKSUMS)" $(1)/prebuilt/SHA256SUMS)
endef

# Nothing of an older version may stay, since all of the guest's templates go into the VM.
install: all remove-files
	umask 022 && mkdir -p $(FOLDERS) && for file in $(FILES); do mkdir -p "$${file%/*}"; done
	install -m 755 $(OUT)/yard $(OUT)/yardd $(OUT)/git-remote-yard $(call staged,$(bindir))
	install -m 755 $(addprefix $(OUT)/,$(HELPERS)) $(call staged,$(helpers))
	cp -R templates/. $(call staged,$(templates))
	$(call add_image_address,$(call staged,$(templates)))
	cp -R $(DOCUMENTS) $(call staged,$(docdir))
	$(foreach page,$(MANUALS),cp man/$(page) $(call staged,$(call manual,$(page))) &&) true
	$(foreach shell,$(SHELLS),cp packaging/completion/yard.$(shell) $(call staged,$(completion_$(shell))) &&) true
	sed 's|@bindir@|$(bindir)|; s|@helpers@|$(helpers)|' packaging/yardd.service.in >$(call staged,$(unit))
	chmod -R u=rwX,go=rX $(FILES) $(FOLDERS)
	$(call on_this_system,apparmor-profile add "$(helpers)/yard-jail")

remove-files:
	rm -rf $(FILES) $(FOLDERS)
	rmdir $(call staged,$(docdir)) 2>/dev/null || true

uninstall:
	$(call on_this_system,stop-vms "$(helpers)/yard-keeper")
	$(call on_this_system,apparmor-profile remove "$(helpers)/yard-jail")
	$(MAKE) remove-files

# With `configure` in it, so that it builds without autoconf.
dist: configure
	rm -rf $(OUT)/dist && mkdir -p $(OUT)/dist/yard-$(VERSION)
	git ls-files -z | tar --null -T - -c | tar -C $(OUT)/dist/yard-$(VERSION) -x
	cp configure config.h.in $(OUT)/dist/yard-$(VERSION)
	$(call add_image_address,$(OUT)/dist/yard-$(VERSION)/templates)
	tar -C $(OUT)/dist --owner=0 --group=0 -czf $(OUT)/yard-$(VERSION).tar.gz yard-$(VERSION)

deb: all
	rm -rf $(OUT)/deb
	$(MAKE) -o all install DESTDIR=$(OUT)/deb/debian/yard prefix=/usr bindir=/usr/bin \
		libexecdir=/usr/libexec datadir=/usr/share mandir=/usr/share/man docdir=/usr/share/doc/yard
	packaging/deb/build $(OUT) $(VERSION)

.PHONY: install remove-files uninstall dist deb
