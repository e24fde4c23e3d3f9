# The system calls' aliases and tables are written into the source tree, as configure is, because
# the programs read tapsets/ and runtime/ there when they run in place.  An archive holds them; git
# does not.  Writing them takes a moment, so it is done on every build.
BUILT_SOURCES += syscall-tables

.PHONY: syscall-tables
syscall-tables:
	@'$(srcdir)/%D%/syscalls/generate'

common/target/arch/x86_64/constants.$(OBJEXT) translator/providers/kernel/syscall.$(OBJEXT) \
translator/providers/kernel/syscall_variables.$(OBJEXT) $(TAPSET_PAGES): | syscall-tables

maintainer-clean-local:
	cd '$(srcdir)' && rm -rf %D%/syscalls/aliases runtime/providers/arch/*/syscall*.def \
		translator/providers/kernel/syscall_variables.def
