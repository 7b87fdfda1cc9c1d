AC_PREREQ([2.69])
AC_INIT([lull], [0.1.0])
AC_CONFIG_SRCDIR([lib/include/lull/lull.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing: install pkgconf])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install pkgconf])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR], [-Werror])])

dnl Everything that is missing is reported at once, by the name of its Debian package.
missing=
m4_define([LULL_MISSING], [missing="$missing $1"])

dnl LULL_LIBRARY(pkg-config module, Debian package, [if found], [if not, instead of stopping])
m4_define([LULL_LIBRARY], [
    AC_MSG_CHECKING([for $1])
    PKG_CHECK_EXISTS([$1],
        [AC_MSG_RESULT([yes]); $3],
        [AC_MSG_RESULT([no]); m4_default([$4], [LULL_MISSING([$2])])])])

dnl LULL_LINK(pkg-config module, Debian package): a library that liblull links.
m4_define([LULL_LINK], [LULL_LIBRARY([$1], [$2], [LULL_REQUIRES="$LULL_REQUIRES $1"])])

dnl LULL_OPTIONAL(NAME, pkg-config module, Debian package, what it is for)
m4_define([LULL_OPTIONAL], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $4])])
    AS_CASE([$with_$2],
        [no], [],
        [yes], [LULL_LINK([$2], [$3])],
        [LULL_LIBRARY([$2], [$3],
            [with_$2=yes; LULL_REQUIRES="$LULL_REQUIRES $2"],
            [with_$2=no; AC_MSG_WARN([$3 is missing: building without $4])])])
    AS_IF([test "$with_$2" = yes], [AC_DEFINE([HAVE_$1], [1], [Build $4.])])
    AM_CONDITIONAL([HAVE_$1], [test "$with_$2" = yes])])

AC_SUBST([LULL_REQUIRES])
LULL_LINK([libevent_extra libevent_core], [libevent-dev])
LULL_LINK([libnghttp2], [libnghttp2-dev])
dnl Distributions add this to older versions, with the fixes for floods that lull relies on.
saved_CPPFLAGS=$CPPFLAGS
AS_IF([$PKG_CONFIG --exists libnghttp2], [
    CPPFLAGS="$CPPFLAGS `$PKG_CONFIG --cflags libnghttp2`"
    AC_CHECK_DECL([nghttp2_option_set_max_continuations], [],
        [AC_MSG_ERROR([nghttp2 is too old: lull needs 1.61, or your system's security updates])],
        [[#include <nghttp2/nghttp2.h>]])])
CPPFLAGS=$saved_CPPFLAGS
LULL_LINK([libssl libcrypto], [libssl-dev])
LULL_LINK([zlib], [zlib1g-dev])
LULL_LIBRARY([libprotobuf-c], [libprotobuf-c-dev])
LULL_OPTIONAL([JANSSON], [jansson], [libjansson-dev], [discovery through etcd and Consul])
dnl Named as a module in lull.pc, libcurl would have `pkg-config --static` ask for a dozen more
dnl libraries, whose development files distributions do not install with it.
AC_SUBST([PC_REQUIRES], [$LULL_REQUIRES])
dnl Consul speaks JSON, so libcurl is of no use alone.
AS_IF([test "$with_jansson" = no], [
    AS_IF([test "$with_libcurl" = yes], [AC_MSG_ERROR([libcurl needs jansson (libjansson-dev)])])
    with_libcurl=no])
LULL_OPTIONAL([CURL], [libcurl], [libcurl4-openssl-dev], [discovery through Consul])
AS_IF([test "$with_libcurl" = yes], [AC_SUBST([PC_LIBS], [`$PKG_CONFIG --libs libcurl`])])

AC_ARG_VAR([PROTOC], [the protocol buffer compiler])
AC_PATH_PROG([PROTOC], [protoc])
AS_IF([test -z "$PROTOC"], [LULL_MISSING([protobuf-compiler])])
AC_ARG_VAR([PROTOC_GEN_C], [protobuf-c's plugin for protoc])
AC_PATH_PROG([PROTOC_GEN_C], [protoc-gen-c])
AS_IF([test -z "$PROTOC_GEN_C"], [LULL_MISSING([protobuf-c-compiler])])
PKG_CHECK_VAR([PROTO_INCLUDE], [protobuf], [includedir])
AS_IF([test ! -f "$PROTO_INCLUDE/google/protobuf/descriptor.proto"],
    [LULL_MISSING([libprotobuf-dev])])
AS_IF([test ! -f "$PROTO_INCLUDE/google/protobuf/compiler/plugin.proto"],
    [LULL_MISSING([libprotoc-dev])])

AS_IF([test -n "$missing"],
    [AC_MSG_ERROR([install these Debian packages, or your system's equivalents:$missing])])
PKG_CHECK_MODULES([DEPS], [$LULL_REQUIRES libprotobuf-c])
PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c])

dnl Only `make check` needs these.
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
AC_ARG_VAR([PYTHON], [the Python that runs the tests, with pytest, grpcio and h2])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

AC_CONFIG_FILES([Makefile lull.pc])
AC_CONFIG_FILES([rpcgen/builds/lull-config.cmake rpcgen/builds/lull-config-version.cmake])
AC_OUTPUT
