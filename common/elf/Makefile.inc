libcommon_a_SOURCES += \
	%D%/demangle.c \
	%D%/demangle.h \
	%D%/dwarf_package.c \
	%D%/dwarf_package.h \
	%D%/elf_data.c \
	%D%/elf_data.h \
	%D%/elf_program.c \
	%D%/elf_program.h \
	%D%/elf_symbols.c \
	%D%/elf_symbols.h \
	%D%/go_table.c \
	%D%/go_table.h \
	%D%/hotspot.c \
	%D%/hotspot.h \
	%D%/identity.c \
	%D%/identity.h
