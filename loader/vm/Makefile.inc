libloader_a_SOURCES += \
	%D%/boot.c \
	%D%/initrd.c \
	%D%/link.h \
	%D%/log.c \
	%D%/machine.h \
	%D%/options.c \
	%D%/qemu.c \
	%D%/serve.c \
	%D%/vm.c \
	%D%/vm.h

# The guest's first process runs before any library can be reached.  It has a rule of its own
# because the user's CFLAGS, such as a sanitizer's, may rule out static linking.
VM_INIT_C = \
	$(srcdir)/%D%/guest/init.c \
	$(srcdir)/%D%/guest/machine.c \
	$(srcdir)/%D%/guest/relay.c
VM_INIT_H = $(srcdir)/%D%/guest/guest.h $(srcdir)/%D%/link.h $(srcdir)/common/terminal.h
vminitdir = $(bindir)
vminit_SCRIPTS = stap-vm-init
stap-vm-init: $(VM_INIT_C) $(VM_INIT_H)
	$(AM_V_CCLD)$(CC) $(AM_CPPFLAGS) $(AM_CFLAGS) -Os -fPIE -static-pie -s -o $@ $(VM_INIT_C)
EXTRA_DIST += $(VM_INIT_C) $(VM_INIT_H)
CLEANFILES += stap-vm-init

# The test builds an initrd, and looks for its first process beside itself.
check_PROGRAMS += testsuite/unit/vm
TESTS += testsuite/unit/vm
testsuite_unit_vm_SOURCES = testsuite/unit/vm.c
testsuite_unit_vm_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
EXTRA_testsuite_unit_vm_DEPENDENCIES = testsuite/unit/stap-vm-init
testsuite/unit/stap-vm-init: stap-vm-init
	@$(MKDIR_P) $(@D) && cp $< $@
CLEANFILES += testsuite/unit/stap-vm-init
