# These two pages are written from the comments in the tapsets.  It takes a moment, so they are
# written on every build, and need no list of the files.
TAPSET_PAGES = man/stapfuncs.3stap man/stapaliases.3stap
CLEANFILES += $(TAPSET_PAGES)
man3stapdir = $(mandir)/man3
nodist_man3stap_DATA = $(TAPSET_PAGES)

.PHONY: tapsets-may-have-changed
tapsets-may-have-changed:

man/stapfuncs.3stap: tapsets-may-have-changed
	@$(MKDIR_P) man && '$(srcdir)/scripts/tapset-manual' functions '$(srcdir)/tapsets' >$@

man/stapaliases.3stap: tapsets-may-have-changed
	@$(MKDIR_P) man && '$(srcdir)/scripts/tapset-manual' aliases '$(srcdir)/tapsets' >$@

# Each tool has a page, which is written from its script.
.PHONY: tool-pages install-tool-pages uninstall-tool-pages clean-tool-pages
tool-pages:
	@rm -rf man/tools && '$(srcdir)/scripts/tool-manual' '$(srcdir)/examples' man/tools

install-tool-pages: tool-pages
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man1'
	$(INSTALL_DATA) man/tools/*.1 '$(DESTDIR)$(mandir)/man1'

uninstall-tool-pages: tool-pages
	for page in man/tools/*.1; do rm -f '$(DESTDIR)$(mandir)'/man1/"$${page##*/}"; done

clean-tool-pages:
	rm -rf man/tools
