bin_PROGRAMS += stap-record
stap_record_SOURCES = \
	%D%/callstacks.c \
	%D%/callstacks.h \
	%D%/ctf.c \
	%D%/ctf.h \
	%D%/ctf_metadata.c \
	%D%/folder.c \
	%D%/folder.h \
	%D%/history.c \
	%D%/history.h \
	%D%/main.c \
	%D%/perfetto.c \
	%D%/recorder.c \
	%D%/recorder.h \
	%D%/schema.c \
	%D%/schema.h \
	%D%/series.c \
	%D%/summary.c \
	%D%/writer.h
stap_record_LDADD = libtools.a $(ALL_LIBS)

check_PROGRAMS += testsuite/unit/ctf
TESTS += testsuite/unit/ctf
testsuite_unit_ctf_SOURCES = testsuite/unit/ctf.c %D%/ctf.c %D%/ctf_metadata.c %D%/series.c
testsuite_unit_ctf_LDADD = libcommon.a $(NETTLE_LIBS) $(CMOCKA_LIBS)
