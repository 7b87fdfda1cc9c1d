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

PKG_CHECK_MODULES([DEPS], [libevent_core libevent_extra libnghttp2 libprotobuf-c openssl zlib jansson libcurl])
PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c])
PKG_CHECK_MODULES([CHECK], [check])
AC_PATH_PROG([PROTOC], [protoc])
AC_PATH_PROG([PROTOC_GEN_C], [protoc-gen-c])
PKG_CHECK_VAR([PROTO_INCLUDE], [protobuf], [includedir])
AC_SUBST([PYTHON], [/usr/bin/python3])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
