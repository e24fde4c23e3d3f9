libtranslator_a_SOURCES += \
	%D%/c.c \
	%D%/c.h \
	%D%/embedded.c \
	%D%/globals.c \
	%D%/lookups.c \
	%D%/operations.c \
	%D%/printer.h \
	%D%/records.c \
	%D%/routines.c \
	%D%/tables.c \
	%D%/writer.c
