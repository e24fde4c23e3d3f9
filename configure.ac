AC_INIT([spile], [0.1])
AC_CONFIG_SRCDIR([translator/syntax/tree.h])
AC_CONFIG_AUX_DIR([aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
: "${AR_FLAGS=cr}"
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_YACC
AC_PROG_LEX([noyywrap])
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([ELF], [libelf])
PKG_CHECK_MODULES([DW], [libdw])
PKG_CHECK_MODULES([BPF], [libbpf])
PKG_CHECK_MODULES([MNL], [libmnl])
PKG_CHECK_MODULES([COMPRESSION], [liblz4 libzstd liblzma zlib])
PKG_CHECK_MODULES([CMOCKA], [cmocka])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
