# One non-recursive build. Each folder lists its own files in a local.mk.
ACLOCAL_AMFLAGS = -I m4

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(WERROR)

# Programs that use lull as its users do see only the public headers.
PUBLIC_CPPFLAGS = -include config.h -I$(srcdir)/lib/include -I$(builddir)/proto $(PROTOBUF_C_CFLAGS)
AM_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir)/lib -I$(srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -fno-plt $(WARNINGS)
AM_LDFLAGS = -pthread

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
dist_man_MANS =
pkginclude_HEADERS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
LIBRARY_PROTOS =
PROTOS =
TESTS =

# The objects are compiled once. Tests link them as they are, hidden symbols included.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
nodist_libcore_la_SOURCES =
libcore_la_LIBTOOLFLAGS = --tag=disable-static
libcore_la_LIBADD = $(DEPS_LIBS)

lib_LTLIBRARIES = liblull.la
liblull_la_SOURCES =
liblull_la_LIBADD = libcore.la
liblull_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 \
	-Wl,--version-script=$(srcdir)/lib/lull.map
EXTRA_liblull_la_DEPENDENCIES = lib/lull.map

pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = lull.pc
dist_doc_DATA = LICENSE CHANGELOG.md
EXTRA_DIST += lib/lull.map dev .clang-format .clang-tidy .flake8 .mypy.ini

# clang-tidy on one file, after a build: make tidy/lib/base/arena.c
# It is given the preprocessor flags of all programs together.
EVERY_FLAG = $(foreach name,$(sort $(filter %_CPPFLAGS,$(.VARIABLES))),$($(name)))
tidy/%.c:
	clang-tidy --quiet $(srcdir)/$*.c -- -std=c11 -fno-caret-diagnostics $(DEFS) -I. $(CPPFLAGS) \
		-include config.h $(filter-out -include config.h,$(EVERY_FLAG))

LDADD = libcore.la

if !HAVE_CHECK
$(tests_support_libunit_la_OBJECTS): need-check
need-check:
	@echo "The tests need Check: install Debian's check, and run configure again." >&2; exit 1
endif

include tests/support/local.mk
include lib/base/local.mk
include lib/executor/local.mk
include lib/net/local.mk
include lib/h2/local.mk
include lib/wire/local.mk
include lib/call/local.mk
include lib/discovery/local.mk
include server/local.mk
include client/local.mk
include rpcgen/local.mk
include proto/local.mk
include tests/bench/local.mk
include tests/client/local.mk
include tests/drain/local.mk
include tests/discovery/local.mk
include tests/sim/local.mk
include tests/fuzz/local.mk
include tests/interop/local.mk
include tests/packaging/local.mk
include docs/local.mk
include tests/limits/local.mk
