AC_INIT([spile], [0.1])
AC_CONFIG_SRCDIR([translator/syntax/tree.h])
AC_CONFIG_AUX_DIR([aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl SPILE_MISSING(WHAT, DEBIAN-PACKAGE): all that is missing is named at once, at the end.
AC_DEFUN([SPILE_MISSING], [missing="$missing
  $1 (Debian: $2)"
packages="$packages $2"])

dnl SPILE_LIBRARY(VARIABLE, PKG-CONFIG-NAME, HEADER, LIBRARY, DEBIAN-PACKAGE)
dnl Adds to VARIABLE_LIBS.  pkg-config is asked first, but is not needed.
AC_DEFUN([SPILE_LIBRARY], [
AS_IF([test -n "$PKG_CONFIG" && "$PKG_CONFIG" --exists $2],
	[CPPFLAGS="$CPPFLAGS `"$PKG_CONFIG" --cflags $2`"
	 $1_LIBS="$$1_LIBS `"$PKG_CONFIG" --libs $2`"],
	[$1_LIBS="$$1_LIBS -l$4"])
AC_CHECK_HEADER([$3], [], [SPILE_MISSING([$2], [$5])])
AC_SUBST([$1_LIBS])])

AC_CANONICAL_HOST
AS_CASE([$host_cpu], [x86_64], [CPU=x86_64], [aarch64], [CPU=arm64],
	[AC_MSG_ERROR([spile runs on x86_64 and arm64, and not on $host_cpu])])
AC_SUBST([CPU])

missing= packages=
AC_CHECK_PROGS([any_compiler], [gcc cc clang])
AS_IF([test -z "$CC$any_compiler"],
	[AC_MSG_ERROR([there is no C compiler (Debian: apt install gcc libc6-dev)])])
AC_PROG_CC
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_ARG_VAR([PKG_CONFIG], [path of pkg-config])
AC_PATH_TOOL([PKG_CONFIG], [pkg-config])

AC_PROG_YACC
AC_PROG_LEX([noyywrap])
AS_CASE([$YACC], [*bison*], [], [SPILE_MISSING([bison], [bison])])
AS_CASE([$LEX], [*flex*], [], [SPILE_MISSING([flex], [flex])])

AC_ARG_VAR([CLANG], [the clang that compiles the library for BPF])
AC_CHECK_PROGS([CLANG], [clang])
AS_IF([test -z "$CLANG"], [SPILE_MISSING([clang], [clang])])

ELF_LIBS= DW_LIBS= BPF_LIBS= ZYDIS_LIBS= MNL_LIBS= NETTLE_LIBS= COMPRESSION_LIBS=
SPILE_LIBRARY([ELF], [libelf], [gelf.h], [elf], [libelf-dev])
SPILE_LIBRARY([DW], [libdw], [elfutils/libdwfl.h], [dw], [libdw-dev])
SPILE_LIBRARY([BPF], [libbpf], [bpf/btf.h], [bpf], [libbpf-dev])
SPILE_LIBRARY([ZYDIS], [zydis], [Zydis/Zydis.h], [Zydis], [libzydis-dev])
SPILE_LIBRARY([MNL], [libmnl], [libmnl/libmnl.h], [mnl], [libmnl-dev])
SPILE_LIBRARY([NETTLE], [nettle], [nettle/sha2.h], [nettle], [nettle-dev])
SPILE_LIBRARY([COMPRESSION], [liblz4], [lz4.h], [lz4], [liblz4-dev])
SPILE_LIBRARY([COMPRESSION], [libzstd], [zstd.h], [zstd], [libzstd-dev])
SPILE_LIBRARY([COMPRESSION], [liblzma], [lzma.h], [lzma], [liblzma-dev])
SPILE_LIBRARY([COMPRESSION], [zlib], [zlib.h], [z], [zlib1g-dev])

dnl A static library, so a program takes in only what it calls.
AC_CHECK_HEADER([libiberty/demangle.h], [LIBS="-liberty $LIBS"],
	[SPILE_MISSING([libiberty], [libiberty-dev])])

dnl Not linked: staprun loads it for --metrics.
AC_CHECK_HEADER([microhttpd.h], [], [SPILE_MISSING([libmicrohttpd], [libmicrohttpd-dev])])
AC_SEARCH_LIBS([dlopen], [dl])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([spile needs these, which were not found:$missing
On Debian: apt install$packages])])

dnl Only "make check" needs these.
AC_CHECK_HEADER([cmocka.h], [], [SPILE_MISSING([cmocka], [libcmocka-dev])], [
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
])
AC_SUBST([CMOCKA_LIBS], [-lcmocka])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$ac_cv_header_cmocka_h" = yes])
AC_ARG_VAR([CHECK_CASES], [the cases that "make check" runs, as AREA/TOPIC; by default, all])
AC_CHECK_PROG([have_dejagnu], [runtest], [yes], [no])
AS_IF([test "$have_dejagnu" = no], [SPILE_MISSING([DejaGnu], [dejagnu])])
AS_IF([test -n "$missing"], [AC_MSG_WARN(["make check" leaves tests out without these, which were not found:$missing
On Debian: apt install$packages])])

dnl A newer compiler's warnings should not stop a user's build.
AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [stop at warnings (the default in a git clone)])], [],
	[AS_IF([test -e "$srcdir/.git"], [enable_werror=yes])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

dnl ./dev static gives this, with the libraries that it needs.
AC_ARG_ENABLE([one-file],
	[AS_HELP_STRING([--enable-one-file], [for "make one-file", which ./dev static runs])])
AS_IF([test "$enable_one_file" = yes], [one_file=1], [one_file=0])
AC_DEFINE_UNQUOTED([ONE_FILE], [$one_file], [1 if all of spile is linked into one static file.])
AM_CONDITIONAL([ONE_FILE], [test $one_file = 1])
AC_CHECK_TOOL([OBJCOPY], [objcopy])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
