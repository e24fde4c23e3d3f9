noinst_PROGRAMS = %D%/supervise
%C%_supervise_SOURCES = %D%/lib/reports.c %D%/lib/reports.h %D%/lib/supervise.c
%C%_supervise_LDADD = libcommon.a

check-local:
if !HAVE_CMOCKA
	@echo 'Left out: the unit tests, which need cmocka (Debian: libcmocka-dev, then configure).'
endif
	@'$(srcdir)/%D%/check' . $(CHECK_CASES)

check-units: $(check_PROGRAMS)
	@$(MAKE) $(AM_MAKEFLAGS) check-TESTS
.PHONY: check-units

clean-local: clean-tool-pages
	cd %D% && rm -rf bin fixtures modules/*/ work spile.log spile.sum
