libtranslator_a_SOURCES += \
	%D%/arch.c \
	%D%/arch.h \
	%D%/arch/arm64/abi.c \
	%D%/arch/arm64/code.c \
	%D%/arch/arm64/code.h \
	%D%/arch/x86_64/abi.c \
	%D%/arch/x86_64/code.c \
	%D%/arch/x86_64/code.h \
	%D%/arch/x86_64/results.c \
	%D%/btf.c \
	%D%/btf.h \
	%D%/calls.c \
	%D%/code.h \
	%D%/debuginfo.c \
	%D%/debuginfo.h \
	%D%/dwarf.h \
	%D%/dwarf_die.c \
	%D%/dwarf_index.c \
	%D%/dwarf_lines.c \
	%D%/dwarf_location.c \
	%D%/dwarf_open.c \
	%D%/dwarf_reader.h \
	%D%/dwarf_scan.c \
	%D%/dwarf_types.c \
	%D%/dwarf_variables.c \
	%D%/elf_file.c \
	%D%/elf_file.h \
	%D%/extents.c \
	%D%/flat_image.c \
	%D%/flow.c \
	%D%/go.c \
	%D%/headers.c \
	%D%/indirect.c \
	%D%/kallsyms.c \
	%D%/load.c \
	%D%/object.h \
	%D%/pack.c \
	%D%/pack.h \
	%D%/plt.c \
	%D%/sites.c \
	%D%/sites.h \
	%D%/spec.c \
	%D%/spec.h \
	%D%/symbols.c \
	%D%/symbols.h \
	%D%/terms.c \
	%D%/terms.h \
	%D%/thread_locals.c \
	%D%/tracepoints.c \
	%D%/type_reader.h \
	%D%/types.c \
	%D%/types.h \
	%D%/variables.c \
	%D%/variables.h

check_PROGRAMS += testsuite/unit/layouts
TESTS += testsuite/unit/layouts
testsuite_unit_layouts_SOURCES = testsuite/unit/layouts.c
testsuite_unit_layouts_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)

check_PROGRAMS += testsuite/unit/btf
TESTS += testsuite/unit/btf
testsuite_unit_btf_SOURCES = testsuite/unit/btf.c
testsuite_unit_btf_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
