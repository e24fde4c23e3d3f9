libhosts_a_SOURCES += \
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

# The test builds an initrd, and looks for its first process beside itself.
check_PROGRAMS += testsuite/unit/vm
TESTS += testsuite/unit/vm
testsuite_unit_vm_SOURCES = testsuite/unit/vm.c
testsuite_unit_vm_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
EXTRA_testsuite_unit_vm_DEPENDENCIES = testsuite/unit/stap-vm-init
testsuite/unit/stap-vm-init: stap-vm-init
	@$(MKDIR_P) $(@D) && cp $< $@
CLEANFILES += testsuite/unit/stap-vm-init
