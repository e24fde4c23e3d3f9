# Builds each testsuite/modules/NAME.c into the current folder, for the kernel RELEASE.
SOURCES = $(wildcard $(TESTSUITE)/modules/*.[ch])

built: $(SOURCES)
	rm -f ./*.[ch]
	ln -s $(SOURCES) .
	echo 'obj-m := $(patsubst %.c,%.o,$(notdir $(filter %.c,$(SOURCES))))' >Kbuild
	echo 'ccflags-y := -g -I$(CURDIR)' >>Kbuild
	$(MAKE) -C /lib/modules/$(RELEASE)/build M=$(CURDIR) CONFIG_DEBUG_INFO_BTF_MODULES= modules
	touch $@
