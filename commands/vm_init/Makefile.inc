# The guest's first process runs before any library can be reached.  It has a rule of its own
# because the user's CFLAGS, such as a sanitizer's, may rule out static linking.
VM_INIT_C = \
	$(srcdir)/%D%/init.c \
	$(srcdir)/%D%/machine.c \
	$(srcdir)/%D%/relay.c
VM_INIT_H = $(srcdir)/%D%/guest.h $(srcdir)/hosts/vm/link.h $(srcdir)/common/system/terminal.h
vminitdir = $(bindir)
vminit_SCRIPTS = stap-vm-init
stap-vm-init: $(VM_INIT_C) $(VM_INIT_H)
	$(AM_V_CCLD)$(CC) $(AM_CPPFLAGS) $(AM_CFLAGS) -Os -fPIE -static-pie -s -o $@ $(VM_INIT_C)
EXTRA_DIST += $(VM_INIT_C) $(VM_INIT_H)
CLEANFILES += stap-vm-init
