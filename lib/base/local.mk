pkginclude_HEADERS += lib/include/lull/base.h lib/include/lull/log.h lib/include/lull/lull.h

libcore_la_SOURCES += \
	lib/base/arena.c lib/base/arena.h \
	lib/base/backoff.c lib/base/backoff.h \
	lib/base/block.c lib/base/block.h \
	lib/base/clock.c lib/base/clock.h \
	lib/base/list.h \
	lib/base/log.c lib/base/log.h \
	lib/base/macros.h \
	lib/base/options.c lib/base/options.h \
	lib/base/pool.c lib/base/pool.h \
	lib/base/queue.c lib/base/queue.h \
	lib/base/random.c lib/base/random.h \
	lib/base/version.c

check_PROGRAMS += tests/unit/test-base
TESTS += tests/unit/test-base
tests_unit_test_base_SOURCES = \
	tests/unit/base/arena.c \
	tests/unit/base/backoff.c \
	tests/unit/base/log.c \
	tests/unit/base/options.c \
	tests/unit/base/pool.c \
	tests/unit/base/queue.c
tests_unit_test_base_LDADD = $(UNIT_LDADD)
