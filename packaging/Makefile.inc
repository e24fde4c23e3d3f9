# Bash completion and the systemd unit.  "make install" can be given other folders for them.
completiondir = $(datadir)/bash-completion/completions
systemdunitdir = $(prefix)/lib/systemd/system
confdir = $(sysconfdir)/spile

# The file itself is staprun's, since that is installed even where the others are not.
COMPLETION_LINKS = spile stap stap-profile stap-record
fill_in = sed -e 's|@bindir[@]|$(bindir)|g' -e 's|@confdir[@]|$(confdir)|g' \
	-e 's|@pkglibexecdir[@]|$(pkglibexecdir)|g'

# What ./dev static has made, if anything, is installed for --remote to send.
STATIC_FILES ?= $(srcdir)/build/static

.PHONY: install-packaging uninstall-packaging
install-packaging:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)' '$(DESTDIR)$(systemdunitdir)' \
		'$(DESTDIR)$(pkglibexecdir)' '$(DESTDIR)$(confdir)'
	$(INSTALL_DATA) '$(srcdir)/%D%/completion.bash' '$(DESTDIR)$(completiondir)/staprun'
	for name in $(COMPLETION_LINKS); do \
		$(LN_S) -f staprun '$(DESTDIR)$(completiondir)'/$$name || exit; \
	done
	$(fill_in) '$(srcdir)/%D%/spile@.service.in' >'$(DESTDIR)$(systemdunitdir)/spile@.service'
	$(fill_in) '$(srcdir)/%D%/service.in' >'$(DESTDIR)$(pkglibexecdir)/service'
	chmod 644 '$(DESTDIR)$(systemdunitdir)/spile@.service'
	chmod 755 '$(DESTDIR)$(pkglibexecdir)/service'
	rm -rf '$(DESTDIR)$(pkglibexecdir)/static'
	for file in '$(STATIC_FILES)'/*/spile; do \
		test -f "$$file" || continue; \
		from=$${file%/*}; to='$(DESTDIR)$(pkglibexecdir)'/static/$${from##*/}; \
		$(INSTALL_SCRIPT) -D -t "$$to" "$$file" && \
		$(INSTALL_DATA) "$$file.sha256" "$$from/NOTICES" "$$to" || exit; \
	done

uninstall-packaging:
	rm -rf '$(DESTDIR)$(pkglibexecdir)/static'
	for name in staprun $(COMPLETION_LINKS); do rm -f '$(DESTDIR)$(completiondir)'/$$name; done
	rm -f '$(DESTDIR)$(systemdunitdir)/spile@.service' '$(DESTDIR)$(pkglibexecdir)/service'
	rmdir '$(DESTDIR)$(pkglibexecdir)' '$(DESTDIR)$(confdir)' 2>/dev/null || true

installcheck-local:
	'$(srcdir)/testsuite/packaging/installed' '$(DESTDIR)$(bindir)'
