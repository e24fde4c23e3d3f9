libcommon_a_SOURCES += \
	%D%/format.c \
	%D%/histogram.c \
	%D%/sink.h \
	%D%/utf8.c

check_PROGRAMS += testsuite/unit/format testsuite/unit/functions testsuite/unit/marks
TESTS += testsuite/unit/format testsuite/unit/functions testsuite/unit/marks
testsuite_unit_format_SOURCES = testsuite/unit/format.c testsuite/unit/seeded.h
testsuite_unit_format_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)

# The runtime is compiled as the kernel is, where an unused parameter is no fault.
testsuite_unit_functions_SOURCES = \
	testsuite/unit/functions.c \
	runtime/data/string.c \
	runtime/functions/calendar.c \
	runtime/functions/float.c \
	runtime/functions/float_text.c
testsuite_unit_functions_CFLAGS = $(AM_CFLAGS) -I$(srcdir)/runtime -Wno-unused-parameter
testsuite_unit_functions_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS) -lm

testsuite_unit_marks_SOURCES = testsuite/unit/marks.c runtime/data/marks.c runtime/data/string.c
testsuite_unit_marks_CFLAGS = $(testsuite_unit_functions_CFLAGS)
testsuite_unit_marks_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
