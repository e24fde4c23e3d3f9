# Each folder lists its own files in its Makefile.inc.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(builddir) -I$(srcdir)/runtime/include \
	-DBINDIR='"$(bindir)"' -DPKGDATADIR='"$(pkgdatadir)"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(WERROR)

bin_PROGRAMS =
check_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
noinst_LIBRARIES = libcommon.a libtranslator.a libloader.a
libcommon_a_SOURCES =
libtranslator_a_SOURCES =
libloader_a_SOURCES =

# What a program or a unit test links.
ALL_LIBS = libtranslator.a libloader.a libcommon.a \
	$(BPF_LIBS) $(DW_LIBS) $(ELF_LIBS) $(ZYDIS_LIBS) $(MNL_LIBS) $(NETTLE_LIBS) \
	$(COMPRESSION_LIBS) -lpthread

include common/Makefile.inc
include runtime/format/Makefile.inc
include translator/backends/c/Makefile.inc
include translator/build/Makefile.inc
include translator/debuginfo/Makefile.inc
include translator/driver/Makefile.inc
include translator/ir/Makefile.inc
include translator/lower/Makefile.inc
include translator/passes/Makefile.inc
include translator/providers/kernel/Makefile.inc
include translator/providers/Makefile.inc
include translator/regex/Makefile.inc
include translator/support/Makefile.inc
include translator/syntax/Makefile.inc
include translator/values/Makefile.inc
include loader/Makefile.inc
include loader/remote/Makefile.inc
include loader/symbols/Makefile.inc
include loader/vm/Makefile.inc
include tools/common/Makefile.inc
include tools/record/Makefile.inc
include tools/profile/Makefile.inc
include man/Makefile.inc
include packaging/Makefile.inc
include tapsets/Makefile.inc
include testsuite/Makefile.inc

# Lets the programs run from where they were built: see common/places.c.
all-local:
	@test -e spile-data || $(LN_S) '$(abs_srcdir)' spile-data
CLEANFILES += spile-data

# These folders are installed and distributed whole, so a new file in them needs no listing.
DATA_FOLDERS = examples runtime tapsets
SOURCE_FOLDERS = $(DATA_FOLDERS) .ci bench common debian docs loader man packaging scripts testsuite \
	tools translator
LOOSE_FILES = .clang-format .clang-tidy .gitignore *.md dev

# Lists the files under the folders in $$folders, but for what a build in the source tree leaves.
list_sources = (cd '$(srcdir)' && find $$folders -type d \( -name .deps -o -name __pycache__ \
	-o -path testsuite/bin -o -path testsuite/fixtures -o -path testsuite/work \
	-o -path 'testsuite/modules/*' -o -path 'debian/*' ! -name source \) -prune -o -type f \
	! -name '*.o' ! -name '*~' ! -name .dirstamp ! -name '*.log' ! -name '*.sum' ! -name '*.trs' \
	! -name '*.substvars' ! -name '*debhelper*' ! -path debian/files \
	\( ! -name '*.ko' -o -path 'testsuite/*' \) -print | \
	grep -vxF $(addprefix -e ,$(check_PROGRAMS) $(noinst_PROGRAMS) $(CLEANFILES)))

# Every file of the runtime is compiled, so none may be left from an older version.  The other
# folders may also hold the user's files.
install-data-local: install-packaging
	rm -rf "$(DESTDIR)$(pkgdatadir)/runtime"
	$(AM_V_at)folders='$(DATA_FOLDERS)'; $(list_sources) | grep -v '/Makefile\.inc$$' | \
	while read -r file; do \
		read -r first <"$(srcdir)/$$file"; \
		case $$first in \
		'#!/bin/'*) $(INSTALL_SCRIPT) -D "$(srcdir)/$$file" "$(DESTDIR)$(pkgdatadir)/$$file" ;; \
		*) $(INSTALL_DATA) -D "$(srcdir)/$$file" "$(DESTDIR)$(pkgdatadir)/$$file" ;; \
		esac || exit; \
	done
	$(AM_V_at)for page in '$(srcdir)'/man/*.[1-8] '$(srcdir)'/man/*.[1-8]stap; do \
		test -f "$$page" || continue; \
		section=$${page##*.}; \
		$(INSTALL_DATA) -D -t "$(DESTDIR)$(mandir)/man$${section%stap}" "$$page" || exit; \
	done

uninstall-local: uninstall-packaging
	$(AM_V_at)folders='$(DATA_FOLDERS)'; $(list_sources) | \
	while read -r file; do rm -f "$(DESTDIR)$(pkgdatadir)/$$file"; done
	test ! -d "$(DESTDIR)$(pkgdatadir)" || find "$(DESTDIR)$(pkgdatadir)" -type d -empty -delete
	$(AM_V_at)for page in '$(srcdir)'/man/*.[1-8] '$(srcdir)'/man/*.[1-8]stap; do \
		section=$${page##*.}; \
		rm -f "$(DESTDIR)$(mandir)/man$${section%stap}/$${page##*/}"; \
	done

dist-hook:
	$(AM_V_at)folders='$(SOURCE_FOLDERS) $(LOOSE_FILES)'; $(list_sources) | \
	tar -cf - -C '$(srcdir)' -T - | tar -xf - -C '$(distdir)' --skip-old-files

# An archive is checked for being whole, which does not take the whole testsuite.
AM_DISTCHECK_CONFIGURE_FLAGS = CHECK_CASES='syntax/items cli/help'

# Without cmocka, "make check" goes on to the cases.
if !HAVE_CMOCKA
AM_MAKEFLAGS = check_PROGRAMS= TESTS=
endif
