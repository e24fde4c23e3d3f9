# The system calls' aliases and tables are written into the source tree, as configure is, because
# the programs read tapsets/ and runtime/ there when they run in place.  An archive holds them; git
# does not.  Writing them takes a moment, so it is done on every build.
BUILT_SOURCES += syscall-tables

.PHONY: syscall-tables
syscall-tables:
	@'$(srcdir)/%D%/syscalls/generate'

$(TAPSET_PAGES): | syscall-tables

maintainer-clean-local:
	cd '$(srcdir)' && rm -rf %D%/syscalls/aliases runtime/providers/syscall_calls.def \
		runtime/arch/*/cpu/syscall_*.def common/target/arch/*/syscall_*.def
