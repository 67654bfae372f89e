# make install, make uninstall [PREFIX=/usr/local] [DESTDIR=DIR]; make deb

PREFIX ?= /usr/local
# Debian's zsh looks in vendor-completions under /usr, and in site-functions elsewhere.
ZSH_COMPLETIONS ?= share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)
MANUALS := $(patsubst packaging/man/%.scd,$(BUILD)/man/%,$(wildcard packaging/man/*.scd))

# Each is MODE:FILE:DESTINATION. slabfs finds its worker relative to itself.
INSTALLED := 755:$(BUILD)/slabfs:bin/slabfs \
             755:$(BUILD)/slabfs-hdf5:libexec/slabfs/slabfs-hdf5 \
             644:$(BUILD)/man/slabfs.1:share/man/man1/slabfs.1 \
             644:$(BUILD)/man/slabfs.7:share/man/man7/slabfs.7 \
             644:packaging/completions/slabfs.bash:share/bash-completion/completions/slabfs \
             644:packaging/completions/slabfs.zsh:$(ZSH_COMPLETIONS)/_slabfs \
             644:packaging/completions/slabfs.fish:share/fish/vendor_completions.d/slabfs.fish
field = $(word $(1),$(subst :, ,$(2)))
destination = "$(DESTDIR)$(PREFIX)/$(call field,3,$(1))"

define install_file
install -D -m $(call field,1,$(1)) $(call field,2,$(1)) $(call destination,$(1))

endef

.PHONY: install uninstall deb
install: all $(MANUALS)
	$(foreach entry,$(INSTALLED),$(call install_file,$(entry)))

uninstall:
	$(RM) $(foreach entry,$(INSTALLED),$(call destination,$(entry)))
	$(RM) -d "$(DESTDIR)$(PREFIX)/libexec/slabfs"

# Built apart, with Debian's hardening flags, and on the libraries that Debian's updates replace.
debian_flags = $(shell DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get $(1))
deb:
	$(RM) -r $(BUILD)/deb/debian
	$(MAKE) install BUILD=$(BUILD)/deb PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/slabfs STATIC=no \
	    $(foreach name,CFLAGS CPPFLAGS LDFLAGS,$(name)='$(call debian_flags,$(name))')
	packaging/build-deb $(VERSION) $(BUILD)/deb $(BUILD)

$(BUILD)/man/%: packaging/man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@.new
	@mv $@.new $@
