libloader_a_SOURCES += \
	%D%/frames.c \
	%D%/generated.c \
	%D%/generated.h \
	%D%/go.c \
	%D%/interpreters.c \
	%D%/java.c \
	%D%/libraries.c \
	%D%/libraries.h \
	%D%/lines.c \
	%D%/names.c \
	%D%/object.c \
	%D%/object.h \
	%D%/python.c \
	%D%/symboliser.c \
	%D%/symboliser.h \
	%D%/v8.c

check_PROGRAMS += testsuite/unit/symbols
TESTS += testsuite/unit/symbols
testsuite_unit_symbols_SOURCES = testsuite/unit/symbols.c runtime/symbols/bare.c
testsuite_unit_symbols_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/runtime
testsuite_unit_symbols_CFLAGS = $(AM_CFLAGS) -Wno-unused-parameter
testsuite_unit_symbols_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
