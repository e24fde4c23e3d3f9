libtranslator_a_SOURCES += \
	%D%/check.c \
	%D%/dump.c \
	%D%/ir.c \
	%D%/ir.h \
	%D%/needs.c \
	%D%/needs.h \
	%D%/operations.def \
	%D%/propagate.c \
	%D%/searches.c \
	%D%/searches.h \
	%D%/sharing.h \
	%D%/split.c \
	%D%/simplify.c \
	%D%/sites.c

check_PROGRAMS += testsuite/unit/ir
TESTS += testsuite/unit/ir
testsuite_unit_ir_SOURCES = testsuite/unit/ir.c
testsuite_unit_ir_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
