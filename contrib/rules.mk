# Installing and packaging.
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/dmon
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions

UNIT_FILES = $(patsubst contrib/systemd/%,%,$(wildcard $(addprefix contrib/systemd/,*.service *.timer *.d/*)))

# SOURCE:DESTINATION. Both install and uninstall read this list, so they cannot disagree.
DATA_FILES = \
	$(foreach page,$(wildcard man/*.[157]),$(page):$(MANDIR)/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
	$(foreach page,$(wildcard LICENSE README.md docs/*.*),$(page):$(DOCDIR)/$(page)) \
	$(foreach unit,$(UNIT_FILES),contrib/systemd/$(unit):$(UNITDIR)/$(unit)) \
	contrib/completions/dmon.bash:$(DATADIR)/bash-completion/completions/dmon \
	contrib/completions/dmon.zsh:$(ZSHDIR)/_dmon \
	contrib/completions/dmon.fish:$(DATADIR)/fish/vendor_completions.d/dmon.fish \
	contrib/prometheus/dashboard.json:$(DATADIR)/dmon/dashboard.json \
	contrib/prometheus/alerts.yml:$(DATADIR)/dmon/alerts.yml

DIST := dmon-$(VERSION)
DEB_WORK = $(BUILD)/deb
# Outside a git checkout, as in an unpacked archive, every file of the project counts.
LIST_DIST = if [ -e .git ]; then git ls-files -z; else find $(wildcard .ci .clang-* .gitignore LICENSE \
	Makefile *.md contrib docs man src tests) ! -type d -print0; fi
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || stat -c %Y Makefile)
# Debian's tools insist on an address. Whoever publishes the package sets these two.
DEBFULLNAME ?= The dmon authors
DEBEMAIL ?= dmon@example.org
MAINTAINER = $(DEBFULLNAME) <$(DEBEMAIL)>

.PHONY: install uninstall dist deb bundle

install: $(BUILD)/dmon
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/dmon"
	@set -e; for pair in $(DATA_FILES); do install -v -D -m 644 "$${pair%%:*}" "$(DESTDIR)$${pair#*:}"; done
	sed -i 's|^ExecStart=/usr/bin/|ExecStart=$(BINDIR)/|' \
		$(foreach unit,$(wildcard contrib/systemd/*.service),"$(DESTDIR)$(UNITDIR)/$(notdir $(unit))")

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/dmon"
	@set -e; for pair in $(DATA_FILES); do rm -vf "$(DESTDIR)$${pair#*:}"; done
	@set -e; for own in "$(DESTDIR)$(DOCDIR)/docs" "$(DESTDIR)$(DOCDIR)" "$(DESTDIR)$(DATADIR)/dmon" \
		"$(DESTDIR)$(UNITDIR)"/dmon-probe@*.d; do \
		[ ! -d "$$own" ] || rmdir --ignore-fail-on-non-empty "$$own"; done

# The same commit gives the same bytes.
dist:
	@mkdir -p $(BUILD)
	@$(LIST_DIST) >$(BUILD)/dist-files
	LC_ALL=C sort -z $(BUILD)/dist-files | tar -c -I 'gzip -n' -f $(BUILD)/$(DIST).tar.gz \
		--transform 's,^,$(DIST)/,S' --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
		--mtime=@$(SOURCE_DATE_EPOCH) --null -T -

# DT_RPATH, unlike the newer tag, also serves the libraries' own needs, and outranks LD_LIBRARY_PATH.
$(BUILD)/dmon-bundled: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -s -Wl,--disable-new-dtags,-rpath,'$$ORIGIN' -o $@ $^ $(LIBS)

bundle:
	@contrib/install-deps build bundle
	@$(SUBMAKE) $(BUILD)/dmon-bundled
	@[ "$(TRACE)" = 1 ] || echo "This bundle cannot trace: that needs clang and libbpf 1.0 here." >&2
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) contrib/bundle/pack $(BUILD)/dmon-bundled \
		$(BUILD)/$(DIST)-linux-$(firstword $(subst -, ,$(MACHINE))).tar.gz

# It is built from the archive, and with the distribution's flags in place of this make's.
deb: dist
	@contrib/install-deps build deb
	rm -rf $(DEB_WORK) && mkdir $(DEB_WORK)
	tar -x -C $(DEB_WORK) -f $(BUILD)/$(DIST).tar.gz
	cd $(DEB_WORK)/$(DIST) && cp -r contrib/debian . && \
		sed -i "s|@MAINTAINER@|$(MAINTAINER)|; s|@VERSION@|$(VERSION)|; s|@DATE@|$$(date -uR -d @$(SOURCE_DATE_EPOCH))|" \
			debian/control debian/changelog && \
		env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u CFLAGS -u CPPFLAGS -u LDFLAGS dpkg-buildpackage -b --no-sign
	cp $(DEB_WORK)/*_$(VERSION)_*.deb $(BUILD)/
