noinst_PROGRAMS = %D%/supervise
%C%_supervise_SOURCES = %D%/lib/supervise.c
%C%_supervise_LDADD = libcommon.a

check-local:
	$(srcdir)/%D%/run .

check-units: $(check_PROGRAMS)
	@$(MAKE) $(AM_MAKEFLAGS) check-TESTS
.PHONY: check-units

clean-local:
	cd %D% && rm -rf bin fixtures modules/*/ work spile.log spile.sum

EXTRA_DIST += %D%/run scripts bench dev

dist-hook:
	cd $(srcdir) && find %D% -type f ! -path '%D%/work/*' ! -path '%D%/bin/*' \
		! -path '%D%/modules/*/*' ! -path '%D%/fixtures/*' ! -path '*/.d*' \
		! -name '*.o' ! -name '*.log' ! -name '*.sum' ! -name '*.trs' \
		\( -name '*.*' -o -path '%D%/fuzz/*' -o -path '%D%/record/format-*' \) | tar -cT - | tar -xC $(abs_builddir)/$(distdir)
