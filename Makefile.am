# Each folder lists its own files in its Makefile.inc.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(builddir) -I$(srcdir)/runtime/include \
	-I$(srcdir)/runtime/arch/$(CPU) -DOWN_CPU='"$(CPU)"' \
	-DBINDIR='"$(bindir)"' -DPKGDATADIR='"$(pkgdatadir)"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(WERROR)

bin_PROGRAMS =
check_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
noinst_LIBRARIES = libcommon.a libtranslator.a libloader.a libhosts.a
libcommon_a_SOURCES =
libtranslator_a_SOURCES =
libloader_a_SOURCES =
libhosts_a_SOURCES =

# What a program or a unit test links.
ALL_LIBS = libhosts.a libtranslator.a libloader.a libcommon.a \
	$(BPF_LIBS) $(DW_LIBS) $(ELF_LIBS) $(ZYDIS_LIBS) $(MNL_LIBS) $(NETTLE_LIBS) \
	$(COMPRESSION_LIBS) -lpthread

include runtime/format/Makefile.inc
include runtime/bpf/Makefile.inc
include common/base/Makefile.inc
include common/text/Makefile.inc
include common/files/Makefile.inc
include common/system/Makefile.inc
include common/formats/Makefile.inc
include common/target/Makefile.inc
include common/elf/Makefile.inc
include common/locate/Makefile.inc
include translator/support/Makefile.inc
include translator/syntax/Makefile.inc
include translator/regex/Makefile.inc
include translator/ir/Makefile.inc
include translator/debuginfo/Makefile.inc
include translator/unit/Makefile.inc
include translator/providers/Makefile.inc
include translator/providers/kernel/Makefile.inc
include translator/library/Makefile.inc
include translator/names/Makefile.inc
include translator/values/Makefile.inc
include translator/expand/Makefile.inc
include translator/typing/Makefile.inc
include translator/analysis/Makefile.inc
include translator/lower/Makefile.inc
include translator/passes/Makefile.inc
include translator/backends/c/Makefile.inc
include translator/bytecode/Makefile.inc
include translator/backends/bpf/Makefile.inc
include translator/build/Makefile.inc
include loader/records/Makefile.inc
include loader/process/Makefile.inc
include loader/program/Makefile.inc
include loader/backends/module/Makefile.inc
include loader/backends/bpf/Makefile.inc
include loader/backends/Makefile.inc
include loader/symbols/Makefile.inc
include loader/session/Makefile.inc
include loader/services/Makefile.inc
include loader/output/Makefile.inc
include loader/metrics/Makefile.inc
include loader/monitor/Makefile.inc
include hosts/local/Makefile.inc
include hosts/vm/Makefile.inc
include hosts/remote/Makefile.inc
include jobs/Makefile.inc
include commands/stap/Makefile.inc
include commands/staprun/Makefile.inc
include commands/merge/Makefile.inc
include commands/agent/Makefile.inc
include commands/vm_init/Makefile.inc
include commands/tool/Makefile.inc
include commands/profile/Makefile.inc
include commands/record/Makefile.inc
include commands/spile/Makefile.inc
include man/Makefile.inc
include packaging/Makefile.inc
include tapsets/Makefile.inc
include testsuite/Makefile.inc

# Lets the programs run from where they were built: see common/files/own_files.c.
all-local: tool-pages
	@test -e spile-data || $(LN_S) '$(abs_srcdir)' spile-data
CLEANFILES += spile-data

# These folders are installed and distributed whole, so a new file in them needs no listing.
DATA_FOLDERS = examples runtime tapsets
SOURCE_FOLDERS = $(DATA_FOLDERS) .ci bench commands common debian docs hosts jobs loader man \
	packaging scripts testsuite translator
LOOSE_FILES = .clang-format .clang-tidy .gitignore *.md dev

# Lists the files under the folders in $$folders, but for what a build in the source tree leaves.
list_sources = (cd '$(srcdir)' && find $$folders -type d \( -name .deps -o -name __pycache__ \
	-o -path testsuite/bin -o -path testsuite/fixtures -o -path testsuite/work \
	-o -path man/tools -o -path 'testsuite/modules/*' -o -path 'debian/*' ! -name source \) -prune -o -type f \
	! -name '*.o' ! -name '*~' ! -name .dirstamp ! -name '*.log' ! -name '*.sum' ! -name '*.trs' \
	! -name '*.substvars' ! -name '*debhelper*' ! -path debian/files \
	\( ! -name '*.ko' -o -path 'testsuite/*' \) -print | \
	grep -vxF $(addprefix -e ,$(check_PROGRAMS) $(noinst_PROGRAMS) $(CLEANFILES)))

# Every file of the runtime is compiled, so none may be left from an older version.  The other
# folders may also hold the user's files.
install-data-local: install-packaging install-tool-pages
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

uninstall-local: uninstall-packaging uninstall-tool-pages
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
