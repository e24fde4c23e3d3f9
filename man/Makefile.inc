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
