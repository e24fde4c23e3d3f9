libtranslator_a_SOURCES += \
	%D%/compile.c \
	%D%/parse.c \
	%D%/pattern.h \
	%D%/regex.h

check_PROGRAMS += testsuite/unit/regex
TESTS += testsuite/unit/regex
testsuite_unit_regex_SOURCES = testsuite/unit/regex.c runtime/functions/regex_search.c
testsuite_unit_regex_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
