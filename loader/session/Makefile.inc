libloader_a_SOURCES += \
	%D%/detach.c \
	%D%/detach.h \
	%D%/report.c \
	%D%/report.h \
	%D%/services.c \
	%D%/services.h \
	%D%/session.c \
	%D%/session.h \
	%D%/signals.c \
	%D%/signals.h \
	%D%/stream.c \
	%D%/stream.h

check_PROGRAMS += testsuite/unit/loader
TESTS += testsuite/unit/loader
testsuite_unit_loader_SOURCES = testsuite/unit/loader.c testsuite/unit/seeded.h
testsuite_unit_loader_LDADD = $(ALL_LIBS) $(CMOCKA_LIBS)
