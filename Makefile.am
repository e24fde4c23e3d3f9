# Each folder lists its own files in its Makefile.inc.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(builddir) -I$(srcdir)/runtime/include \
	-DBINDIR='"$(bindir)"' -DPKGDATADIR='"$(pkgdatadir)"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Werror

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
	$(DW_LIBS) $(ELF_LIBS) $(BPF_LIBS) $(MNL_LIBS) $(COMPRESSION_LIBS) -pthread

include common/Makefile.inc
include runtime/format/Makefile.inc
include translator/build/Makefile.inc
include translator/debuginfo/Makefile.inc
include translator/driver/Makefile.inc
include translator/emit/Makefile.inc
include translator/passes/Makefile.inc
include translator/providers/kernel/Makefile.inc
include translator/providers/Makefile.inc
include translator/regex/Makefile.inc
include translator/support/Makefile.inc
include translator/syntax/Makefile.inc
include translator/values/Makefile.inc
include loader/Makefile.inc
include loader/vm/Makefile.inc
include testsuite/Makefile.inc

# Lets the programs run from where they were built: see common/places.c.
all-local:
	@test -e spile-data || $(LN_S) '$(abs_srcdir)' spile-data
CLEANFILES += spile-data
