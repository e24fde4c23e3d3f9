noinst_LIBRARIES += libprofile.a
libprofile_a_SOURCES = \
	%D%/diff.c \
	%D%/flame.c \
	%D%/folded.c \
	%D%/keys.c \
	%D%/keys.h \
	%D%/pprof.c \
	%D%/profile.c \
	%D%/profile.h \
	%D%/render.h \
	%D%/report.c \
	%D%/saved.c \
	%D%/tally.c

# The assembler takes this in, so the compiler's list of dependencies lacks it.
%D%/flame.$(OBJEXT): $(srcdir)/%D%/flame.js

bin_PROGRAMS += stap-profile
stap_profile_SOURCES = \
	%D%/collect.c \
	%D%/collect.h \
	%D%/events.c \
	%D%/events.h \
	%D%/flags.c \
	%D%/main.c \
	%D%/profiler.h \
	%D%/sampling.c \
	%D%/steering.c
stap_profile_LDADD = libprofile.a libtools.a $(ALL_LIBS)

check_PROGRAMS += testsuite/unit/profile
TESTS += testsuite/unit/profile
testsuite_unit_profile_SOURCES = testsuite/unit/profile.c
testsuite_unit_profile_LDADD = libprofile.a $(ALL_LIBS) $(CMOCKA_LIBS)
