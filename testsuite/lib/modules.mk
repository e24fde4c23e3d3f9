# Builds each testsuite/modules/NAME.c into the current folder, for the kernel RELEASE.
SOURCES = $(filter-out $(if $(CONFIG_X86_64),,%/spile_nmi.c),$(wildcard $(TESTSUITE)/modules/*.[ch]))

include /lib/modules/$(RELEASE)/build/.config
toolchain := $(if $(CONFIG_CC_IS_CLANG),LLVM=1,CC=gcc CROSS_COMPILE=$(MACHINE)-linux-gnu-) \
	ARCH=$(if $(CONFIG_ARM64),arm64,x86_64)

built: $(SOURCES)
	rm -f ./*.[ch]
	ln -s $(SOURCES) .
	echo 'obj-m := $(patsubst %.c,%.o,$(notdir $(filter %.c,$(SOURCES))))' >Kbuild
	echo 'ccflags-y := -g -std=gnu11 -Wno-declaration-after-statement -I$(CURDIR)' >>Kbuild
	$(MAKE) -C /lib/modules/$(RELEASE)/build M=$(CURDIR) $(toolchain) \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules
	touch $@
